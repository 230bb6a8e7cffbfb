"""What `bearsword train` does: from its options to a saved file, and a few lines on the result."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import Progress

from bearsword.bandits.saved import TRAINED
from bearsword.bandits.spec import LearnerSpec
from bearsword.envs.maze_env import MazeArguments
from bearsword.experiments.config.plan import NamedScenario
from bearsword.experiments.config.reader import load_plan, load_record
from bearsword.experiments.training.player import evaluate
from bearsword.experiments.training.warm import train_learner
from bearsword.support.errors import UserError, require_extra
from bearsword.support.files import is_ours, require_ours
from bearsword.support.phrases import counted
from bearsword.support.yamlfile import load_settings
from bearsword.tasks.registry import DEFAULT_TASK, SUITE

if TYPE_CHECKING:
    from bearsword.experiments.training.ppo import OnProgress

SCHEDULER_TURNS = 1_000_000
PLAYER_TURNS = 300_000
LEARNER_TURNS = 20_000


def scenarios_of(entries: list[str] | None, config: Path | None) -> list[NamedScenario]:
    if entries and config:
        raise UserError("Give --scenario or --config, not both.")
    # A config's learners are left unread, since one of them may be the file that is about to be trained.
    if config:
        plan = replace(load_record(config, bandits="uniform"), scores_policy=True)
        # A task with no agent of its own is played by the config's first policy, as it is for its references.
        played = {group.scenario.name: one for group in plan.groups if (one := plan.scored_on(group))}
        return [replace(named, scenario=played.get(named.name, named.scenario)) for named in plan.scenarios]
    # One learner is trained on one task's features.
    entries = [f"{DEFAULT_TASK}-{SUITE}" if text.casefold() == SUITE else text for text in entries or ()]
    parsed = [_entry(text, "--scenario") for text in entries or ["classic"]]
    with _blaming("--scenario"):
        return load_plan(scenarios=parsed, bandits="uniform").scenarios


@dataclass(frozen=True)
class TrainingJob:
    out: Path
    turns: int | None
    seed: int
    overwrite: bool

    def scheduler(self, scenarios: list[NamedScenario], learner: str | None) -> str:
        entry = _entry(learner, "--learner") if learner else None
        self._check_out(entry.get("warm_start") if isinstance(entry, dict) else None)
        if learner is None or learner.casefold() == "ppo":
            with _ppo_progress() as on_progress:
                from bearsword.experiments.training.ppo_scheduler import train_scheduler

                saved = train_scheduler(scenarios, self.turns or SCHEDULER_TURNS, self.seed, on_progress)
        else:
            saved = train_learner(_spec_of(learner, scenarios), scenarios, self.turns or LEARNER_TURNS, self.seed)
        saved.write(self.out)
        return (
            f"Trained {saved.kind} for {saved.training_turns:,} turns on {counted(len(saved.trained_on), 'scenario')}. "
            "To enter it in a sweep, add this under `bandits`:\n"
            f"  - {{warm_start: {json.dumps(str(self.out), ensure_ascii=False)}}}"
        )

    def player(self, maze: str | None) -> str:
        keys = _entry(maze or "{}", "--maze")
        if not isinstance(keys, dict):
            raise UserError(f"--maze takes keys with values, such as '{{maze: generated, size: 9}}', not {maze!r}.")
        arguments = MazeArguments.of(keys)
        self._check_out()
        with _ppo_progress() as on_progress:
            from bearsword.experiments.training.ppo_player import train_player

            saved = train_player(arguments, self.turns or PLAYER_TURNS, self.seed, on_progress)
        saved.write(self.out)
        won, turns = evaluate(saved, self.seed)
        speed = f", in {turns[won].mean():.1f} turns a win" if won.any() else ""
        return (
            f"Trained a player for {saved.training_turns:,} turns, and saved it as {self.out}.\n"
            f"It won {won.sum():,} of {len(won):,} episodes ({won.mean():.1%}) on seeds it was not trained on{speed}."
        )

    def _check_out(self, warm_start: object = None) -> None:
        """Before the training, so that none is wasted."""
        require_ours(self.out, TRAINED, inputs=[Path(str(warm_start))] if warm_start else [])
        if is_ours(self.out, TRAINED) and not self.overwrite:
            raise UserError(f"{self.out} exists. Give another --out, or --overwrite to replace it.")


def _spec_of(learner: str, scenarios: list[NamedScenario]) -> LearnerSpec:
    entry = _entry(learner, "--learner")
    with _blaming("--learner"):
        agent = "scripted" if all(one.scenario.has_agent for one in scenarios) else {"model": "mock"}
        found = load_record(scenarios=[one.entry() for one in scenarios], agent=agent, bandits=[entry], turns=1).bandits
    if len(found) > 1:
        raise UserError(f"--learner names one learner, but {learner} is a grid of {len(found)}.")
    return found[0].spec


def _entry(text: str, option: str) -> Any:
    return load_settings(text, option).data


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    """An option is checked as a config's entry is, but its mistakes should name the option."""
    try:
        yield
    except UserError as error:
        raise UserError(str(error).replace("The config", option)) from None


@contextmanager
def _ppo_progress() -> Iterator["OnProgress"]:
    require_extra("rl", "stable_baselines3")
    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task("Training", total=1)
        yield lambda share: bar.update(task, completed=share)
