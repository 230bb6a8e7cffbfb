"""`bearsword notes`: see, edit, move and remove what a note store holds."""

import sqlite3
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bearsword.cli.streams import put_out, say
from bearsword.support.errors import UserError
from bearsword.support.phrases import counted

if TYPE_CHECKING:
    from bearsword.memory.notes import Note
    from bearsword.memory.store import NoteStore

app = typer.Typer(help="List, search, edit, export, import or forget what a note store holds.", no_args_is_help=True)

MOST_NAMES_SHOWN = 20

Store = Annotated[Path, typer.Argument(metavar="STORE", help="A note store, such as notes.db.")]
Namespace = Annotated[str | None, typer.Option(metavar="NAME", help="Whose notes.", show_default="default")]


@app.command()
def namespaces(path: Store) -> None:
    """List a store's namespaces, with how much each holds."""
    with _opened(path) as store:
        for name in store.namespaces():
            say(f"{name}: {_in_words(store.sibling(name).counts())}")


@app.command("list")
def list_(
    path: Store,
    namespace: Namespace = None,
    full: Annotated[bool, typer.Option("--full", help="Print each note's whole text.")] = False,
) -> None:
    """List a namespace's notes, triples and records, newest first."""
    from bearsword.memory.browsing import everything, in_a_line

    with _namespace(path, namespace) as store:
        for memory in everything(store):
            say(f"{memory}\n" if full else in_a_line(memory))
        say(f"The namespace {store.namespace!r} holds {_in_words(store.counts())}.{_others(store)}", err=True)


@app.command()
def search(
    path: Store,
    query: Annotated[list[str], typer.Argument(metavar="QUERY...", help='Such as: bear AND (sword OR "dead end")')],
    namespace: Namespace = None,
    count: Annotated[int, typer.Option(min=1, help="The most to show.")] = 20,
    meaning: Annotated[bool, typer.Option("--meaning", help="Search by meaning, with the local model.")] = False,
) -> None:
    """Find notes, triples and records by their words."""
    from bearsword.memory.browsing import matching
    from bearsword.memory.search import Searcher
    from bearsword.memory.structured.triples import MAX_COUNT, Triples

    text = " ".join(query)
    with _namespace(path, namespace) as store:
        if meaning:
            searcher = Searcher(store)
            triples = Triples(store, searcher).search(text, min(count, MAX_COUNT), "meaning")
            lines = list(map(str, [*searcher.semantic(text, count), *triples]))
            total = len(lines)
        else:
            lines, total = matching(store, text, count)
        for line in lines:
            say(line)
        if total > len(lines):
            say(f"These are {len(lines):,} of {total:,}. --count shows more.", err=True)
        if not total:
            say(f"Nothing found in the namespace {store.namespace!r}.{_others(store)}", err=True)


@app.command()
def show(
    path: Store,
    name: Annotated[str, typer.Argument(metavar="ID", help="Such as memory:1002, triple:7 or record:3.")],
    namespace: Namespace = None,
) -> None:
    """Print a note, a triple or a record in full."""
    from bearsword.memory.browsing import in_full

    with _namespace(path, namespace) as store:
        put_out(in_full(store, name))


@app.command()
def edit(
    path: Store,
    name: Annotated[str, typer.Argument(metavar="ID", help="A note, such as memory:1002.")],
    namespace: Namespace = None,
    title: Annotated[str | None, typer.Option(help="Its new title.")] = None,
    text: Annotated[str | None, typer.Option(help="Its new text.")] = None,
    source: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="A file with its new text.")] = None,
) -> None:
    """Change a note, in your editor unless an option gives the change. The old text is wiped from the file."""
    from bearsword.memory.forgetting import leaving_no_trace
    from bearsword.memory.names import NOTE, name_of
    from bearsword.memory.structured.triples import Triples
    from bearsword.support.yamlfile import read_text

    if (wanted := name_of(name)).kind != NOTE:
        raise UserError(f"Only a note can be edited. Forget {wanted}, and import it as it should be.")
    if source and text is not None:
        raise UserError("Give --text or --from, not both.")
    if title is not None and not title.strip():
        raise UserError("The title is empty. Leave out --title to keep the present one.")
    if source:
        text = read_text(source).rstrip("\n")
    with _namespace(path, namespace, changes=True) as store:
        note = store.get(wanted.id)
        if note.read_only:
            raise UserError(f"{note.name} is read-only: the program that uses the store sets it.")
        is_typed = title is None and text is None
        if is_typed and (text := _typed(note)) is None:
            return say(f"{note.name} is unchanged.")
        try:
            with leaving_no_trace(store):
                if store.get(note.id).modified != note.modified:
                    raise UserError(f"Someone has changed {note.name} meanwhile. Edit it again.")
                store.update(note.id, note.text if text is None else text, title)
        except Exception:
            if is_typed:
                put_out(f"Your text was:\n{text}")
            raise
        sourced = [triple.name for triple in Triples(store).all() if triple.note == note.id]
        say(f"Updated {note.name}." + (f" The triples that came from it stay: {_some(sourced)}." if sourced else ""))


@app.command()
def export(
    path: Store,
    namespace: Namespace = None,
    every: Annotated[bool, typer.Option("--all-namespaces", help="Export the whole store.")] = False,
    out: Annotated[Path | None, typer.Option(help="The file to write. [default: standard output]")] = None,
) -> None:
    """Write a namespace's notes, triples, records and pictures as JSON Lines."""
    from bearsword.memory.transfer import exporting
    from bearsword.support.files import require_ours, writing

    if every and namespace is not None:
        raise UserError("Give --namespace or --all-namespaces, not both.")
    if out:
        require_ours(out, exporting.EXPORT, inputs=[path])
    with _opened(path) if every else _namespace(path, namespace) as store:
        names = store.namespaces() if every else [store.namespace]
        if not (names if every else store.counts()):  # Or an empty export could take the place of the only copy.
            raise UserError("There is nothing to export.")
        text = exporting.export(store, names)
        told = counted(len(names), "namespace") + "." if every else f"{_in_words(store.counts())}.{_others(store)}"
    if out:
        with writing(out, exporting.EXPORT) as file:
            draft = Path(file.name)
            draft.chmod(draft.stat().st_mode & (path.stat().st_mode | 0o600))  # It is as private as the store.
            file.write(text)
    else:
        put_out(text.rstrip("\n"))
    say(f"Exported {told}", err=True)


@app.command("import")
def import_(
    path: Store,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export, or the MCP memory server's JSON Lines.")],
    namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where to put it.", show_default="as the file says")
    ] = None,
) -> None:
    """Add a file's notes to a store, which is made if it is missing. Those that it holds already are skipped."""
    from bearsword.memory.namespaces import checked_name
    from bearsword.memory.transfer.importing import import_into
    from bearsword.memory.transfer.reading import read_memories

    if not (contents := read_memories(file)):
        raise UserError(f"{file} holds nothing to import.")
    if namespace is not None:
        if len(contents) > 1:
            raise UserError(f"{file} holds {len(contents):,} namespaces, which --namespace would mix. Leave it out.")
        contents = {checked_name(namespace): contents.popitem()[1]}
    with _opened(path, may_be_new=True) as store:
        added, present, left_out = import_into(store, contents)
    say(f"Imported {_in_words(added)} into {_some(list(map(repr, contents)))}.")
    if present:
        say(f"The store already had {_in_words(present)}.")
    for reason in left_out:
        say(f"Left out. {reason}")


@app.command()
def forget(
    path: Store,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[IDS...]", help="Such as memory:1002, triple:7 or record:3.")
    ] = None,
    namespace: Namespace = None,
    whole: Annotated[bool, typer.Option("--all", help="Forget all that --namespace holds.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --all, do not ask first.")] = False,
) -> None:
    """Remove notes, or a whole namespace, for good: from the file, its indexes, its vectors and its triples."""
    from bearsword.memory import forgetting
    from bearsword.memory.names import NOTE, name_of

    if bool(names) == whole or (whole and namespace is None):
        raise UserError("Give the ids to forget, or else both --all and --namespace NAME.")
    with _namespace(path, namespace, changes=True) as store:
        if whole and not yes:
            _confirm(f"Forget {_in_words(store.counts())} of {store.namespace!r} for good?")
        lost = forgetting.forget(store, names) if names else forgetting.forget_namespace(store)
        gone = {name.id for name in map(name_of, names or ()) if name.kind == NOTE}
        linking = [note.name for note in store if gone.intersection(note.links)]
    say(f"Forgot {_in_words(lost)}." if lost else "That had been deleted already. Its traces are now wiped.")
    if linking:
        say(f"These link to it, and may repeat some of it: {_some(linking)}.")
    say("Tapes, exports and backups keep their own copies: delete those too.")


@contextmanager
def _opened(path: Path, *, may_be_new: bool = False) -> Iterator["NoteStore"]:
    from bearsword.memory.store import NoteStore
    from bearsword.tools import ToolError

    if not (path.exists() and path.stat().st_size) and not (may_be_new and not path.is_symlink()):
        raise UserError(f"There is no note store at {path}.")
    try:
        with closing(NoteStore(path)) as store:
            yield store
    except ToolError as error:
        raise UserError(str(error)) from None
    except sqlite3.Error as error:
        raise UserError(f"Cannot use {path}: {error}.") from None


@contextmanager
def _namespace(path: Path, name: str | None, *, changes: bool = False) -> Iterator["NoteStore"]:
    """A name that was never used is a typing error. Taken as empty, it would tell someone that their notes are gone."""
    with _opened(path) as default:
        store = default if name is None else default.sibling(name)
        is_used = store.clock or store.counts()
        if name is None and (changes or not is_used) and _others(store):
            raise UserError(f"Give --namespace: each has its own notes and ids. {path} has {_known(store)}.")
        if name is not None and not is_used:
            raise UserError(f"{path} has no namespace {name!r}. It has {_known(store)}.")
        yield store


def _typed(note: "Note") -> str | None:
    """None where the editor was left with no change."""
    import click

    if not sys.stdin.isatty():
        raise UserError("There is no terminal for an editor. Give --text, --from or --title.")
    try:
        edited = str(click.edit(note.text, require_save=False)).rstrip("\n")
    except click.ClickException as error:
        raise UserError(f"{error.message}. {note.name} is unchanged. Set EDITOR, or give --text or --from.") from None
    return None if edited == note.text.rstrip("\n") else edited


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise UserError(f"{question} There is no terminal to ask on, so add --yes.")
    typer.confirm(question, abort=True)


def _known(store: "NoteStore") -> str:
    return _some(list(map(repr, store.namespaces()))) or "no notes"


def _others(store: "NoteStore") -> str:
    others = len(set(store.namespaces()) - {store.namespace})
    return f" The store has {counted(others, 'other namespace')}." if others else ""


def _in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(count, table.removesuffix("s")) for table, count in counts.items()) or "nothing"


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMES_SHOWN
    return ", ".join(names[:MOST_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
