from pathlib import Path
from typing import Annotated

import typer

from bearsword.cli.streams import say


def train(
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    scenario: Annotated[
        list[str] | None,
        typer.Option(help="A name, `suite`, or keys as in a config. Repeat it for several. [default: classic]"),
    ] = None,
    config: Annotated[Path | None, typer.Option(help="Train on the scenarios of this config.")] = None,
    learner: Annotated[
        str | None, typer.Option(help="Train this built-in learner, not PPO: a kind, or keys as in a config.")
    ] = None,
    player: Annotated[bool, typer.Option("--player", help="Train PPO to play the maze, not to schedule.")] = False,
    maze: Annotated[
        str | None, typer.Option(help="With --player, Maze-v0's arguments, as in '{maze: generated, size: 9}'.")
    ] = None,
    turns: Annotated[
        int | None,
        typer.Option(min=1, help="For each scenario. [default: 1000000; 300000 with --player; 20000 with --learner]"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The seed. Its mazes differ from a sweep's.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier trained file.")] = False,
) -> None:
    """Train a PPO scheduler, a built-in learner or a PPO player, and save it as plain JSON."""
    from bearsword.experiments.training import jobs
    from bearsword.support.errors import UserError

    if player and (scenario or config or learner):
        raise UserError("--player trains on Maze-v0, so it takes --maze, and no --scenario, --config or --learner.")
    if maze and not player:
        raise UserError("--maze goes with --player. A scheduler's maze is part of its --scenario.")
    job = jobs.TrainingJob(out, turns, seed, overwrite)
    say(job.player(maze) if player else job.scheduler(jobs.scenarios_of(scenario, config), learner))
