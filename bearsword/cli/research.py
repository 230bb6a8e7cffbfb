"""`bearsword research`: a report from a folder of documents."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from bearsword.cli import model_options as options
from bearsword.cli.streams import say
from bearsword.support.phrases import counted

MOST_NAMED = 50


def research(
    question: Annotated[str, typer.Argument(help="What the report should answer.")],
    docs: Annotated[Path | None, typer.Option(help="A folder of text, Markdown, PDF, Word and HTML files.")] = None,
    model: options.Model = "mock",
    out: Annotated[Path | None, typer.Option(file_okay=False, show_default="reports/QUESTION-HASH")] = None,
    chapters: Annotated[int, typer.Option(help="The most chapters to write.")] = 5,
    agents: Annotated[int, typer.Option(help="How many write chapters side by side.")] = 1,
    search: Annotated[str, typer.Option(help="Find passages by words, meaning or both.")] = "words",
    url: Annotated[list[str] | None, typer.Option(help="A web page to add to the sources.")] = None,
    web: Annotated[str | None, typer.Option(metavar="PROVIDER", help="Search the web, such as with tavily.")] = None,
    web_price: Annotated[float | None, typer.Option(help="US dollars a search, where none is listed.")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST[:PORT]", help="A private host that pages may be fetched from.")
    ] = None,
    workflow: Annotated[
        str | None, typer.Option(help="The phases, as a YAML workflow.", show_default="workflow:research")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Do not print each step.")] = False,
    seed: options.Seed = 0,
    context: options.Context = 16,
    tools: options.Tools = None,
    settings: options.Settings = None,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
) -> None:
    """Write a Markdown report with checked citations from your own documents. The same command resumes."""
    from bearsword.experiments.research_runs import ResearchRun, Web

    setup = options.make_setup(model, settings, tools, seed, context, calls=max_calls, tokens=max_tokens, cost=max_cost)
    pages = Web(web, url or (), allow_host or (), web_price) if web or url or allow_host or web_price else None
    skipped: defaultdict[str, list[str]] = defaultdict(list)
    with _naming(skipped):
        run = ResearchRun(
            question,
            docs,
            setup,
            out=out,
            chapters=chapters,
            workflow=workflow,
            skip=lambda name, reason: skipped[reason].append(name),
            agents=agents,
            search=search,
            web=pages,
        )
    files = {passage.file for passage in run.passages}
    read = f"Read {counted(len(run.passages), 'passage')} of {counted(len(files), 'file')}. " * bool(files)
    say(f"{read}Drafts and tape go to {run.folder}")
    with _naming(skipped):
        done = run.run() if quiet else run.run(options.show_step)
    say(f"{options.spending(done.counts)}\nReport: {done.report}")
    if done.kept_edits:
        say("That file has been edited, or is from an older release, so it was left. Move it away to get a new one.")
    if done.shortfalls:
        say("\n".join(["The report falls short:", *done.shortfalls]))
        raise typer.Exit(1)


@contextmanager
def _naming(skipped: dict[str, list[str]]) -> Iterator[None]:
    """Even after an error, since they explain a run with nothing to read."""
    try:
        yield
    finally:
        for reason, names in skipped.items():
            more = f", and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
            say(f"Skipped ({reason}): {', '.join(names[:MOST_NAMED])}{more}", err=True)
        skipped.clear()
