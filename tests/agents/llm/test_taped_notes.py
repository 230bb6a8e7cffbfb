"""Tapes and the note stores that they share with other writers."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape_format import read_events
from bearsword.agents.llm.tapes.tape import Tape, TapeMismatchError
from bearsword.envs.memory_env import MemoryEnv
from bearsword.experiments import model_tapes
from bearsword.experiments.running.solo_runs import run_alone
from bearsword.experiments.task_runs import Setup
from bearsword.memory import embedders
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from bearsword.tasks.maze.model.player import ModelPlayer
from bearsword.tasks.maze.scenario import MazeScenario
from bearsword.workflows.files import read_workflow
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.loopback import Loopback
from tests.agents.llm.scripts import ACT, scripted

STORED = Path(__file__).parents[2] / "stored"
NOTES, TAPE = Path("notes.db"), Path("tape.jsonl")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def turn(agent, name):
    agent.situation = f"{name} 熊"
    agent.perform(ForcedStep(("memory_semantic_search",), {"query": name}))
    agent.force(5), agent.perform(ACT)


def run(tape=TAPE, turns=3, notes=NOTES):
    """What was done and counted, and how many calls reached the model."""
    with closing(NoteStore(notes)) as store:
        agent, script, done = scripted(tape=tape, context=3, store=store)
        with agent:
            for number in range(turns):
                turn(agent, f"turn {number}")
    return (done, agent.counts), len(script.requests)


def written(path=NOTES):
    with closing(NoteStore(path)) as store:
        return [note for note in store if not note.read_only]


def write(title, path=NOTES):
    with closing(NoteStore(path)) as store:
        return store.new(title, f"The text of {title}.")


def replace_store(count=1):
    NOTES.unlink()
    for number in range(count):
        write(f"Stranger {number}")


def test_a_resume_writes_each_note_once_and_a_replay_needs_no_store():
    for path in (NOTES, "unbroken.db"):
        write("Old", path)
    run(turns=1)
    result, made = run()
    assert (result, made + 3) == run(None, notes="unbroken.db") and written() == written("unbroken.db")
    assert run(Tape(TAPE, replay_only=True), notes=None) == (result, 0)


@pytest.mark.parametrize("meddle", [replace_store, lambda: write("Later"), lambda: NoteStore(NOTES).delete(1000)])
def test_a_replay_changes_no_byte_whatever_has_become_of_the_store(meddle):
    result, _ = run()
    meddle()
    before = NOTES.read_bytes(), TAPE.read_bytes()
    assert run() == (result, 0) and (NOTES.read_bytes(), TAPE.read_bytes()) == before


@pytest.mark.parametrize("replacement", ["a stranger", "an earlier copy"])
def test_a_run_does_not_go_on_in_another_store_but_does_once_its_own_is_back(replacement):
    run(turns=1), shutil.copy(NOTES, "earlier.db"), run(turns=2), shutil.copy(NOTES, "own.db")
    replace_store(20) if replacement == "a stranger" else shutil.copy("earlier.db", NOTES)
    before = NOTES.read_bytes(), TAPE.read_bytes()
    with pytest.raises(UserError, match=r"notes\.db does not hold what tape\.jsonl wrote"):
        run()
    assert (NOTES.read_bytes(), TAPE.read_bytes()) == before
    shutil.copy("own.db", NOTES)
    assert run()[1] == 3 and len(written()) == 3


def test_two_runs_take_turns_on_one_store_and_both_resume():
    for turns in (1, 2, 3):
        made = [run(tape, turns)[1] for tape in ("a.jsonl", "b.jsonl")]
        assert made == [3, 3] and len(written()) == 2 * turns


def test_two_agents_that_share_a_store_object_at_once_both_resume():
    for turns in (1, 3):
        store = NoteStore(NOTES)
        with scripted(tape="a.jsonl", store=store)[0] as first, scripted(tape="b.jsonl", store=store)[0] as second:
            for number in range(turns):
                turn(first, f"a {number}"), turn(second, f"b {number}")
    assert len(written()) == 6


def test_a_kill_at_any_event_loses_no_note_and_doubles_none(monkeypatch):
    result, _ = run("whole.jsonl", 1, "whole.db")
    append = Tape._append
    for fatal in range(len(list(read_events(Path("whole.jsonl"))))):
        left = iter(range(fatal))

        def dying(tape, event, left=left):
            if next(left, None) is None:
                tape._buffer.clear()
                raise KeyboardInterrupt
            append(tape, event)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Tape, "_append", dying)
            run(f"{fatal}.jsonl", 1, f"{fatal}.db")
        assert run(f"{fatal}.jsonl", 1, f"{fatal}.db")[0] == result
        assert list(NoteStore(f"{fatal}.db")) == list(NoteStore("whole.db"))


def test_a_program_s_own_writes_replay_and_it_may_read_more_or_less_than_before():
    for looks in (1, 2, 0):
        store = NoteStore(NOTES)
        with Agent("mock", "", store=store, tape=TAPE) as agent:
            note = store.new("Mine", "a")
            assert [len(store) for _ in range(looks)] == [4] * looks
            agent.toolbox.add(agent.recorded(_appender(store, note)))
            agent.perform(ForcedStep(("add",)))
    assert [note.text for note in written()] == ["a\nb"]


@pytest.mark.parametrize("path", [NOTES, None])
def test_a_program_that_ended_on_a_write_can_be_made_longer(path):
    tapes = []
    for count in (1, 1, 2, 3, 3):
        with Agent("mock", "", store=NoteStore(path), tape=TAPE) as agent:
            ids = [agent.store.new(f"Note {number}", "").id for number in range(count)]
        tapes.append(TAPE.read_bytes())
    assert ids == [1000, 1001, 1002] and len(set(tapes)) == 3


def _appender(store, note):
    def add() -> str:
        return store.append(note.id, "b").name

    return add


def test_a_tape_of_notes_in_memory_is_not_replayed_into_another_store():
    run(notes=None)
    used = NoteStore()
    used.new("Mine", "")
    for store in (NoteStore(NOTES), used):
        before = list(store)
        with pytest.raises(TapeMismatchError, match="began with other notes"):
            scripted(tape=TAPE, store=store)
        assert list(store) == before


@pytest.mark.parametrize("path", [NOTES, None])
@pytest.mark.parametrize("embedder", ["hashed", "local"])
def test_a_tape_does_not_grow_with_its_store(path, embedder, monkeypatch):
    monkeypatch.setattr(embedders, "local", embedders.hashed)
    store = NoteStore(path)
    with store.transaction():
        for number in range(1000):
            store.new(f"Note {number}", "word " * 50)
    with Agent("mock", "", store=store, tape=TAPE, embedder=embedder) as agent:
        agent.perform(ForcedStep(("memory_list_random",), {"count": 5}))
        agent.search.semantic("word"), agent.search.words("word"), agent.search.spread(), store.accesses()
        env = MemoryEnv(MazeScenario(), ModelPlayer(agent))
        env.reset(seed=0), env.step(5)
    assert TAPE.stat().st_size < 100_000  # The notes alone take 250,000.


@pytest.mark.parametrize("path", [NOTES, None])
def test_a_paid_embedding_is_bought_once_and_counted_again(path):
    with Loopback() as server:
        settings = server.settings(embedder="openai/text-embedding-3-small")

        def search(*queries):
            with Agent(task="", store=NoteStore(path), tape=TAPE, **settings) as agent:
                agent.store.new("Forge", "a sword lies here")
                return [agent.search.semantic(query, 1)[0].note.title for query in queries], agent.counts

        first = search("sword")
        assert search("sword") == first and first[1].calls == 2 and len(server.embedded) == 5
        assert search("sword", "forge")[1].calls == 3 and server.embedded[5:] == ["forge"]
    assert ('"vectors"' in TAPE.read_text(encoding="utf-8")) == (path is None)


@pytest.mark.parametrize("path", [NOTES, None])
def test_a_reset_takes_back_the_episode_s_changes_and_no_others(path):
    store = NoteStore(path)
    other = NoteStore(path) if path else store
    old, steps = other.new("Old", "a"), []
    agent = Agent("mock", "", store=store)
    env = MemoryEnv(MazeScenario(), ModelPlayer(agent, lambda player, arm: steps.pop()()))
    early = other.new("Early", "")

    def own(step):
        steps.append(step), env.step(0)

    env.reset(seed=0)
    own(lambda: (store.new("Own", ""), store.append(old.id, "own"), store.delete(early.id)))
    own(lambda: store.new("Adopted", "own"))
    other.append(store.recent(1)[0].id, "theirs"), other.new("Theirs", "")
    own(lambda: store.append(store.recent(1)[0].id, "own"))
    env.reset()
    hints = {agent.prompts(f"{hint}_hint_title") for hint in ("bear", "sword")}
    left = {note.title: note.text for note in other if not note.read_only and note.title not in hints}
    assert left == {"Old": "a", "Early": "", "Adopted": "own\ntheirs", "Theirs": ""}


def test_a_maze_run_on_a_file_resumes_across_resets_beside_another_writer():
    for episodes in (1, 2, 3):
        with Agent("mock", "", store=NoteStore(NOTES), tape=TAPE) as agent:
            env = MemoryEnv(MazeScenario(), ModelPlayer(agent))
            for seed in range(episodes):
                env.reset(seed=seed), env.step(5), env.step(2)
        write("Theirs")
    titles = [note.title for note in written()]
    assert titles.count("Theirs") == 3 and len(titles) == 2 + 3 + 2


def test_an_agent_must_force_as_its_scenario_says():
    with pytest.raises(UserError, match="has force: inject, but this agent has force: prompt"):
        MemoryEnv(MazeScenario(force="inject"), ModelPlayer(Agent("mock", ""))).reset(seed=0)


def run_sample(repeat, tape=TAPE):
    """The stored samples ran twice."""
    steps, setup = [], Setup(ModelSettings.of(model="mock"))
    run_alone(read_workflow("workflow.yaml"), setup, repeat=repeat, notes=NOTES, tape=tape, watch=steps.append)
    return [
        event["result"]
        for event in read_events(tape)
        if event.get("tool") == "memory_words_search" and "result" in event
    ]


@pytest.fixture(params=["workflow-1", "workflow-2"])
def sample(request, tmp_path):
    shutil.copytree(STORED / request.param, tmp_path, dirs_exist_ok=True)
    return request.param


@pytest.mark.parametrize("meddle", [lambda: None, replace_store, lambda: replace_store(30)])
def test_a_stored_tape_replays_and_changes_no_file(sample, meddle):
    meddle()
    before = NOTES.read_bytes(), TAPE.read_bytes()
    assert (set(run_sample(2)) == {"Nothing found."}) == (sample == "workflow-1")
    assert (NOTES.read_bytes(), TAPE.read_bytes()) == before


def test_a_stored_tape_goes_on_after_another_run_and_then_searches_as_today(sample):
    run_sample(1, Path("other.jsonl"))
    before = TAPE.read_bytes()
    for repeat in (3, 4, 4):
        found = run_sample(repeat)
    assert TAPE.read_bytes().startswith(before) and "quiet carriage" in found[-2] and "résumé" in found[-1]
    assert len(written()) == 3 + 5 and written()[0].text.count("window seat") == 5


@pytest.mark.parametrize("count", [0, 1, 30])
def test_a_stored_tape_does_not_go_on_in_another_store(sample, count):
    replace_store(count), written()
    before = NOTES.read_bytes()
    with pytest.raises(UserError, match="does not hold what"):
        run_sample(3)
    assert NOTES.read_bytes() == before


def test_a_first_format_run_that_was_killed_before_its_last_write_makes_it(tmp_path):
    shutil.copytree(STORED / "workflow-1", tmp_path, dirs_exist_ok=True)
    finished, lines = written(), TAPE.read_bytes().splitlines(keepends=True)
    TAPE.write_bytes(b"".join(lines[:-4]))
    with closing(sqlite3.connect(NOTES)) as db, db:
        db.execute("UPDATE notes SET text = substr(text, 1, length(text) - 19) WHERE id = 1000")
        db.execute("UPDATE counters SET clock = clock - 1")
    run_sample(2)
    assert written() == finished


def test_a_first_format_maze_tape_replays_across_resets_and_forks():
    shutil.copy(STORED / "episodes-1.jsonl", TAPE)
    row = model_tapes.replay(TAPE)
    assert (row["status"], row["turns"]) == ("ok", 12)
    forked = model_tapes.fork(TAPE, 7, turns=16)
    assert model_tapes.replay(forked.tape) == forked.row and forked.row["turns"] == 16


def test_a_refused_tape_or_store_leaves_no_new_file(sample):
    NOTES.unlink(), Path("mine.txt").write_text("My own."), Path("link").symlink_to("nowhere")
    Path("other.jsonl").write_bytes((STORED / "tape-1.jsonl").read_bytes())
    before = set(Path().iterdir())
    for tape in ("mine.txt", "link", "other.jsonl", NOTES):
        with pytest.raises(UserError, match=str(tape)):
            run_sample(1, Path(tape))
    with pytest.raises(UserError, match="is a link"):
        Tape("link")
    NOTES.write_text("My own.")
    with pytest.raises(UserError, match="note store"):
        run_sample(1, Path("new.jsonl"))
    assert set(Path().iterdir()) == before | {NOTES}
