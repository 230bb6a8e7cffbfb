from pathlib import Path
from typing import Annotated, Any

import typer

from bearsword.cli.streams import say


def play(
    layout_file: Annotated[Path | None, typer.Option("--map", help="Play this map file.")] = None,
    size: Annotated[int | None, typer.Option(help="Play a generated maze of this size.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Play the same maze again.")] = None,
    language: Annotated[str, typer.Option(help="en or ja.")] = "en",
) -> None:
    """Walk the maze yourself, seeing what an agent sees."""
    from bearsword.envs.text_env import TextMazeEnv
    from bearsword.support.yamlfile import read_text

    maze: dict[str, Any] = {} if size is None else {"maze": "generated", "size": size}
    if layout_file:
        maze["layout"] = read_text(layout_file)
    env = TextMazeEnv(language=language, episode_turns=100_000, **maze)  # type: ignore[arg-type]
    text, info = env.reset(seed=seed)
    say(f"{info['map']}\n{info['legend']}\nType up, down, left, right, fight, take, wait, or quit.\n")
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
        say("")
    say(f"{text}\n{turns} turns.")
