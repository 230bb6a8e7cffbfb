"""Download one page, within limits on its size and time, and from a private address only where that was named."""

import socket
import ssl
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from email.message import Message
from http.client import HTTPException
from threading import Timer
from typing import NamedTuple
from urllib.parse import urljoin

from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError
from urllib3.response import BaseHTTPResponse
from urllib3.util import Url, parse_url

from bearsword.tasks.research.formats.parts import UnreadableError
from bearsword.tasks.research.web.addresses import is_public

MAX_BYTES = 10_000_000
MAX_SECONDS = 30.0
MAX_REDIRECTS = 5
MAX_ADDRESS = 2_000

_PORTS = {"http": 80, "https": 443}

Server = tuple[str, int]


class Download(NamedTuple):
    address: str
    """Where the redirects ended."""
    kind: str
    encoding: str | None
    content: bytes


def servers_in(address: str) -> set[Server]:
    """What a user names with a web address. With no port, that is both of the usual ones."""
    url = _parsed(address)
    return {(str(url.host), port) for port in ([url.port] if url.port else _PORTS.values())}


def download(address: str, named: Collection[Server]) -> Download:
    """Raises `UnreadableError`. No cookie, key or proxy is used."""
    deadline = time.monotonic() + MAX_SECONDS
    try:
        for _ in range(MAX_REDIRECTS + 1):
            url = _parsed(address)
            with _response(url, named, deadline) as response:
                if not (target := response.get_redirect_location()):
                    return _read(url, response)
            address = urljoin(url.url, target)
    except (OSError, HTTPError, HTTPException, ValueError) as error:
        raise UnreadableError(f"cannot be fetched ({str(error)[:200]})") from None
    raise UnreadableError(f"redirects more than {MAX_REDIRECTS} times")


def _parsed(address: str) -> Url:
    with suppress(ValueError):
        url = parse_url(address.strip())
        if url.scheme in _PORTS and url.host and not url.auth and len(address) <= MAX_ADDRESS:
            return url._replace(fragment=None)
    raise UnreadableError(f"not an http:// or https:// address of up to {MAX_ADDRESS:,} characters with no password")


@contextmanager
def _response(url: Url, named: Collection[Server], deadline: float) -> Iterator[BaseHTTPResponse]:
    host, port = str(url.host), url.port or _PORTS[str(url.scheme)]
    with closing(HTTPConnection(host, port, timeout=MAX_SECONDS)) as connection:
        plain = connection.sock = _connect(host, port, (host, port) in named, deadline)
        with _cut_off(plain, deadline):
            if url.scheme == "https":
                connection.sock = ssl.create_default_context().wrap_socket(plain, server_hostname=host.strip("[]"))
            headers = {"Host": str(url.netloc), "User-Agent": "bearsword", "Accept-Encoding": "gzip"}
            connection.request("GET", url.request_uri, headers=headers, preload_content=False)
            with closing(connection.getresponse()) as response:
                yield response


def _connect(host: str, port: int, is_named: bool, deadline: float) -> socket.socket:
    """The connection goes to the very address that was checked, since a second look-up could give another."""
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)]
    if not is_named and not all(map(is_public, found)):
        raise UnreadableError(f"at a private address. To allow it, add --allow-host {host}:{port}")
    share = max(deadline - time.monotonic(), 0.01) / len(found)
    for address in found[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), share)
    return socket.create_connection((found[-1], port), share)


@contextmanager
def _cut_off(connection: socket.socket, deadline: float) -> Iterator[None]:
    """A socket's own timeout is for each read, so a server that sends a byte now and then would never meet it."""

    def shut() -> None:
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    connection.settimeout(MAX_SECONDS)
    with connection.dup() as handle:
        timer = Timer(deadline - time.monotonic(), shut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if time.monotonic() >= deadline:
                raise UnreadableError(f"slower than the limit of {MAX_SECONDS:g} seconds") from None


def _read(url: Url, response: BaseHTTPResponse) -> Download:
    if response.status != 200:
        raise UnreadableError(f"answered with status {response.status}")
    content = bytearray()
    for chunk in response.stream(1 << 16):  # Unpacked a piece at a time, so the limit also binds a gzip bomb.
        content += chunk
        if len(content) > MAX_BYTES:
            raise UnreadableError(f"larger than the limit of {MAX_BYTES:,} bytes")
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "text/html")
    return Download(url.url, header.get_content_type(), header.get_content_charset(), bytes(content))
