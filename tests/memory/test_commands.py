import shlex
import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bearsword.cli import notes as commands
from bearsword.memory import embedders
from bearsword.memory.search import Searcher
from bearsword.support.errors import UserError
from tests.memory.test_transfer import STORED, full_store


@pytest.fixture(autouse=True)
def ann(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store = full_store("notes.db", "ann")
    store.sibling("bob").new("Pizza \x1b[2J", "Bob's own.")
    return store


def notes(line, **more):
    return CliRunner().invoke(commands.app, shlex.split(line), catch_exceptions=False, **more)


def test_all_of_a_namespace_and_no_more_is_listed_found_and_shown(ann):
    before = Path("notes.db").read_bytes()
    assert notes("namespaces notes.db").stdout == "ann: 3 notes, 2 triples, 1 record, 1 picture\nbob: 1 note\n"
    listed = notes("list notes.db --namespace ann").stdout.splitlines()
    ids = "[memory:1001] [memory:9999] [memory:1002] [triple:2] [triple:1] [record:1]"
    assert [line.split()[0] for line in listed] == ids.split()
    found = notes("search notes.db pizza OR oslo OR height --namespace ann --count 2")
    assert found.stdout.splitlines() == [listed[2], listed[4]] and "2 of 3" in found.stderr
    assert listed[4] in notes("show notes.db 1002 --namespace ann").stdout
    assert notes("show notes.db record:1 --namespace ann").stdout == f"{listed[5]} (pinned)\n"
    assert notes("list notes.db --namespace bob --full").stdout == "[memory:1000] Pizza  [2J\nBob's own.\n\n"
    assert Path("notes.db").read_bytes() == before


@pytest.mark.slow
def test_a_search_by_meaning_covers_notes_and_triples(monkeypatch):
    monkeypatch.setattr(Searcher.__init__, "__defaults__", (embedders.hashed, ""))
    found = notes("search notes.db pizza Leeds --meaning --count 1 --namespace ann").stdout
    assert [line.split()[0] for line in found.splitlines()] == ["[memory:1002]", "[triple:2]"]


def test_an_edit_keeps_what_it_does_not_name_and_wipes_the_old_text(ann):
    Path("new.txt").write_bytes("\ufeffLikes\r\nsushi.\r\n".encode())
    assert "triple:1" in notes("edit notes.db 1002 --from new.txt --namespace ann").stdout
    notes("edit notes.db 1002 --title Friend --namespace ann")
    assert str(ann.get(1002)) == "[memory:1002] Friend\nLikes\nsushi."
    assert b"Likes pizza" not in Path("notes.db").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("meanwhile", ["", "NoteStore('notes.db', namespace='bob').append(1000, 'Theirs.')"])
def test_an_editors_text_is_saved_or_else_handed_back(ann, monkeypatch, capsys, meanwhile):
    script = "import sys\nfrom bearsword.memory.store import NoteStore\nopen(sys.argv[1], 'w').write('Typed.\\n')\n"
    Path("editor.py").write_text(script + meanwhile if meanwhile else script.replace("from", "# from"))
    monkeypatch.setenv("VISUAL", f"{shlex.quote(sys.executable)} editor.py")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    if meanwhile:
        with pytest.raises(UserError, match="meanwhile"):
            commands.edit(Path("notes.db"), "1000", "bob")
        assert "Typed." in capsys.readouterr().out
    else:
        commands.edit(Path("notes.db"), "1000", "bob")
    assert ann.sibling("bob").get(1000).text == ("Bob's own.\nTheirs." if meanwhile else "Typed.")


def test_a_whole_store_moves_by_a_file_that_is_as_private_and_whose_edits_are_safe():
    Path("notes.db").chmod(0o600)
    for _ in range(2):
        notes("export notes.db --all-namespaces --out all.jsonl")
    notes("import copy.db all.jsonl")
    text = Path("all.jsonl").read_bytes()
    assert notes("export copy.db --all-namespaces").stdout_bytes == text and not Path("all.jsonl").stat().st_mode & 0o77
    with pytest.raises(UserError, match="would mix"):
        notes("import copy.db all.jsonl --namespace carl")
    Path("all.jsonl").write_bytes(text.replace(b"pizza", b"pasta"))
    with pytest.raises(UserError, match="Will not write"):
        notes("export notes.db --all-namespaces --out all.jsonl")


def test_forgetting_says_what_went_and_what_stays(ann):
    said = notes("forget notes.db memory:1001 record:1 --namespace ann").stdout
    assert "Forgot 1 note, 1 record, 1 picture." in said and "memory:1002" in said and "Tapes" in said
    notes("forget notes.db --all --namespace ann --yes")
    assert ann.namespaces() == ["bob"] and b"Tove" not in Path("notes.db").read_bytes()
    with pytest.raises(UserError, match="nothing to export"):
        notes("export notes.db --namespace ann")


def test_a_released_store_is_read_and_exported_without_a_change():
    shutil.copyfile(STORED / "notes-1.db", "old.db")
    assert "熊" in notes("search old.db bear").stdout and "熊" in notes("export old.db").stdout
    assert Path("old.db").read_bytes() == (STORED / "notes-1.db").read_bytes()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("list nots.db", "no note store"),
        ("list notes.db", "has 'ann', 'bob'"),
        ("forget notes.db 1000", "Give --namespace"),
        ("forget notes.db --all --yes", "both --all and --namespace"),
        ("forget notes.db --all --namespace anne --yes", "no namespace 'anne'"),
        ("forget notes.db --all --namespace ann", "add --yes"),
        ("forget notes.db 1000 1002 --namespace bob", "no memory:1002"),
        ("edit notes.db 1002 --namespace ann", "no terminal"),
        ("edit notes.db 9999 --text x --namespace ann", "read-only"),
        ("edit notes.db 1002 --text \udcff --namespace ann", "not UTF-8"),
        ("search notes.db '(a' --namespace ann", "no '\\)'"),
        ("export notes.db --namespace ann --out notes.db", "Will not write"),
        ("import new.db notes.db", "Name the store first"),
    ],
)
def test_a_slip_is_explained_and_changes_no_file(line, cause):
    before = Path("notes.db").read_bytes()
    with pytest.raises(UserError, match=cause):
        notes(line)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"notes.db": before}
