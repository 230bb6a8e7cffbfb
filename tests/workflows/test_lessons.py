import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.envs.memory_env import MemoryEnv
from bearsword.memory.lessons import is_lesson
from bearsword.memory.store import NoteStore
from bearsword.tasks.maze.model.player import ModelPlayer
from bearsword.workflows.files import parse_workflow
from bearsword.workflows.lessons import draw_lesson
from bearsword.workflows.runner import Runner
from tests.agents.llm.scripts import Script, calls, scripted

DRAFT = calls(("setvar", {"value": "Take a sword before you meet a bear."}))


def save(*replaces, text="Arm yourself first."):
    return calls(("lesson_save", {"title": "Arms", "text": text, "replaces": replaces}))


def lessons(store):
    return {note.id: note.text for note in store if is_lesson(note)}


def store_with_lessons(path=None):
    store = NoteStore(path)
    store.new("Diary", "Take a sword before you meet a bear, said Tove.")
    for text in ("A bear needs a sword.", "Take the sword when you see it.", *(f"Walls {n}" for n in range(6))):
        store.new("Old", f"{text}\nkeyword: lesson")
    return store


def test_a_lesson_is_merged_with_the_nearest_ones_and_no_other_note_is_shown_or_changed():
    agent, script, _ = scripted(DRAFT, save("memory:1002", 1000), save("memory:1002", 1001), store=store_with_lessons())
    before, tools = lessons(agent.store), dict(agent.toolbox)
    draw_lesson(agent, "A bear won. ${{core}}")
    assert "A bear won. ${{core}}" in script.text(0)
    assert "A bear needs a sword." in script.text(1) and "Tove" not in script.text(1)
    assert "memory:1000 is not a lesson" in script.text(2) and "Tove" in agent.store.get(1000).text
    del before[1002]
    assert lessons(agent.store) == before | {1001: "Arm yourself first.\nkeyword: lesson"}
    assert agent.toolbox == tools


@pytest.mark.parametrize(
    ("replies", "count"),
    [([DRAFT, save()] * 2, 1), ([DRAFT, save(), DRAFT, save(text="Other.")], 2), ([calls(("skip", {}))] * 2, 0)],
    ids=["the same twice", "two", "none"],
)
def test_each_lesson_is_kept_once(replies, count):
    agent, script, _ = scripted(*replies)
    draw_lesson(agent), draw_lesson(agent)
    assert len(lessons(agent.store)) == count and len(script.requests) == len(replies)


def test_a_merge_that_is_too_long_loses_no_lesson():
    agent, script, _ = scripted(DRAFT, save(1001, 1002, text="x" * 20_000), save(), store=store_with_lessons())
    before = lessons(agent.store)
    draw_lesson(agent)
    assert "20,000 characters at most" in script.text(2) and before.items() < lessons(agent.store).items()


def test_a_workflow_that_calls_it_hands_on_its_episode_and_others_never_hear_of_it():
    agent, script, _ = scripted(DRAFT, save())
    other = Runner(agent, parse_workflow("steps: [{tool: act}]"))
    assert "lesson" not in other.library and "lesson_save" not in agent.toolbox
    text = "env: {episode: We lost.}\nsteps: [{tool: /sys/workflow_do, with: {workflow_id: lesson}}]"
    Runner(agent, parse_workflow(text)).run()
    assert "We lost." in script.text(0) and len(lessons(agent.store)) == 1


def test_a_lesson_in_a_file_replays_from_its_tape(tmp_path):
    store_with_lessons(tmp_path / "notes.db").close()
    for script in (Script(DRAFT, save(1001, 1002)), Script()):
        store = NoteStore(tmp_path / "notes.db")
        with Agent("mock", "", backend=script, store=store, tape=tmp_path / "tape.jsonl") as agent:
            draw_lesson(agent)
        assert len(lessons(store)) == 7
    assert not script.requests


@pytest.mark.parametrize("keys", [{}, {"visits": 2, "keep_notes": True}], ids=str)
def test_in_the_maze_a_lesson_is_paid_for_outlasts_its_maze_and_is_offered_to_reads(keys):
    agent, script, _ = scripted()
    env = MemoryEnv("large", ModelPlayer(agent), lessons=True, episode_turns=2, **keys)
    env.reset(seed=0)
    for episode in range(3):
        env.step(1), env.step(0)
        script.replies += [DRAFT, save(text=f"Lesson {episode}")]
        env.reset()
        assert "not reached the goal after 2 turns" in script.text(-2) and "<view>" in script.text(-2)
    assert len(lessons(agent.store)) == 3
    env.step(3)
    assert env.play.worlds[0]["writes"] == 2 and script.text(-2).count("] Arms") == 3


def test_where_no_memory_step_is_forced_no_lesson_is_paid_for():
    agent, script, _ = scripted(force="none")
    env = MemoryEnv("large", ModelPlayer(agent), lessons=True)
    env.reset(seed=0), env.step(0), env.reset()
    assert len(script.requests) == 1
