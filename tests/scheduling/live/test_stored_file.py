"""A file of format 1, which is never regenerated: six conversations of two turns, with one reward still to come."""

import shutil
from pathlib import Path

from bearsword import Scheduler, bandits
from bearsword.scheduling.live.log import open_log


def test_a_file_of_format_1_opens_whole_and_carries_on(path, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "stored/scheduler-1.db", path)
    with open_log(path, now=1001) as log:
        decisions = list(log.decisions())
        assert (log.learner, log.features[-1], log.settings.context) == ("ucb1", "failed", 8)
        assert [one.end_reward for one in log.conversations()] == [None, None, None, 2, None, None]
    assert [one.arm for one in decisions] == [0, 0, 2, 0, 0, 2, 0, 0, 0, 1, 2, 0]
    assert [one.id for one in decisions if one.status != "rewarded"] == ["3f685e88-2"]
    with Scheduler(path, clock=lambda: 1001) as scheduler:
        assert scheduler.reward("3f685e88-2", 1) and not scheduler.reward("3f685e88-1", 1)
        assert [scheduler.decide(name)[3:5] for name in ("ann", "ben", "eve")] == [
            (2, "baseline"),
            (1, "baseline"),
            (2, "learner"),
        ]
        scheduler.save(tmp_path / "learned.json")
    assert bandits.load(tmp_path / "learned.json").mean[:3].tolist() == [1, 0.75, 0]
