from pathlib import Path
from typing import Annotated

import typer


def play(
    layout_file: Annotated[Path | None, typer.Option("--map", help="Play this map file.")] = None,
    size: Annotated[int | None, typer.Option(help="Play a generated maze of this size.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Play the same maze again.")] = None,
    language: Annotated[str, typer.Option(help="en or ja.")] = "en",
) -> None:
    """Walk the maze yourself, seeing what an agent sees."""
    from bearsword.envs.text_env import TextMazeEnv
    from bearsword.yamlfile import read_text

    maze = {"layout": read_text(layout_file)} if layout_file else {"maze": "generated", "size": size} if size else {}
    env = TextMazeEnv(language=language, episode_turns=100_000, **maze)  # type: ignore[arg-type]
    text, info = env.reset(seed=seed)
    typer.echo(f"{info['map']}\n{info['legend']}\nType up, down, left, right, fight, take, wait, or quit.\n")
    turns, over = 0, False
    while not over:
        try:
            action = input(f"{text}\n> ")
        except EOFError:
            return
        if action.strip().casefold() in ("quit", "q", "exit"):
            return
        text, _, won, out_of_time, _ = env.step(action)
        turns, over = turns + 1, won or out_of_time
        typer.echo()
    typer.echo(f"{text}\n{turns} turns.")
