"""A sweep's run, built again from its tape alone: to replay it, or to fork it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gymnasium import Env
from pydantic_core import to_json

from bearsword.agents.llm.budget import Limits, budget_for
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape_format import TAPE, TAPES, Event, header_line, read_lines
from bearsword.agents.llm.tapes.tape import Tape, TapeEndError, TapeMismatchError
from bearsword.experiments.config.plan import Group
from bearsword.experiments.config.reader import load_record
from bearsword.experiments.config.released import todays_header
from bearsword.experiments.results.columns import COLUMNS, LEARNED, MODEL_COLUMNS
from bearsword.experiments.results.csv_text import Row, cell
from bearsword.experiments.results.rows import GroupRows
from bearsword.experiments.results.run_result import RunResult
from bearsword.experiments.running.jobs import RunJob
from bearsword.experiments.running.models.run import Earlier, ModelRun
from bearsword.experiments.running.models.tape_index import (
    TapeIndex,
    digest_of,
    makes_the_same_calls,
    run_header,
    turns_on,
)
from bearsword.experiments.running.models.taped_arms import taped_arms
from bearsword.support.errors import UserError
from bearsword.support.files import is_ours, replacing, require_ours
from bearsword.support.plugins import class_name, is_from_a_library
from bearsword.support.yamlfile import read_yaml
from bearsword.tasks.registry import TASKS

FORKS = "forks"

# The rest shape the prompts, so the turns before a fork would not replay if they changed.
FORKABLE = {"model", "api_base", "api_key_env", "timeout", "retries", "temperature", "max_tokens", "options"}
FORKABLE |= {"price", "embedder_price"}
_OF_ONE_MODEL = {"policy", "api_base", "options", "price"}
_WORDING = ("kind", LEARNED)  # A later version may name or describe the same run otherwise.
_OF_A_LONGER_RUN = {"call", "embedding", "notes", "step"}


class Forked(NamedTuple):
    """The new tape, and its run's row of runs.csv."""

    tape: Path
    row: Row


def replay(path: Path) -> Row:
    """The run's row of runs.csv, with no model call. A tape that ends early gives the row of a stopped run."""
    header = _checked_header(path)
    group, tape = _group(header), Tape(path, replay_only=True)
    run = ModelRun(RunJob(group, (header["seed"],)), tape, earlier=_earlier(header))
    try:
        result = run.play()
    except TapeEndError as error:
        result = run.unfinished(error)
    if tape.upcoming and tape.upcoming["type"] not in _OF_A_LONGER_RUN and turns_on(path) == run.turn:
        raise TapeMismatchError(f"{path} goes on after its run has ended.")
    return _row(group, result)


def columns_of(row: Row) -> tuple[str, ...]:
    """Those of runs.csv that a replay gives, the task's own among them."""
    return (
        *COLUMNS["runs"],
        *(column for column in row if column not in (*COLUMNS["runs"], *MODEL_COLUMNS)),
        *MODEL_COLUMNS,
    )


def differing_columns(row: Row, saved: Row) -> list[str]:
    def shown(value: Any) -> Any:
        return "" if value is None else cell(value)

    # An earlier version had fewer.
    written = [column for column in columns_of(row) if column in saved and column not in _WORDING]
    return [column for column in written if shown(row.get(column)) != shown(saved[column])]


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
    header = _checked_header(path)
    agent = _forked_agent(header["agent"], agent or {})
    group = _group(header, agent, bandit, turns)
    if not 1 <= turn <= group.turns:
        raise UserError(f"The turn to fork at is from 1 to {group.turns:,}, not {turn:,}. --turns lengthens the run.")
    # The learner that was playing when the fork begins goes on, unless another is named.
    relay = [*header.get("earlier", ()), {"until": header["turns"], "bandit": header["bandit"]}]
    earlier = [one for one in relay[:-1] if one["until"] < turn - 1]
    current = relay[len(earlier)]["bandit"]
    if bandit is not None:
        earlier.append({"until": turn - 1, "bandit": current})
    elif current != header["bandit"]:
        group = _group(header, agent, current, turns)
    new_header = run_header(group, header["seed"]) | {"earlier": earlier, "fork": {"of": path.name, "turn": turn}}
    if taped := len(taped_arms(path)):
        new_header["taped_turns"] = min(taped, turn - 1)
    out = out or TapeIndex(path.parent, FORKS).find(new_header)
    out = out or path.parent / FORKS / f"{path.stem[:100]}-turn{turn}-{digest_of(new_header)}.jsonl"
    require_ours(out, TAPE, inputs=[path])
    if not is_ours(out, TAPE):
        _copy_turns(path, out, new_header, turn - 1)
    tape = Tape(out, None if makes_the_same_calls(todays_header(out), new_header) else new_header)
    assert group.agent.model is not None
    if budget := budget_for(group.agent.model, limits):
        budget.add_tape(out, after_turn=turn - 1)  # Only what the fork itself has spent counts.
    run = ModelRun(RunJob(group, (header["seed"],)), tape, budget, _earlier(new_header))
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


def _copy_turns(source: Path, target: Path, header: Event, turns: int) -> None:
    with replacing(target, TAPE) as file:
        file.buffer.write(header_line(header))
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


def _checked_header(path: Path) -> Event:
    header = todays_header(path)
    if header.get("task") not in TASKS:
        raise UserError(f"{path} is not from a sweep. Run the command or program that wrote it again: that replays it.")
    if missing := {"labels", "seed", "turns", "agent", "scenario", "bandit"} - header.keys():
        raise UserError(f"{path} is damaged: its header lacks {min(missing)!r}.")
    return header | {"turns": _length(path, header)}


def _length(path: Path, header: Event) -> int:
    """A tape serves runs of any length. In a results folder, its run is as long as the folder's others."""
    tapes = path.resolve().parent
    if tapes.name == TAPES and all((tapes.parent / name).is_file() for name in ("config.yaml", "results.db")):
        config = read_yaml(tapes.parent / "config.yaml").data
        if isinstance(config, dict) and isinstance(turns := config.get("turns"), int):
            return turns
    return max(turns_on(path), header["turns"]) if isinstance(header["turns"], int) else header["turns"]


def _group(header: Event, agent: Event | None = None, bandit: Any = None, turns: int | None = None) -> Group:
    """The tape's group, under its own labels except where something is replaced."""
    config = {
        "seeds": [header["seed"]],
        "turns": turns or header["turns"],
        "scenarios": [header["scenario"] | {"task": header["task"]}],
    }
    plan = load_record(config, agent=agent or header["agent"], bandits=[bandit or header["bandit"]], tapes=True)
    if len(plan.groups) > 1:
        raise UserError("A fork takes one model and one learner, not a grid of them.")
    (group,), labels = plan.groups, header["labels"]
    _refuse_library_calls(group)
    model = (agent or header["agent"])["model"]
    return replace(
        group,
        scenario=replace(group.scenario, name=labels["scenario"]),
        agent=replace(group.agent, name=labels["agent"] if model == header["agent"]["model"] else model),
        bandit=group.bandit if bandit else replace(group.bandit, name=labels["bandit"]),
    )


def _refuse_library_calls(group: Group) -> None:
    """A tape may come from a stranger, and must not have just any function called with arguments of its choice."""
    for found in filter(None, [group.scenario.scenario.user_class, group.agent.policy]):
        if is_from_a_library(found) and not (isinstance(found, type) and issubclass(found, Env)):
            raise UserError(
                f"This tape names {class_name(found)}, which is neither your own code nor a Gymnasium environment, so "
                "it is not called. Run the sweep's config again instead: that replays it."
            )


def _earlier(header: Event) -> Earlier:
    return [(one["until"], _group(header, bandit=one["bandit"])) for one in header.get("earlier", ())]


def _row(group: Group, result: RunResult) -> Row:
    return next(GroupRows(group, [result], None).runs({}))
