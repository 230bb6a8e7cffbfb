"""`bearsword workflow`: check, run or print a workflow."""

from pathlib import Path
from typing import Annotated

import typer

from bearsword.cli import model_options as options
from bearsword.cli.streams import put_out, say
from bearsword.support.phrases import counted

app = typer.Typer(help="Check, run or print a YAML workflow.", no_args_is_help=True)

File = Annotated[str, typer.Argument(help="A YAML file, or a shipped workflow such as workflow:keywords.")]


@app.command()
def check(file: File, tools: options.Tools = None, servers: options.Servers = None) -> None:
    """Report a workflow's mistakes with their lines. No model is called."""
    from bearsword.experiments.running.solo_runs import where_it_runs
    from bearsword.workflows.files import read_workflow
    from bearsword.workflows.language import walk

    workflow = read_workflow(file)
    with options.with_servers(options.make_setup("mock", None, tools, seed=0, context=1), servers) as setup:
        place = where_it_runs(workflow, setup)
    steps = sum(len(list(walk(each))) for each in (workflow, *workflow.workflows.values()))
    say(f"{file}: no mistakes in {counted(steps, 'step')}. It runs with {place}.")


@app.command()
def show(file: File) -> None:
    """Print a workflow, such as a shipped one to start your own from."""
    from bearsword.workflows.files import workflow_text

    put_out(workflow_text(file).rstrip())


@app.command()
def run(
    file: File,
    model: options.Model = "mock",
    task: Annotated[str | None, typer.Option(help="The system prompt.")] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Another starting value for env.")
    ] = None,
    notes: Annotated[Path | None, typer.Option(help="A SQLite file of notes that outlives the run.")] = None,
    namespace: Annotated[str, typer.Option(metavar="NAME", help="Whose notes in that file.")] = "default",
    repeat: Annotated[int, typer.Option(min=1, help="How many times to run it.")] = 1,
    learned: Annotated[Path | None, typer.Option(help="Write the workflow here, as it stands at the end.")] = None,
    tape: Annotated[Path | None, typer.Option(dir_okay=False, show_default="tapes/NAME-HASH.jsonl")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Do not print each step.")] = False,
    seed: options.Seed = 0,
    context: options.Context = 16,
    tools: options.Tools = None,
    servers: options.Servers = None,
    settings: options.Settings = None,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
) -> None:
    """Run a workflow. The same command resumes it from its tape."""
    from bearsword.agents.llm.settings import BOARDS
    from bearsword.experiments.running.solo_runs import DEFAULT_TASK, run_alone
    from bearsword.support.files import require_ours, sealed, writing
    from bearsword.support.yamlfile import plain_scalar
    from bearsword.workflows.files import LEARNED, read_workflow
    from bearsword.workflows.language import with_variables

    options.refuse_broken_link(notes)
    if learned:
        require_ours(learned, LEARNED, inputs=filter(None, (Path(file), notes, tape)))
    starting = {name: plain_scalar(value) for name, value in options.pairs(values or ()).items()}
    workflow = with_variables(read_workflow(file), starting)
    setup = options.make_setup(model, settings, tools, seed, context, calls=max_calls, tokens=max_tokens, cost=max_cost)
    watch = (lambda event: None) if quiet else options.show_step
    with options.with_servers(setup, servers) as setup:
        done = run_alone(
            workflow,
            setup,
            task=task or DEFAULT_TASK,
            repeat=repeat,
            notes=notes,
            namespace=namespace,
            tape=tape,
            watch=watch,
        )
    for name, value in done.variables.items():
        if name in workflow.env or (name in BOARDS and value):
            say(f"{name} = {value!r}")
    for step, probability in done.runner.learned():
        say(f"Learned {probability:g} for {step.label} ({step.state.where}).")
    if learned:
        with writing(learned, LEARNED) as written:
            written.write(sealed(done.runner.as_yaml()))
    say(f"{options.spending(done.counts)} Tape: {done.tape}")
    if done.only_replayed:
        say("All of this was replayed from the tape. For a new run, give another --seed or --tape.")
