"""The real command in its own process: killed, interrupted, out of disk, and on a cluster that loses a worker."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest
import yaml

from bearsword import run_sweep

LEARNER = """
import os, time

class Slow:
    def __init__(self, arm_count, seed):
        self.turn = seed
        with open(os.environ.get("STARTED", os.devnull), "a") as log:
            print(seed, file=log)
        while seed >= 6 and os.path.exists(os.environ.get("GATE", "")):
            time.sleep(0.02)

    def select(self, context=None):
        return self.turn % 12

    def update(self, arm, reward):
        self.turn += 1 + (reward > 0)

"""
SWEEP = {"seeds": 12, "turns": 400, "scenarios": "classic", "bandits": ["ucb1", "slow:Slow"], "scores": False}
SWEEP["turns_csv"] = True


class Place:
    """A working folder. While its gate is shut, the slow learner's seeds from 6 on cannot start."""

    def __init__(self, folder):
        self.folder, self.gate, self.started = folder, folder / "gate", folder / "started"
        self.environment = os.environ | {"GATE": str(self.gate), "STARTED": str(self.started)}
        (folder / "slow.py").write_text(LEARNER)
        (folder / "sweep.yaml").write_text(yaml.safe_dump(SWEEP))

    def start(self, *options, **keys):
        command = [sys.executable, "-m", "bearsword", "run", "sweep.yaml", "--out", "out", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, start_new_session=True, **pipes, **keys)

    def finish(self, *options, **keys):
        process = self.start(*options, **keys)
        return process.communicate(timeout=200)[0], process.returncode

    def wait_at_the_gate(self, process):
        for _ in range(4000):
            assert process.poll() is None, process.stdout.read()
            if self.started.exists() and len(self.slow_seeds_kept()) >= 3 and max(self.seeds_started()) >= 6:
                return
            time.sleep(0.05)
        pytest.fail("The sweep never came to the gate.")

    def seeds_started(self):
        return [int(line) for line in self.started.read_text().split()]

    def slow_seeds_kept(self):
        with closing(sqlite3.connect(self.folder / "out/results.db")) as database:
            return {seed for (seed,) in database.execute("SELECT seed FROM runs WHERE names LIKE '%Slow%'")}

    def files(self):
        return {path.name: path.read_bytes() for path in (self.folder / "out").glob("*.csv")}


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    place = Place(tmp_path_factory.mktemp("unbroken"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(place.folder)
        patch.setattr(sys, "path", list(sys.path))
        assert not run_sweep("sweep.yaml", "out", workers=1).failures
    return place.files()


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "workers", "status"), [(signal.SIGKILL, "2", -9), (signal.SIGINT, "1", 130)])
def test_a_stopped_sweep_finishes_the_same_and_redoes_nothing(place, unbroken, stop, workers, status):
    place.gate.touch()
    process = place.start("--workers", workers)
    place.wait_at_the_gate(process)
    process.send_signal(stop)
    # The pipe closes only when the workers have gone too.
    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == status
    kept = place.slow_seeds_kept()
    place.gate.unlink()
    place.started.unlink()
    assert place.finish("--workers", "1")[1] == 0
    assert sorted(place.seeds_started()) == sorted(set(range(12)) - kept)
    assert place.files() == unbroken


@pytest.mark.slow
def test_a_full_disk_gives_a_message_and_loses_nothing(place, unbroken):
    # The first limit stops the store, and the second turns.csv.
    for limit, said in (60_000, "as a sweep's database"), (len(unbroken["turns.csv"]) - 1, "Cannot keep results"):
        output, status = place.finish(
            "--workers", "1", preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        )
        assert (status, said in " ".join(output.split()), "Traceback" in output) == (2, True, False)
        assert "turns.csv" not in place.files()
    place.started.unlink()
    assert place.finish()[1] == 0
    assert not place.started.exists()
    assert place.files() == unbroken


def test_a_failed_run_shows_its_traceback_and_sets_the_exit_status(place):
    (place.folder / "slow.py").write_text(LEARNER.replace("% 12", "% 0"))
    output, status = place.finish("--workers", "1")
    assert status == 1
    assert "return self.turn % 0" in output
    assert place.files()["runs.csv"].count(b",ok,") == 12


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_files(place, unbroken, tmp_path_factory):
    pytest.importorskip("distributed")
    elsewhere = tmp_path_factory.mktemp("workers")  # They cannot see the learner's file.

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        process = stack.enter_context(subprocess.Popen(command, cwd=elsewhere, env=place.environment))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        dask("scheduler", "--port", "0")
        workers = [dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        while "address" not in "".join(path.read_text() for path in elsewhere.glob("scheduler.json")):
            assert workers[0].poll() is None
            time.sleep(0.1)
        place.gate.touch()
        process = place.start("--cluster", yaml.safe_load((elsewhere / "scheduler.json").read_text())["address"])
        stack.callback(process.kill)
        while not place.started.exists() or sum(seed >= 6 for seed in place.seeds_started()) < 2:
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.1)
        workers[0].kill()  # Both are now in the middle of a run.
        place.gate.unlink()
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0, output
    assert len(place.seeds_started()) in (13, 14)  # The worker may also hold a result that was not yet fetched.
    assert place.files() == unbroken
