import sys
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from bearsword.cli.model_options import MaxCalls, MaxCost, MaxTokens, Settings, make_setup
from bearsword.cli.streams import put_out, say
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, writing

app = typer.Typer(help="Show, replay, fork or export the tape of a model run.", no_args_is_help=True)

PAGE_TURNS = 2000


def _is_export(path: Path) -> bool:
    """Every line counts, since a user may have added examples of their own."""
    with path.open("rb") as file:
        return all(line.startswith(b'{"messages":[') and b',"weight":1' in line for line in file)


EXPORT = FileKind("an export of tapes", _is_export)
PAGE = FileKind.opening(
    "a tape's page", r"<!doctype html>.*script-src 'unsafe-inline'.>\s*<title>.*--line: #8884; --tint: #8881;"
)

OneTape = Annotated[Path, typer.Argument(metavar="TAPE", help="A .jsonl file from a results folder's tapes/.")]
Tapes = Annotated[list[Path], typer.Argument(metavar="TAPES...", help="Tapes, or results folders.")]


@app.command()
def show(
    tape: OneTape,
    first: Annotated[int, typer.Option("--from", min=1, help="The first turn to show.")] = 1,
    last: Annotated[int | None, typer.Option("--to", min=1, help="The last turn to show.")] = None,
    prompts: Annotated[bool, typer.Option("--prompts", help="Print every prompt in full.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page that steps through it.")] = None,
) -> None:
    """Print a tape turn by turn, or write it as a web page."""
    from bearsword.agents.llm.tape_format import read_header, reading
    from bearsword.agents.llm.tapes.viewing import page, text
    from bearsword.agents.llm.tapes.viewing.frames import frames_of
    from bearsword.tasks.registry import TASKS, task_named

    with reading(tape):
        header = read_header(tape)
        telling = task_named(header["task"]).telling() if header.get("task") in TASKS else None
        title, frames = text.title_of(header), frames_of(tape, telling)
        if html is None:
            say(title)
            for frame in islice(frames, first - 1, last):
                say("\n".join(["", text.heading_of(frame), *frame.picture, *text.story_of(frame, prompts=prompts)]))
            return
        last = last or first - 1 + PAGE_TURNS
        with writing(html, PAGE) as file:
            file.write(page.page(title, islice(frames, last), first, telling))
        cut = f" It ends at turn {last:,}; --from and --to choose others." if next(frames, None) else ""
    say(f"Wrote {html}.{cut}")


@app.command()
def replay(tapes: Tapes) -> None:
    """Run taped runs again with no model call, and print their rows as CSV."""
    from bearsword.experiments import model_tapes
    from bearsword.experiments.results import rows

    saved_rows, paths, compared = cache(rows.saved_rows), _all(tapes), 0
    for number, path in enumerate(paths):
        row = model_tapes.replay(path)
        _print_row(row, heading=number == 0)
        folder = path.resolve().parent.parent
        if row["status"] == "ok" and (saved := saved_rows(folder).get(rows.key_of(row))):
            if differing := model_tapes.differing_columns(row, saved):
                raise UserError(f"{path} replays to another row than runs.csv holds. They differ in {differing[0]}.")
            compared += 1
    say(f"Tapes replayed: {len(paths):,}. Rows found in runs.csv, and identical: {compared:,}.", err=True)


@app.command()
def fork(
    tape: OneTape,
    turn: Annotated[int, typer.Option(min=1, help="The first turn to play anew. Those before it are kept.")],
    model: Annotated[str | None, typer.Option(help="The model that plays on.")] = None,
    bandit: Annotated[str | None, typer.Option(help="The learner that plays on, as in a config.")] = None,
    turns: Annotated[int | None, typer.Option(min=1, help="The length of the new run.")] = None,
    out: Annotated[Path | None, typer.Option(help="The new tape. [default: in forks/ beside TAPE]")] = None,
    setting: Settings = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
) -> None:
    """Play on from a turn of a tape with another model or learner, and print the new run's row as CSV."""
    from bearsword.experiments import model_tapes
    from bearsword.support.yamlfile import load_settings

    setup = make_setup(model or "mock", setting, None, 0, 1, calls=max_calls, tokens=max_tokens, cost=max_cost)
    forked = model_tapes.fork(
        tape,
        turn,
        agent=setup.settings.model_dump(exclude_unset=True, exclude=None if model else {"model"}),
        bandit=bandit and load_settings(bandit, "--bandit").data,
        turns=turns,
        out=out,
        limits=setup.limits,
    )
    _print_row(forked.row, heading=True)
    say(f"The new tape is {forked.tape}", err=True)


@app.command()
def export(
    tapes: Tapes,
    out: Annotated[Path | None, typer.Option(help="The file to write. [default: standard output]")] = None,
    mistakes: Annotated[bool, typer.Option("--mistakes", help="Keep replies that broke their step's rules.")] = False,
) -> None:
    """Write each call as a chat example for fine-tuning, in JSONL."""
    from bearsword.agents.llm.tape_format import reading
    from bearsword.agents.llm.tapes.viewing.export import examples
    from bearsword.agents.llm.tapes.viewing.frames import frames_of

    def lines() -> Iterator[str]:
        for path in _all(tapes):
            with reading(path):
                yield from examples(frames_of(path), mistakes=mistakes)

    if out is None:
        sys.stdout.buffer.writelines(map(str.encode, lines()))
    else:
        with writing(out, EXPORT) as file:
            file.writelines(lines())


def _all(paths: list[Path]) -> list[Path]:
    from bearsword.agents.llm.tape_format import tapes_in

    return [tape for path in paths for tape in tapes_in(path)]


def _print_row(row: dict[str, Any], *, heading: bool) -> None:
    from bearsword.experiments.model_tapes import columns_of
    from bearsword.experiments.results.csv_text import line

    put_out("\n".join([line(columns_of(row))] * heading + [line(map(row.get, columns_of(row)))]))
