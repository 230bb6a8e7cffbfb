import pytest

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile
from bearsword.memory.embedders import hashed
from bearsword.support.errors import UserError
from examples.embedding_gate import EmbeddingGate
from tests.agents.llm.loopback import Say
from tests.integrations.doubles import BatchingShelf, Scripted, say, user

TOLD = ["My cat Tux is grey.", "My sister lives in Leeds.", "My car is red."]


def told(store, scheduler):
    memory = ScheduledMemory(store, scheduler, timeout=60)
    for number, text in enumerate(TOLD):
        say(memory, [], text, conversation=number)
    return memory


@pytest.mark.parametrize("by", ["words", "meaning"])
def test_a_threshold_goes_by_a_note_files_scores(by, tmp_path, caplog):
    memory = told(NoteFile(tmp_path / "notes.db", by, hashed), Scripted({"kind": "threshold", "relative": 0.8}))
    assert say(memory, [], "My sister lives where?").notes == (TOLD[1],)
    assert not caplog.records


def test_with_no_scores_a_threshold_shows_the_top_notes(shelf):
    memory = told(shelf, Scripted({"kind": "threshold", "score": 99, "depth": 2}))
    assert len(say(memory, [], "My sister lives where?").notes) == 2


def test_a_newer_note_wins_by_the_time_in_its_text(tmp_path, clock):
    scheduler = Scripted({"kind": "threshold", "depth": 1, "recency": 1}, clock=clock)
    memory = ScheduledMemory(NoteFile(tmp_path / "notes.db"), scheduler)
    for text in ("I live in the city of Leeds.", "I live in York."):
        clock.now += 30 * 86_400
        say(memory, [], text, conversation=text)
    assert say(memory, [], "Do I live in the city?").notes == ("I live in York.",)


@pytest.mark.parametrize("learner", [{"kind": "threshold", "relative": 0.8}, "full-context"])
def test_a_retry_on_another_worker_has_the_same_notes(learner, tmp_path, caplog):
    store, path, prompt = NoteFile(tmp_path / "notes.db"), tmp_path / "memory.db", [user("My sister lives where?")]
    with Scheduler(path, learner, one_search=True) as scheduler, told(store, scheduler) as first:
        turn = first.turn(prompt, user="ann")
        first.flush()
        with ScheduledMemory(store, path) as second:
            assert second.turn(prompt, user="ann") == turn
    assert turn.notes == (tuple(TOLD) if learner == "full-context" else (TOLD[1],))
    assert not caplog.records


def test_full_context_shows_what_the_store_still_lacks_and_refuses_one_that_cannot_list(shelf):
    with pytest.raises(UserError, match=r"a Shelf has no notes\(user\)"):
        ScheduledMemory(shelf, Scripted("each-turn", baseline="full-context"))

    class Listing:
        search, add = shelf.search, shelf.add

        def notes(self, name):
            return list(enumerate(shelf.notes[name]))

    memory = told(Listing(), Scripted("full-context"))
    shelf.faults.add("add")
    say(memory, [], "I keep bees.", conversation="lost")
    assert say(memory, [], "Hello.").notes == (*TOLD, "I keep bees.")


def test_a_conversation_is_written_in_one_call():
    store, history = BatchingShelf(), []
    memory = ScheduledMemory(store, Scripted({"kind": "top-k", "batch": "conversation"}))
    for text in TOLD:
        say(memory, history, text, conversation="monday")
    assert not store.batches
    assert say(memory, [], "My sister lives where?", conversation="tuesday").notes[0] == TOLD[1]
    assert store.batches == [3]


def test_a_pick_that_fails_leaves_the_best_matches(shelf, caplog):
    class Broken(EmbeddingGate):
        def pick(self, record, candidates, text):
            raise ConnectionError

    assert len(say(told(shelf, Scripted(Broken)), [], "My sister lives where?").notes) == 3
    assert "failed to pick" in caplog.text


def test_the_embedding_gate(shelf):
    memory = told(shelf, Scripted({"kind": EmbeddingGate, "embedder": "hashed", "cosine": 0.5}))
    assert say(memory, [], "My sister lives where?").notes == (TOLD[1],)


def test_the_llm_gate(shelf, model):
    pytest.importorskip("openai")
    from examples.llm_gate import LLMGate

    model.answer = lambda seen: Say("0 and 77")
    assert say(told(shelf, Scripted(LLMGate)), [], "My sister lives where?").notes == (TOLD[1],)
