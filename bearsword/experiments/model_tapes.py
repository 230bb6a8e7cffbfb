"""A maze run, built again from its tape alone: to replay it, or to fork it."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from bearsword.agents.llm.budget import Budget, Limits
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape import Tape, TapeEndError, TapeMismatchError, reply_in
from bearsword.agents.llm.tape_format import Event, header_line, read_events, read_header, read_lines
from bearsword.errors import UserError
from bearsword.experiments.columns import COLUMNS, MODEL_COLUMNS, NAMES
from bearsword.experiments.config import load_plan
from bearsword.experiments.csv_text import Row, cell, read_rows
from bearsword.experiments.model_run import Earlier, ModelRun, tape_facts
from bearsword.experiments.plan import Group
from bearsword.experiments.rows import GroupRows
from bearsword.experiments.run import OK, Job, RunResult
from bearsword.files import replacing

ROW_COLUMNS = (*COLUMNS["runs"], *MODEL_COLUMNS)
FORKS = "forks"

# The rest shape the prompts, so the turns before a fork would not replay if they changed.
FORKABLE = {"model", "api_base", "api_key_env", "timeout", "retries", "temperature", "max_tokens", "options", "price"}
_OF_ONE_MODEL = {"api_base", "options", "price"}


class Forked(NamedTuple):
    tape: Path
    row: Row


def replay(path: Path) -> Row:
    """The run's row of runs.csv, with no model call. A tape that ends early gives the row of a stopped run."""
    facts = _maze_facts(path)
    group, tape = _group(facts), Tape(path, replay_only=True)
    run = ModelRun(_job(group, facts), facts["seed"], tape, earlier=_earlier(facts))
    try:
        result = run.play()
    except TapeEndError:
        result = run.unfinished(failed=False)
    if tape.replaying:
        raise TapeMismatchError(f"{path} goes on after its run has ended.")
    return _row(group, result)


def saved_rows(folder: Path) -> dict[tuple[Any, ...], Row]:
    """The finished runs in a folder's runs.csv, by their names and seed."""
    if not (folder / "runs.csv").is_file():
        return {}
    rows = read_rows(folder / "runs.csv", [*NAMES, "kind", "status", "error"])
    return {key_of(row): row for row in rows if row.get("status") == OK}


def key_of(row: Row) -> tuple[Any, ...]:
    return tuple(row.get(column) for column in (*NAMES, "seed"))


def differing_columns(row: Row, saved: Row) -> list[str]:
    def shown(value: Any) -> Any:
        return "" if value is None else cell(value)

    return [column for column in ROW_COLUMNS if shown(row.get(column)) != shown(saved.get(column))]


def fork(
    path: Path,
    turn: int,
    *,
    agent: dict[str, Any] | None = None,
    bandit: Any = None,
    turns: int | None = None,
    out: Path | None = None,
    limits: Limits | None = None,
) -> Forked:
    """Keep the turns before `turn`, and play on with other `agent` settings or another `bandit`, which starts afresh.

    The same call again resumes the fork's own tape.
    """
    facts = _maze_facts(path)
    group = _group(facts, _forked_agent(facts["agent"], agent or {}), bandit, turns)
    if not 1 <= turn <= group.turns:
        raise UserError(f"The turn to fork at is from 1 to {group.turns:,}, not {turn:,}. --turns lengthens the run.")
    # The learner that was playing when the fork begins goes on, unless another is named.
    relay = [*facts.get("earlier", ()), {"until": facts["turns"], "bandit": facts["bandit"]}]
    earlier = [one for one in relay[:-1] if one["until"] < turn - 1]
    current = relay[len(earlier)]["bandit"]
    if bandit is not None:
        earlier.append({"until": turn - 1, "bandit": current})
    elif current != facts["bandit"]:
        group = _group(facts, _forked_agent(facts["agent"], agent or {}), current, turns)
    new_facts = tape_facts(group, facts["seed"]) | {"earlier": earlier, "fork": {"of": path.name, "turn": turn}}
    digest = hashlib.sha256(to_json(new_facts)).hexdigest()[:8]
    out = out or path.parent / FORKS / f"{path.stem[:100]}-turn{turn}-{digest}.jsonl"
    if not out.exists():
        _copy_turns(path, out, new_facts, turn - 1)
    assert group.agent.model is not None
    budget = None if limits is None and group.agent.model.is_free else _budget(out, turn - 1, limits or Limits())
    run = ModelRun(_job(group, facts), facts["seed"], Tape(out, new_facts), budget, _earlier(new_facts))
    return Forked(out, _row(group, run.play()))


def _forked_agent(before: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    if fixed := sorted(changes.keys() - FORKABLE):
        raise UserError(f"A fork cannot change {fixed[0]!r}. It can change: {', '.join(sorted(FORKABLE))}.")
    if "model" in changes:
        kept = {key: value for key, value in before.items() if key not in _OF_ONE_MODEL}
        return kept | {"embedder": ModelSettings.of(**before).embedder_name} | changes
    if before.get("api_base") and "api_base" not in changes:
        # A tape may come from a stranger, and must not choose where a key is sent.
        raise UserError(f"This run used another server. To use it again, add --setting api_base={before['api_base']}")
    if before.get("options") and "options" not in changes:
        raise UserError(f"To keep this run's options, add --setting 'options={to_json(before['options']).decode()}'")
    return {key: value for key, value in before.items() if key != "api_key_env"} | changes


def _copy_turns(source: Path, target: Path, facts: Event, turns: int) -> None:
    with replacing(target) as file:
        file.buffer.write(header_line(facts))
        copied = 0
        for event, line in read_lines(source):
            if copied == turns:
                break
            file.buffer.write(line)
            copied += event["type"] == "turn"
        if copied < turns:
            raise UserError(
                f"{source} holds {copied:,} turns, so a fork can start at turn {copied + 1:,} at the latest."
            )


def _budget(path: Path, inherited_turns: int, limits: Limits) -> Budget:
    """Only what the fork itself has spent counts."""
    budget, turns = Budget(limits), 0
    for event in read_events(path):
        turns += event["type"] == "turn"
        if turns >= inherited_turns and (reply := reply_in(event)):
            budget.add(reply)
    return budget


def _maze_facts(path: Path) -> Event:
    facts = read_header(path)
    if facts.get("task") != "maze":
        raise UserError(f"{path} is not from a sweep. Run the command or program that wrote it again: that replays it.")
    if missing := {"labels", "seed", "turns", "agent", "scenario", "bandit"} - facts.keys():
        raise UserError(f"{path} is damaged: its header lacks {min(missing)!r}.")
    return facts


def _group(facts: Event, agent: Event | None = None, bandit: Any = None, turns: int | None = None) -> Group:
    """The tape's group, under its own labels except where something is replaced."""
    config = {"seeds": [facts["seed"]], "turns": turns or facts["turns"], "scenarios": [facts["scenario"]]}
    plan = load_plan(config, agent=agent or facts["agent"], bandits=[bandit or facts["bandit"]], tapes=True)
    if len(plan.groups) > 1:
        raise UserError("A fork takes one model and one learner, not a grid of them.")
    (group,), labels = plan.groups, facts["labels"]
    model = (agent or facts["agent"])["model"]
    return replace(
        group,
        scenario=replace(group.scenario, name=labels["scenario"]),
        agent=replace(group.agent, name=labels["agent"] if model == facts["agent"]["model"] else model),
        bandit=group.bandit if bandit else replace(group.bandit, name=labels["bandit"]),
    )


def _earlier(facts: Event) -> Earlier:
    return [(one["until"], _group(facts, bandit=one["bandit"])) for one in facts.get("earlier", ())]


def _job(group: Group, facts: Event) -> Job:
    return Job(group, (facts["seed"],), episodes_csv=False, turns_csv=False)


def _row(group: Group, result: RunResult) -> Row:
    return next(GroupRows(group, [result], None).runs({}))
