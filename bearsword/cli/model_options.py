"""The options and the printing that `workflow` and `research` share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bearsword.cli.streams import say
from bearsword.support.errors import UserError
from bearsword.support.phrases import counted

if TYPE_CHECKING:
    from bearsword.agents.llm.counts import Counts
    from bearsword.experiments.task_runs import Setup
    from bearsword.workflows.interpreter import Event

LINE = 120

Model = Annotated[str, typer.Option(help="A LiteLLM model name, or mock.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--setting", metavar="KEY=VALUE", help="A setting of the model agent, such as api_base or language."),
]
Tools = Annotated[
    list[str] | None,
    typer.Option("--tool", metavar="MODULE:FUNCTION", help="A typed Python function to add as a tool."),
]
Servers = Annotated[
    Path | None, typer.Option("--mcp", metavar="FILE", help="A JSON file of MCP servers, whose tools are added.")
]
Seed = Annotated[int, typer.Option(min=0, help="The seed of the workflow's random choices.")]
Context = Annotated[int, typer.Option(min=1, help="The exchanges that the model sees.")]
MaxCalls = Annotated[int | None, typer.Option(min=0, help="Model calls, over every attempt.", show_default="2,000")]
MaxTokens = Annotated[int | None, typer.Option(min=0, help="Tokens, over every attempt.", show_default="5,000,000")]
MaxCost = Annotated[float | None, typer.Option(min=0, help="US dollars, over every attempt.", show_default="2")]


def make_setup(
    model: str, settings: list[str] | None, tools: list[str] | None, seed: int, context: int, **limits: float | None
) -> "Setup":
    from bearsword.agents.llm.budget import Limits
    from bearsword.agents.llm.settings import ModelSettings
    from bearsword.experiments.task_runs import Setup
    from bearsword.support.yamlfile import load_yaml

    chosen = {key: load_yaml(value, f"--setting {key}").data for key, value in pairs(settings or ()).items()}
    given: dict[str, Any] = {key: value for key, value in limits.items() if value is not None}
    if not all(value < float("inf") for value in given.values()):
        raise UserError("A limit is a finite number.")
    return Setup(
        ModelSettings.of(**chosen | {"model": model}), seed, context, Limits(**given) if given else None, tools or ()
    )


@contextmanager
def with_servers(setup: "Setup", file: Path | None) -> Iterator["Setup"]:
    if file is None:
        yield setup
        return
    from bearsword.experiments.task_runs import digest
    from bearsword.integrations.mcp.client import remote_servers

    what_it_is = {"command", "args", "cwd", "url", "include_tools"}  # Hashed, as an argument may be a key.
    with remote_servers(file) as servers:
        lenders = {f"{one.name} {digest(one.settings.model_dump(include=what_it_is))}": one.add_to for one in servers}
        yield replace(setup, lenders=lenders)


def refuse_broken_link(notes: Path | None) -> None:
    if notes and notes.is_symlink() and not notes.exists():
        raise UserError(f"{notes} is a link to a file that is gone. Repair the link, or name another note store.")


def pairs(options: Iterable[str]) -> dict[str, str]:
    split = [option.partition("=") for option in options]
    if not all(equals for _, equals, _ in split):
        raise UserError("Write each --setting or --set as KEY=VALUE.")
    return {key.strip(): value for key, _, value in split}


def show_step(event: "Event") -> None:
    if event.step == event.tool == "setvar":
        return
    ending = {None: "failed", "skip": "skipped"}.get(event.tool, event.tool)
    label = event.step if ending == event.step else f"{event.step}: {ending}"
    say("  " * event.depth + " ".join(f"{label} | {event.detail[: 4 * LINE]}".split()).removesuffix(" |")[:LINE])


def spending(counts: "Counts") -> str:
    cost = "an unknown price" if counts.cost is None else f"${counts.cost:.4f}"
    failed = f" Steps that failed: {counts.failed_steps}." if counts.failed_steps else ""
    return f"{counted(counts.calls, 'model call')} and {counts.tokens:,} tokens in all, at {cost}.{failed}"
