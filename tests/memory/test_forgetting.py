import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.memory import embedders
from bearsword.memory.forgetting import forget, forget_namespace, leaving_no_trace
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.triples import Triples
from bearsword.memory.vectors import unit
from bearsword.support.errors import UserError

SECRET = "zanzibar"


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("notes.db*")).lower()


class Counting:
    """A paid embedder, which remembers what it was asked."""

    __name__ = "paid"

    def __init__(self):
        self.texts = []

    def __call__(self, texts):
        self.texts += texts
        return embedders.hashed(texts)

    def vectors_of(self, word):
        return [row.tobytes().lower() for row in unit(embedders.hashed([text for text in self.texts if word in text]))]


def search_every_way(store, embedder):
    search = Searcher(store, embedder)
    return search.semantic("a"), search.keywords("a"), Triples(store, search).search("a", by="meaning")


@pytest.mark.parametrize("journal_mode", ["DELETE", "WAL"])
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_no_version_of_a_note_stays_in_the_file_and_nothing_else_is_lost(tmp_path, seed, journal_mode):
    rng, embedder = Random(seed), Counting()
    store, other = (NoteStore(tmp_path / "notes.db", namespace=name) for name in ("ann", "bob"))
    # As a build of SQLite that does not wipe what it deletes would have left the file.
    store.db.executescript(
        f"PRAGMA secure_delete = OFF; PRAGMA synchronous = OFF; PRAGMA journal_mode = {journal_mode}"
    )
    other.new("Bob's", "Stays."), store.new(SECRET, "")
    for step in range(12):
        kept = store.new("Résumé", "Another fact. " * rng.randrange(90) + f"\nkeyword: tag {step}")
        store.update(1000, f"{SECRET} {step} is hidden. " * rng.randrange(1, 600) + f"\nkeyword: {SECRET} {step}")
        Triples(store).add(SECRET, "is_at", f"gate {step}", note=1000), Triples(store).add("A", "has", kept.name)
        search_every_way(store, embedder)
    rest, vectors = list(store)[1:], embedder.vectors_of(SECRET)
    assert SECRET.encode() in on_disk(tmp_path) and all(vector in on_disk(tmp_path) for vector in vectors)

    assert forget(store, 1000) == {"notes": 1, "triples": 12}
    left = on_disk(tmp_path)
    assert SECRET.encode() not in left and not any(vector in left for vector in vectors)
    assert (list(store), len(store), len(Triples(store).all()), other.get(1000).text) == (rest, 12, 12, "Stays.")
    search_every_way(store, again := Counting())
    assert again.texts == ["a"] * 3


def test_a_running_agent_stops_finding_it_and_its_receipt_no_longer_holds_it(tmp_path):
    with Agent("mock", "", store=NoteStore(tmp_path / "notes.db"), tape=tmp_path / "tape.jsonl") as agent:
        triples = Triples(agent.store, agent.search)
        triples.add("Ann", "went to", SECRET, note=agent.store.new("Trip", SECRET).id)
        searches = (agent.search.words, agent.search.ranked, agent.search.semantic, triples.search)
        assert all(SECRET in str(search(SECRET)) for search in searches)
        forget(NoteStore(tmp_path / "notes.db"), ["memory:1000"])
        assert not any(SECRET in str(search(SECRET)) for search in searches)
        assert agent.store.new("Later", "").id == 1001
    assert SECRET.encode() not in on_disk(tmp_path) and SECRET in (tmp_path / "tape.jsonl").read_text("utf-8")


def test_a_vector_that_arrives_after_its_note_was_forgotten_is_not_saved(tmp_path):
    store = NoteStore(tmp_path / "notes.db")
    store.new("Trip", SECRET)

    def slow(texts):
        forget(NoteStore(store.path), 1000)
        return embedders.hashed(texts)

    Searcher(store, slow).semantic("trip")
    assert store.snapshot()["vectors"] == {}


def test_what_a_model_deleted_or_a_person_edited_out_can_be_wiped(tmp_path):
    store = NoteStore(tmp_path / "notes.db")
    Triples(store).add("Ann", "went to", SECRET, note=store.new("Trip", "").id)
    store.delete(1000)
    assert forget(store, 1000) == {"triples": 1} and len(store) == 0
    store.new("Trip", SECRET), Searcher(store, embedders.hashed).semantic("trip")
    with leaving_no_trace(store):
        store.update(1001, "Somewhere.")
    assert SECRET.encode() not in on_disk(tmp_path) and store.snapshot()["vectors"] == {}


def test_a_forgotten_namespace_leaves_not_even_its_name_and_its_run_cannot_bring_it_back(tmp_path):
    def run(*titles):
        store = NoteStore(tmp_path / "notes.db", namespace=f"{SECRET}@example.org")
        with Agent("mock", "", store=store, tape=tmp_path / "tape.jsonl") as agent:
            for title in titles:
                Triples(store).add(SECRET, "is", title, note=store.new(title, SECRET).id), agent.search.semantic("a")
        return store

    NoteStore(tmp_path / "notes.db").new("Other", "Stays.")
    assert forget_namespace(store := run("One")) == {"notes": 4, "triples": 1}
    run("One")
    with pytest.raises(UserError, match="does not hold what"):
        run("One", "Two")
    assert SECRET.encode() not in on_disk(tmp_path) and store.namespaces() == ["default"] and store.next_id == 1001


@pytest.mark.parametrize("slip", [1001, "triple:2", "record:1", "1000-1005", "1000,1001", "", "9" * 30])
def test_one_wrong_id_forgets_nothing(slip):
    store = NoteStore()
    Triples(store).add("a", "b", "c", note=store.new("t", "").id)
    before = store.snapshot()
    with pytest.raises(UserError, match=r"There is no|not an id"):
        forget(store, [1000, "triple:1", slip])
    assert store.snapshot() == before


def test_a_released_store_forgets_too(tmp_path):
    path = shutil.copyfile(Path(__file__).parents[1] / "stored/notes-1.db", tmp_path / "notes.db")
    assert b"the bear is at" in on_disk(tmp_path)
    forget(NoteStore(path), 1000)
    assert b"bear" not in on_disk(tmp_path)


def test_a_wipe_that_a_reader_holds_up_says_so_and_can_be_done_again(tmp_path):
    store = NoteStore(tmp_path / "notes.db")
    store.db.executescript("PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 0")
    store.new("Trip", SECRET)
    with closing(sqlite3.connect(store.path)) as reader:
        reader.executescript("BEGIN; SELECT * FROM notes")
        with pytest.raises(UserError, match="may still hold the old text"):
            forget(store, 1000)
    assert forget(store, 1000) == {} and SECRET.encode() not in on_disk(tmp_path)


def test_ten_times_the_ids_take_ten_times_the_work():
    def steps(count):
        store, made = NoteStore(), []
        notes = [store.new("Note", "Text.").id for _ in range(count)]
        facts = [Triples(store).add("Tove", "knows", str(note), note=note).name for note in notes]
        store.db.set_progress_handler(lambda: made.append(1), 10)
        assert forget(store, [*notes, *facts[::2]]) == {"notes": count, "triples": count}
        return len(made)

    assert steps(300) < 12 * steps(30)
