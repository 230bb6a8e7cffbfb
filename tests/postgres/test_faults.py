"""Several worker processes on a real server, through kills, a crash of the server, and a minute with no network."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Thread

import pytest

from bearsword import Scheduler, bandits
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.notes import DatedNote
from bearsword.integrations.stores import NoteFile
from bearsword.memory.store import NoteStore
from bearsword.scheduling.live.log import open_log
from tests.integrations.doubles import eventually
from tests.postgres.relay import Relay
from tests.postgres.server import PASSWORD

pytestmark = pytest.mark.slow

CUT = 60
DAY = 86_400


class Fleet(ExitStack):
    def __init__(self, url, folder):
        super().__init__()
        self.url, self.folder, self.workers, self.events = url, folder, {}, []

    def start(self, name, skew=0):
        command = [
            sys.executable,
            Path(__file__).with_name("worker.py"),
            name,
            self.url,
            self.folder / "notes.db",
            skew,
        ]
        log, env = self.enter_context((self.folder / f"{name}.log").open("w")), {"PYTHONPATH": str(Path.cwd())}
        worker = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=log, env=os.environ | env)
        self.workers[name] = self.enter_context(worker)
        reader = Thread(target=lambda: [self.events.append(json.loads(line)) for line in worker.stdout])
        reader.start()
        self.callback(reader.join)
        self.callback(worker.kill)

    def kill(self, name):
        self.workers.pop(name).kill()

    def seen(self, since=0.0, **wanted):
        return [one for one in list(self.events) if one["at"] > since and wanted.items() <= one.items()]

    def each_has(self, count=5, **wanted):
        since = time.time()
        return eventually(lambda: all(len(self.seen(since, worker=name, **wanted)) >= count for name in self.workers))


def notes_of(folder, user):
    with closing(NoteStore(folder / "notes.db", namespace=f"user {user}")) as store:
        return list(store)


def test_every_turn_is_answered_and_nothing_acknowledged_is_lost_or_counted_twice(new_server, tmp_path):
    Scheduler(None, "ucb1").decide("compiled once")
    with new_server() as server, Relay(server.port) as relay:
        url = server.url("faults")
        with Fleet(server.url("faults", relay.port), tmp_path) as fleet:
            for name, skew in {"early": -DAY, "late": DAY, "killed": 0, "learning": 0}.items():
                fleet.start(name, skew)
            assert fleet.each_has(kind="rewarded")
            fleet.kill("killed")
            fleet.workers["learning"].send_signal(signal.SIGUSR1)
            assert eventually(lambda: fleet.seen(kind="learning"))
            assert fleet.each_has(side="learner")  # No decision waits for the lock that it holds.
            fleet.kill("learning")

            server.stop()
            assert fleet.each_has(2, side="fallback")
            server.start()
            assert fleet.each_has(kind="rewarded")
            # Or a turn during the cut could not find ten notes.
            assert eventually(lambda: all(len(notes_of(tmp_path, user)) >= 10 for user in range(3)))

            relay.is_cut, cut = True, time.time()
            time.sleep(CUT)
            meanwhile = fleet.seen(cut + 1, kind="turn")
            relay.is_cut = False
            assert len(meanwhile) > CUT and {(one["side"], one["notes"]) for one in meanwhile} == {("fallback", 10)}
            assert fleet.each_has(kind="rewarded")
            for worker in fleet.workers.values():
                worker.terminate()
            assert [worker.wait(60) for worker in fleet.workers.values()] == [0, 0]
        with Scheduler(url) as scheduler, ScheduledMemory(NoteFile(tmp_path / "notes.db"), scheduler):
            scheduler.save(tmp_path / "learned.json")
        with open_log(url) as log:
            decisions = list(log.decisions())

    turns = fleet.seen(kind="turn")
    assert max(one["seconds"] for one in turns) < 15
    notes = [note for user in range(3) for note in notes_of(tmp_path, user)]
    stored = Counter(DatedNote.parsed(note.text).text for note in notes)
    assert {one["text"] for one in turns} <= set(stored) and set(stored.values()) == {1}

    acknowledged = Counter(id for one in fleet.seen(kind="rewarded") for id in one["ids"])
    rewarded = {one.id for one in decisions if one.status == "rewarded"}
    assert set(acknowledged) <= rewarded and set(acknowledged.values()) == {1}
    assert bandits.load(tmp_path / "learned.json").count.sum() == len(rewarded)
    # A clock that is a day out has dated no decision and no note, and has ended no decision's wait.
    times = [one.time for one in decisions] + [DatedNote.parsed(note.text).time for note in notes]
    assert max(abs(one - cut) for one in times) < 600 and "unrewarded" not in {one.status for one in decisions}
    assert not [file for file in tmp_path.iterdir() if PASSWORD.encode() in file.read_bytes()]
