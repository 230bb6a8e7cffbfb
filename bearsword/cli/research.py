"""`bearsword research`: a report from a folder of documents."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from bearsword.cli import model_options as options
from bearsword.cli.streams import say

MOST_NAMED = 50


def research(
    question: Annotated[str, typer.Argument(help="What the report should answer.")],
    docs: Annotated[Path, typer.Option(help="A folder of .md, .markdown and .txt files.")],
    model: options.Model = "mock",
    out: Annotated[Path | None, typer.Option(file_okay=False, show_default="reports/QUESTION-HASH")] = None,
    chapters: Annotated[int, typer.Option(help="The most chapters to write.")] = 5,
    workflow: Annotated[str, typer.Option(help="The phases, as a YAML workflow.")] = "workflow:research",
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
    from bearsword.experiments.research_runs import ResearchRun

    setup = options.make_setup(model, settings, tools, seed, context, calls=max_calls, tokens=max_tokens, cost=max_cost)
    skipped: defaultdict[str, list[str]] = defaultdict(list)
    try:
        run = ResearchRun(
            question,
            docs,
            setup,
            out=out,
            chapters=chapters,
            workflow=workflow,
            skip=lambda name, reason: skipped[reason].append(name),
        )
    finally:  # They also explain a folder with nothing to read.
        for reason, names in skipped.items():
            more = f", and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
            say(f"Skipped ({reason}): {', '.join(names[:MOST_NAMED])}{more}", err=True)
    files = {passage.file for passage in run.passages}
    say(f"Read {len(run.passages):,} passages of {len(files):,} files. Drafts and tape go to {run.folder}")
    done = run.run() if quiet else run.run(options.show_step)
    say(f"{options.spending(done.counts)}\nReport: {done.report}")
    if done.kept_edits:
        say("That file has been edited, or is from an older release, so it was left. Move it away to get a new one.")
    if done.shortfalls:
        say("\n".join(["The report falls short:", *done.shortfalls]))
        raise typer.Exit(1)
