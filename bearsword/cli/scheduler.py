from typing import TYPE_CHECKING, Annotated

import typer

from bearsword.cli.streams import say
from bearsword.support.errors import UserError
from bearsword.support.phrases import counted

if TYPE_CHECKING:
    from bearsword.scheduling.live.settings import SchedulerSetup

app = typer.Typer(help="Operate a Scheduler while it runs.", no_args_is_help=True, rich_markup_mode=None)

Where = Annotated[str, typer.Argument(metavar="WHERE", help="A Scheduler's file, or its postgresql:// URL.")]
Price = Annotated[float | None, typer.Option(metavar="PRICE", help="A new price, in units of reward.")]


@app.command()
def status(where: Where) -> None:
    """Show whether the learner is paused, and the settings in force."""
    from bearsword.scheduling.live.control import setup_at

    _show(setup_at(where))


@app.command()
def pause(where: Where) -> None:
    """Send every turn to the baseline, on every host, until `resume`."""
    from bearsword.scheduling.live.control import change_at

    _show(change_at(where, lambda setup: setup.switched(paused=True)))


@app.command()
def resume(where: Where) -> None:
    """Give the learner its share of the turns again."""
    from bearsword.scheduling.live.control import change_at

    _show(change_at(where, lambda setup: setup.switched(paused=False)))


@app.command("set")
def set_(
    where: Where,
    recall: Annotated[float | None, typer.Option(metavar="SHARE", help="A new recall target.")] = None,
    share: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The learner's share of new conversations.")
    ] = None,
    op_cost: Price = None,
    read_cost: Price = None,
    append_cost: Price = None,
    summary_cost: Price = None,
    token_cost: Price = None,
) -> None:
    """Change settings on every host. What was learned stays, and a worker's arguments no longer change these."""
    given = {name: value for name, value in locals().items() if name != "where" and value is not None}
    from bearsword.scheduling.live.control import change_at

    if not given:
        raise UserError("Name a setting to change, as in --recall 0.9.")
    _show(change_at(where, lambda setup: setup.changed(given)))


@app.command()
def move(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A Scheduler's file. Stop its workers first.")],
    url: Annotated[str, typer.Argument(metavar="URL", help="A postgresql:// URL that no Scheduler has used.")],
) -> None:
    """Move a file's log, its learner and its outbox into PostgreSQL."""
    from bearsword.integrations.moving import move_to_database

    moved = move_to_database(file, url)
    say(f"Moved {counted(moved.decisions, 'decision')} and {counted(moved.pending, 'pending text')} to {moved.place}.")


@app.command("compile")
def compile_(
    learners: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LEARNER]...", help="Kinds or trained files. By default, default and each-turn."),
    ] = None,
) -> None:
    """Compile what a Scheduler needs, as when an image is built, so that workers start quickly."""
    from bearsword.integrations.rehearsal import rehearse
    from bearsword.support.kernel_cache import cache_folder

    for learner in learners or ("default", "each-turn"):
        rehearse(learner)
    say(f"The kernels are in {cache_folder()}.")


def _show(setup: "SchedulerSetup") -> None:
    learner, baseline = (*setup.learners, "each-turn")[:2]
    if setup.paused:
        say(f"Paused: every turn goes to {baseline}.")
    else:
        rest = f", and the rest to {baseline}" if setup.settings.share < 1 else ""
        say(f"Running: {setup.settings.share:.0%} of new conversations go to {learner}{rest}.")
    settings = [f"{name} {value}" for name, value in setup.settings if value not in (None, ())]
    say(f"Period {setup.period}: {', '.join(settings)}.")
    if setup.pinned:
        say(f"Set by an operator, so that workers' arguments do not change them: {', '.join(setup.pinned)}.")
