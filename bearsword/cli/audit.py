import gc
from pathlib import Path
from typing import Annotated

import typer


def _name(what: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar="KEY", help=f"The key or column of {what}, if it is unusual."
    )
    return option


def audit(
    logs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[LOGS]...", help="Files, folders or archives. With none, a generated log is audited."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the table, the report and the learner.")] = Path("audit"),
    model: Annotated[
        str | None, typer.Option(help="Also give dollars, at this model's price. It is not called.")
    ] = None,
    price: Annotated[float | None, typer.Option(help="The same, at this many dollars a million prompt tokens.")] = None,
    recall: Annotated[float, typer.Option(help="The share of each-turn's use of memory to keep.")] = 1.0,
    context: Annotated[int, typer.Option(help="How many turns your prompt holds.")] = 20,
    examples: Annotated[
        int, typer.Option(metavar="COUNT", help="Quote users' turns that used memory in the report.")
    ] = 0,
    user: Annotated[str | None, _name("the user")] = None,
    conversation: Annotated[str | None, _name("the conversation")] = None,
    time: Annotated[str | None, _name("the time")] = None,
    role: Annotated[str | None, _name("the speaker")] = None,
    text: Annotated[str | None, _name("the text")] = None,
    assistant: Annotated[
        str | None, typer.Option(metavar="ROLE", help="The assistant's role, if it is unusual.")
    ] = None,
    time_format: Annotated[str | None, typer.Option(metavar="FORMAT", help="As in '%d/%m/%Y %H:%M'.")] = None,
) -> None:
    """Say from chat logs what each memory policy would keep and cost. It needs no labels, and sends nothing."""
    from rich.console import Console

    from bearsword.experiments.audit import command
    from bearsword.tasks.conversation.data import LogNames

    gc.set_threshold(50_000)  # A log is millions of objects, and little garbage.
    result = command.audit(
        logs or [],
        out,
        names=LogNames(user, conversation, time, role, text, assistant, time_format),
        recall=recall,
        context=context,
        model=model,
        price=price,
        examples=examples,
        console=Console(stderr=True, highlight=False),
    )
    command.print_audit(result, Console(highlight=False))
