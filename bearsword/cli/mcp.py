"""`bearsword mcp`: serve notes, triples and workflows to another agent."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from bearsword.cli.model_options import refuse_broken_link


def mcp(
    notes: Annotated[Path, typer.Option(help="The SQLite file of notes. It is made if it is missing.")],
    namespace: Annotated[str, typer.Option(help="The only namespace that the client can reach.")] = "default",
    workflows: Annotated[
        list[Path] | None, typer.Option("--workflow", metavar="FILE", help="A workflow that the client may load.")
    ] = None,
    meaning: Annotated[
        bool, typer.Option("--meaning", help="Search by meaning too. The first such search downloads a 90 MB model.")
    ] = False,
) -> None:
    """Serve memory and workflows over MCP, on standard input and output. A client starts this command."""
    from bearsword.integrations.mcp.server import serve
    from bearsword.integrations.mcp.service import Service
    from bearsword.integrations.mcp.workflow_tools import catalogue
    from bearsword.memory.store import NoteStore

    # A client starts this with no shell, so nothing else would expand a ~.
    notes = notes.expanduser()
    refuse_broken_link(notes)
    offered = catalogue(path.expanduser() for path in workflows or ())
    with (
        closing(NoteStore(notes, namespace=namespace)) as store,
        closing(Service(store, offered, by_meaning=meaning)) as service,
    ):
        serve(service)
