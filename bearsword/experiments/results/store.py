"""A results folder's record of finished runs, from which a sweep resumes and the CSV files are written."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout
from pydantic_core import from_json

from bearsword.experiments.config.plan import Group, Names, SweepPlan
from bearsword.experiments.results.files import DATABASE, KINDS, LOCK, require_results_folder
from bearsword.experiments.results.run_result import OK, RunResult
from bearsword.support.databases import Schema, executing, transaction
from bearsword.support.errors import UserError
from bearsword.support.files import is_ours, remove_drafts

Detail = Literal["episodes", "turns", "users"]

_CREATE = executing(
    "CREATE TABLE groups (names TEXT PRIMARY KEY, identity TEXT NOT NULL)",
    """CREATE TABLE runs (
        names TEXT, seed INTEGER, status TEXT, curve BLOB, arms BLOB, error TEXT, extra TEXT,
        PRIMARY KEY (names, seed))""",
    "CREATE TABLE details (detail TEXT, names TEXT, seed INTEGER, lines BLOB, PRIMARY KEY (detail, names, seed))",
)
# It has no mark, as `KINDS` knows it by its tables. A run just overflows a page of the usual size.
SCHEMA = Schema(KINDS[DATABASE].name, b"", (_CREATE,), page_size=16384, write_ahead=False)
_ADVICE = "Give this sweep another --out folder, or delete that one."


class Outdated(NamedTuple):
    """A group's finished runs, whose identity has changed since."""

    group: Group
    seeds: list[int]
    before: dict[str, Any]
    refusal: UserError


class ResultStore:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database

    def adopt(self, plan: SweepPlan, outdated: Iterable[Outdated] = ()) -> None:
        """Take on a sweep. Its outdated runs are dropped, to be played again."""
        again = [[_key(one.group.names)] for one in outdated]
        with transaction(self._database):
            self._database.execute("DELETE FROM runs WHERE status != ?", [OK])
            self._database.executemany("DELETE FROM runs WHERE names = ?", again)
            self._database.executemany("DELETE FROM details WHERE names = ?", again)
            identities = [(_key(group.names), json.dumps(group.identity)) for group in plan.groups]
            self._database.executemany("INSERT OR REPLACE INTO groups VALUES (?, ?)", identities)

    def outdated(self, plan: SweepPlan) -> list[Outdated]:
        """Refuses a sweep that lacks any finished run of this folder."""
        found = []
        groups, seeds = {_key(group.names): group for group in plan.groups}, set(plan.seeds)
        stored = dict(self._database.execute("SELECT names, identity FROM groups"))
        finished = "SELECT names, json_group_array(seed) FROM runs WHERE status = ? GROUP BY 1"
        for key, done in self._database.execute(finished, [OK]).fetchall():
            scenario, agent, bandit = json.loads(key)
            about = f"{self.folder} holds results for {bandit!r} on {scenario!r} (agent {agent!r})"
            if key not in groups:
                raise UserError(f"{about}, which this sweep lacks and would drop from the CSV files. {_ADVICE}")
            before = json.loads(stored[key])
            if changed := groups[key].changes_from(before):
                refusal = UserError(f"{about}, and there has been a change in {changed[0]}. {_ADVICE}")
                found.append(Outdated(groups[key], json.loads(done), before, refusal))
            if lacking := set(json.loads(done)) - seeds:
                raise UserError(f"{about} with seed {min(lacking)}, which this sweep lacks. {_ADVICE}")
        return found

    def has(self, detail: Detail) -> bool:
        return self._database.execute("SELECT 1 FROM details WHERE detail = ?", [detail]).fetchone() is not None

    def finished(self, group: Group, details: Iterable[Detail]) -> set[int]:
        """The seeds whose runs are done, and have these details too."""
        key = _key(group.names)
        seeds = {seed for (seed,) in self._database.execute("SELECT seed FROM runs WHERE names = ?", [key])}
        for detail in details:
            found = self._database.execute("SELECT seed FROM details WHERE detail = ? AND names = ?", [detail, key])
            seeds &= {seed for (seed,) in found}
        return seeds

    def add(self, results: list[RunResult]) -> None:
        rows = (
            (_key(run.names), run.seed, run.status, run.curve, run.arms, run.error, json.dumps(run.extra))
            for run in results
        )
        details = (
            (detail, _key(run.names), run.seed, lines)
            for run in results
            for detail, lines in (("episodes", run.episodes), ("turns", run.turns), ("users", run.users))
            if lines is not None
        )
        with transaction(self._database):
            self._database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            self._database.executemany("INSERT OR REPLACE INTO details VALUES (?, ?, ?, ?)", details)

    def results(self, group: Group, seeds: list[int]) -> list[RunResult]:
        """In the order of `seeds`, and without their details."""
        names, query = group.names, "SELECT seed, status, curve, arms, error, extra FROM runs WHERE names = ?"
        found = {
            seed: RunResult(names, seed, status, curve, arms, error=error, extra=from_json(extra))
            for seed, status, curve, arms, error, extra in self._database.execute(query, [_key(names)])
        }
        return [found[seed] for seed in seeds if seed in found]

    def lines(self, detail: Detail, group: Group, seed: int) -> bytes:
        query = "SELECT lines FROM details WHERE detail = ? AND names = ? AND seed = ?"
        row = self._database.execute(query, [detail, _key(group.names), seed]).fetchone()
        return bytes(row[0]) if row else b""


@contextmanager
def open_store(folder: Path) -> Iterator[ResultStore]:
    """The folder's store, for this process alone."""
    require_results_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK, timeout=0), closing(SCHEMA.connect(folder / DATABASE)) as database:
            remove_drafts(folder, KINDS)
            yield ResultStore(folder, database)
    except Timeout:
        raise UserError(f"Another sweep is running in {folder}. Wait for it, or give another --out folder.") from None
    except (OSError, sqlite3.DatabaseError) as error:
        raise UserError(
            f"Cannot keep results in {folder}: {error}. Finished runs are safe; the same command carries on from them."
        ) from error


def outdated_in(folder: Path, plan: SweepPlan) -> list[Outdated]:
    """Refuses what a sweep in this folder would refuse, and changes nothing."""
    require_results_folder(folder)
    if not is_ours(path := folder / DATABASE, KINDS[DATABASE]):
        return []
    with SCHEMA.explained(path), closing(SCHEMA.connect_to_read(path)) as database:
        return ResultStore(folder, database).outdated(plan)


@lru_cache(1024)
def _key(names: Names) -> str:
    return json.dumps(names)
