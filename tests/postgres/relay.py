"""A TCP relay on loopback, in front of a port on loopback. It adds latency, counts round trips, and can be cut."""

import selectors
import socket
from collections import deque
from contextlib import suppress
from threading import Thread
from time import monotonic


class Relay:
    def __init__(self, port, latency=0.0):
        self._target, self._listener = ("127.0.0.1", port), socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self.latency = latency
        """The seconds added to each round trip."""
        self.round_trips = 0
        """How often a client has spoken after the server had."""
        self.is_cut = False
        """Nothing gets through and neither side is told. A connection that lost data then stays silent for good."""
        self.cuts_after = None
        """Bytes that the server is still sent, but whose answer is lost, as the cut begins with them."""
        self._peers, self._clients, self._answered, self._silent = {}, set(), set(), set()
        self._delayed, self._ended, self._closed = deque(), set(), False
        self._selector = selectors.SelectSelector()  # The others round a timeout up to a millisecond.
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed = True
        self._thread.join()
        for one in [self._listener, *self._peers]:
            one.close()

    def _run(self):
        while not self._closed:
            for key, _ in self._selector.select(max(self._delayed[0][0] - monotonic(), 0) if self._delayed else 0.02):
                if key.fileobj is self._listener:
                    self._accept()
                elif key.fileobj in self._peers:
                    self._receive(key.fileobj)
            while self._delayed and self._delayed[0][0] <= monotonic():
                self._pass_on(*self._delayed.popleft()[1:])

    def _accept(self):
        client = self._listener.accept()[0]
        try:
            server = socket.create_connection(self._target)
        except OSError:
            return client.close()
        self._peers |= {client: server, server: client}
        self._clients.add(client)
        for one in (client, server):
            one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._selector.register(one, selectors.EVENT_READ)

    def _receive(self, source):
        data, target = b"", self._peers[source]
        with suppress(OSError):
            data = source.recv(1 << 20)
        if not data:
            self._selector.unregister(source)
            self._ended.add(source)
        if self.is_cut or source in self._silent:
            self._silent |= {source, target}
        elif source in self._clients:
            self.round_trips += bool(data) and source in self._answered
            self._answered.discard(source)
            self._delayed.append((monotonic() + self.latency, target, data))
            if self.cuts_after and self.cuts_after in data:
                self.is_cut, self.cuts_after = True, None
        else:
            self._answered.add(target)
            self._pass_on(target, data)
        if {source, target} <= self._ended:
            for one in (source, target):
                self._peers.pop(one).close()

    def _pass_on(self, target, data):
        with suppress(OSError):
            target.sendall(data) if data else target.shutdown(socket.SHUT_WR)
