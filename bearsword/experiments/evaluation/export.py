"""A Scheduler's log as CSV, with a row for each decision."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.experiments.evaluation.reading import UNKNOWN_CHANCES, batches
from bearsword.experiments.results.csv_text import column_text, line
from bearsword.scheduling.live.log import LoggedConversation, LoggedDecision, open_log
from bearsword.support.files import FileKind, require_ours, writing
from bearsword.support.kernels import Array
from bearsword.support.postgres.address import located

_AS_LOGGED = ("id", "conversation", "side", "share", "arm", "reads", "write", "status")
COLUMNS = (
    *_AS_LOGGED,
    *("reward", "cost", "end_reward", "time", "capped", "ended", "whole"),
    *(f"chance_{reads}" for reads in range(MAX_READS + 1)),
)
_EXPORT = FileKind.opening("an export of a Scheduler's log", ",".join(COLUMNS))


def export_csv(path: str | os.PathLike[str], out: str | os.PathLike[str], *, now: float | None = None) -> int:
    """Write the log in a Scheduler's file to `out`, and return its number of decisions."""
    file, target, count = located(path), Path(out).expanduser(), 0
    # SQLite's own files may be absent or empty for the moment.
    endings = ("", "-wal", "-shm", "-journal")
    inputs = [Path(f"{os.path.realpath(file)}{ending}") for ending in endings] if isinstance(file, Path) else []
    require_ours(target, _EXPORT, inputs=inputs)
    with open_log(path, now) as log, writing(target, _EXPORT) as text:
        conversations = {one.number: one for one in log.conversations()}
        paid = {number for number, one in conversations.items() if one.end_reward is not None}
        # On one row alone, so that the column can be summed.
        last_ids = {
            each.conversation: each.id for each in (log.decisions() if paid else ()) if each.conversation in paid
        }
        end_rewards = {id: conversations[number].end_reward for number, id in last_ids.items()}
        text.write(line([*COLUMNS, *(f"feature_{name}" for name in log.features), "period"]) + "\r\n")
        for batch, features in batches(log.decisions()):
            periods = np.array([conversations[one.conversation].period for one in batch])
            columns = [*_columns(batch, conversations, end_rewards), *features.T, periods]
            text.writelines(f"{','.join(row)}\r\n" for row in zip(*map(column_text, columns), strict=True))
            count += len(batch)
    return count


def _columns(
    batch: list[LoggedDecision],
    conversations: Mapping[int, LoggedConversation],
    end_rewards: Mapping[str, float | None],
) -> list[Array]:
    """None holds a user's text, so none needs quoting."""
    logged = dict(zip(LoggedDecision._fields, zip(*batch, strict=True), strict=True))
    owners = [conversations[number] for number in logged["conversation"]]
    milliseconds = (np.array(logged["time"]) * 1000).round().astype("datetime64[ms]")
    return [
        *(np.array(logged[name]) for name in _AS_LOGGED),
        np.array(logged["reward"], float),
        np.array(logged["cost"]),
        np.array([end_rewards.get(id) for id in logged["id"]], float),
        np.datetime_as_string(milliseconds, timezone="UTC"),
        *np.array([logged["capped"], [one.ended for one in owners], [one.whole for one in owners]], int),
        *np.array([chances or UNKNOWN_CHANCES for chances in logged["read_chances"]]).T,
    ]
