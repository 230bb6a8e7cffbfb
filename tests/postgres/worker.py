"""A worker process that chats until it is stopped, and prints a line for each call that was acknowledged."""

import json
import os
import signal
import sys
import time
from itertools import count
from threading import Event, Thread

true_time, stopping, freezing = time.time, Event(), Event()


def tell(**event):
    os.write(1, f"{json.dumps(event | {'worker': sys.argv[1], 'at': true_time()})}\n".encode())


def chat(memory, name):
    history, unsure = [], []
    for number in count():
        history = [*(history if number % 6 else []), {"role": "user", "content": (text := f"tea {name}x{number}")}]
        began = time.monotonic()
        turn = memory.turn(history, user=f"user {number // 6 % 3}", conversation=f"{name} {number // 6}")
        tell(kind="turn", text=text, side=turn.side, notes=len(turn.notes), seconds=time.monotonic() - began)
        history.append({"role": "assistant", "content": "Noted."})
        # A reward that did not count is sent again, as a host would, until one has counted since.
        unsure += [turn.id] * (turn.id is not None)
        if counted := [id for id in unsure if memory.reward(id, 1)]:
            tell(kind="rewarded", ids=counted)
            unsure = []
        if stopping.wait(0.25 if turn.side == "fallback" else 0.05):
            return


def main(name, url, notes, skew):
    """`skew` is the seconds by which its clock is wrong, from before bearsword is imported."""
    time.time = lambda: true_time() + float(skew)

    from bearsword import Scheduler
    from bearsword.integrations.memory import ScheduledMemory
    from bearsword.integrations.stores import NoteFile
    from bearsword.scheduling.live.postgres import learning

    def put_snapshots(session, snapshots, put=learning.put_snapshots):
        """On a signal it stops here for good, with the lock held and the events taken, but nothing committed."""
        put(session, snapshots)
        if freezing.is_set():
            session.send()
            tell(kind="learning")
            Event().wait()

    learning.put_snapshots = put_snapshots
    signal.signal(signal.SIGTERM, lambda *_: Thread(target=stopping.set).start())  # This thread may hold its lock.
    signal.signal(signal.SIGUSR1, lambda *_: freezing.set())
    scheduler = Scheduler(url, "ucb1", one_search=True, op_cost=0, context=4)
    with scheduler, ScheduledMemory(NoteFile(notes), scheduler, timeout=2, idle=3) as memory:
        chat(memory, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
