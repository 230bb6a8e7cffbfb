"""Triples, records and snapshots through the model path."""

import base64
import json
import runpy
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bearsword import run_sweep
from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.messages import ModelError, Reply, pictures_in
from bearsword.agents.llm.providers.images import UNSEEN
from bearsword.agents.llm.tape_format import read_events, tapes_of
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.agents.llm.tapes.viewing.export import examples
from bearsword.agents.llm.tapes.viewing.frames import frames_of
from bearsword.experiments import model_tapes
from bearsword.memory import embedders
from bearsword.memory.forgetting import forget
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.pictures import picture_of
from bearsword.support.errors import UserError
from bearsword.tasks.maze.game.drawing import TILE
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.loopback import Call, Fail
from tests.agents.llm.scripts import ACT, Script, calls, prose, scripted

RED = np.full((4, 6, 3), (255, 0, 0), np.uint8)
NOISE = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
GUEST = {"type": "object", "properties": {"diet": {"enum": ["vegan", "any"]}}, "required": ["diet"]}
ALL = {"triples": True, "records": {"guest": GUEST}, "snapshots": True}
THINK = ForcedStep(("express_thought",), prompt="What colour?")
READ = ("memory_read", {"memory_id": "memory:1000"})


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fact(subject, predicate, thing, **more):
    return calls(("memory_triple_new", {"subject": subject, "predicate": predicate, "object": thing, **more}))


def guest(diet):
    return calls(("memory_record_save_guest", {"name": "Tove", "record": {"diet": diet}}))


def test_nothing_is_offered_or_shown_until_it_is_switched_on():
    plain, script, _ = scripted()
    plain.triples.add("Tove", "likes", "pizza")
    plain.situation = "Tove"
    plain.force(4)
    assert "pizza" not in script.text() and not {"triples", "records"} & plain.settings.essentials().keys()
    assert not [name for name in script.offered() if "triple" in name or "record" in name or "snapshot" in name]
    with pytest.raises(UserError, match="`snapshots`"):
        plain.use_camera(lambda: RED)


def test_facts_from_one_conversation_are_in_the_prompt_of_a_later_one_and_both_replay():
    def monday(tape, store):
        said = [fact("user", "has friend", "Tove"), fact("Tove", "likes", "soup")]
        said.append(fact("Tove", "likes", "pizza", replaces="triple:2"))
        with scripted(*said, triples=True, voluntary=False, tape=tape, store=store)[0] as agent:
            for _ in said:
                agent.force(1)
        return agent.counts

    def friday(tape, store):
        agent, script, _ = scripted(prose("Pizza."), triples=True, recall_by="words", tape=tape, store=store)
        with agent:
            return agent.reply("Help.", "What do I bring to my friend's party?"), script

    counts = monday("monday.jsonl", NoteStore("notes.db"))
    assert (counts.completed_writes, counts.tool_errors) == (3, 0)
    prompt = friday("friday.jsonl", NoteStore("notes.db"))[1].text()
    assert "[triple:3] Tove | likes | pizza (from monday step 3)" in prompt and "soup" not in prompt
    assert "pizza" not in friday(None, NoteStore("notes.db", namespace="bob"))[1].text()

    Path("monday.jsonl").rename("moved.jsonl")
    before = Path("notes.db").read_bytes()
    assert monday("moved.jsonl", NoteStore("notes.db")) == counts and Path("notes.db").read_bytes() == before
    said, script = friday(Tape("friday.jsonl", replay_only=True), NoteStore())
    assert (said, script.requests) == ("Pizza.", [])


class Numbered(Script):
    """Each reply follows from the call's number, so that a resumed run gets the rest."""

    def __call__(self, request, number):
        self.requests.append(request)
        return Reply(self.replies[number - 1], 100, 10, 0.01)


def use_all(tape, store, **settings):
    script = Numbered(
        fact("Tove", "likes", "pizza"),
        guest("fish"),
        guest("vegan"),
        calls(("memory_record_pin", {"kind": "guest", "name": "tove"})),
        calls(("memory_snapshot_and_new", {"title": "The door", "text": "Red."})),
        calls(("memory_snapshot_and_append", {"memory_id": 1000, "text": "Still red."})),
        calls(("memory_triple_entity", {"entity": "tove", "hops": 2}), ("memory_record_read", {"kind": "guest"}), READ),
        calls(("express_thought", {"thought": "Open it."})),
    )
    agent = Agent("mock", "A task.", backend=script, tape=tape, store=store, context=1, **ALL, **settings)
    with agent:
        agent.use_camera(lambda: RED)
        agent.situation = "Tove is at the door."
        for arm in (1, 1, 1, 1):
            agent.force(arm)
        agent.force(3)
        agent.perform(THINK)
    return agent, script


@pytest.mark.parametrize("path", [None, "notes.db"])
def test_all_three_reach_the_prompt_and_replay_without_a_model_an_embedder_or_the_same_encoder(path, monkeypatch):
    monkeypatch.setattr(embedders, "local", embedders.hashed)
    agent, script = use_all("tape.jsonl", NoteStore(path), embedder="local")
    assert "record.diet: 'fish' is not one of ['vegan', 'any']" in script.text(2) and agent.counts.tool_errors == 1
    assert "<records>" not in script.text(3)
    last = script.requests[-1].messages
    assert (
        '<records>\n[record:1] guest Tove: {"diet": "vegan"}\n</records>\n<triples>\n[triple:1]' in last[-1]["content"]
    )
    assert [picture["url"] for picture in pictures_in(last)] == [picture_of(RED).url] * 2

    monkeypatch.setattr(embedders, "local", None)
    monkeypatch.setattr("bearsword.memory.structured.snapshots.picture_of", lambda source: picture_of(NOISE[:2]))
    again, script = use_all(Tape("tape.jsonl", replay_only=True), NoteStore(), embedder="local")
    assert again.counts == agent.counts and not script.requests
    exported = json.loads(list(examples(frames_of(Path("tape.jsonl"))))[-1])["messages"]
    assert exported[-2]["content"][1] == {"type": "image_url", "image_url": {"url": picture_of(RED).url}}


def test_the_stored_run_replays_and_its_store_opens_whole(tmp_path):
    stored = shutil.copytree(Path(__file__).parents[2] / "stored/structured-1", tmp_path / "stored")
    agent, script = use_all(Tape(stored / "tape.jsonl", replay_only=True), NoteStore())
    assert (agent.counts.calls, script.requests) == (8, [])
    later = Agent("mock", "", store=NoteStore(stored / "notes.db"), **ALL)
    assert list(map(str, later.triples.recall("pizza"))) == ["[triple:1] Tove | likes | pizza (from tape step 1)"]
    assert [record.value for record in later.records.pinned()] == [{"diet": "vegan"}]
    assert (np.asarray(Image.open(BytesIO(later.snapshots.pictures(1000)[2].data))) == RED).all()


def test_what_a_person_forgets_leaves_a_running_agent_s_prompts_and_the_file():
    agent, script, _ = scripted(store=NoteStore("notes.db"), **ALL)
    note = agent.snapshots.new("Door", "", RED)
    old = agent.triples.add("Tove", "lives in", "York")
    agent.triples.add("Tove", "lives in", "Ulverston", note=note.id, replaces=old.id)
    agent.records.save("guest", "Ulverstone", {"diet": "any"}, pinned=True)
    agent.situation = "Where does Tove live?"
    agent.perform(ACT)
    assert script.text().count("Ulverston") == 2
    forget(NoteStore("notes.db"), [note.name, "record:1"])
    agent.perform(ACT)
    assert "Ulverston" not in script.text() and "York" not in script.text()
    left = Path("notes.db").read_bytes()
    assert b"ulverston" not in left.lower() and picture_of(RED).data not in left and b"York" in left


def test_a_kill_after_any_write_loses_nothing_and_doubles_nothing(monkeypatch):
    use_all("whole.jsonl", whole := NoteStore("whole.db"))
    append, kills = Tape._append, []

    def killed_once(tape, event):
        written = sum(one["type"] == "write" for one in read_events(tape.path))
        if event["type"] == "write" and written not in kills:
            kills.append(written)
            raise KeyboardInterrupt
        append(tape, event)

    monkeypatch.setattr(Tape, "_append", killed_once)
    Path("again").mkdir()
    for _ in range(20):
        try:
            use_all("again/whole.jsonl", store := NoteStore("again/notes.db"))
            break
        except KeyboardInterrupt:
            continue
    assert len(kills) > 8 and store.snapshot()["tables"] == whole.snapshot()["tables"] and list(store) == list(whole)


@pytest.mark.parametrize("settings", [{"force": "inject"}, {"force": "branch"}, {"tool_calls": "json"}])
def test_a_picture_is_shown_however_its_note_is_read_until_that_leaves_the_context(settings):
    agent, script, _ = scripted(snapshots=True, context=1, **settings)
    agent.snapshots.new("The door", "Red.", RED)
    agent.force(3)
    for shown in (1, 0):
        agent.perform(ACT)
        assert len(pictures_in(script.requests[-1].messages)) == shown


def test_each_provider_is_shown_a_record_s_choices(server, wire):
    server.script.append(Call("memory_record_save_guest", {"name": "Tove", "record": {"diet": "vegan"}}))
    agent = Agent(task="Plan.", **server.settings(wire, records={"guest": GUEST}))
    agent.force(1)
    shown = next(tool for tool in server.seen[0].request.tools if tool["name"] == "memory_record_save_guest")
    assert shown["parameters"]["properties"]["record"]["properties"]["diet"] == {
        "type": "string",
        "enum": ["vegan", "any"],
    }
    assert agent.records.get("guest", "tove").value == {"diet": "vegan"}


def look(server, wire="openai", picture=RED, **settings):
    server.script.append(Call(*READ))
    server.script += settings.pop("faults", ())
    server.script += [Call("express_thought", {"thought": "Red."})] * 2
    agent = Agent(task="Look.", **server.settings(wire, snapshots=True, **settings))
    agent.snapshots.new("The door", "Red.", picture)
    agent.force(3)
    for _ in range(2):
        assert agent.perform(THINK).tool
    return json.dumps(server.seen[-1].body)


def test_each_provider_is_sent_the_picture_in_its_own_form(server, wire):
    data = base64.b64encode(picture_of(RED).data).decode()
    forms = {
        "openai": f'"image_url": {{"url": "data:image/png;base64,{data}"',
        "anthropic": f'"media_type": "image/png", "data": "{data}"',
        "gemini": f'"data": "{data}"',
        "ollama": f'"images": ["{data}"]',
    }
    body = look(server, wire)
    assert forms[wire] in body and body.count(data) == 1 and '"pictures"' not in body and not server.refusals


@pytest.mark.parametrize(
    "settings",
    [
        {"images": False},
        {"model": "openai/gpt-3.5-turbo"},
        {"model": "openai/own", "faults": [Fail(500, "image input is not supported - hint: provide the mmproj")]},
    ],
)
def test_a_model_that_takes_no_images_gets_the_text_and_is_told_so(server, settings):
    body = look(server, **settings)
    assert UNSEEN in body and "image_url" not in body and "Red." in body


def test_a_model_that_must_see_fails_if_it_cannot(server):
    with pytest.raises(ModelError, match="not a multimodal model"):
        look(server, model="openai/own", images=True, faults=[Fail(400, "own is not a multimodal model")])


def test_a_picture_survives_the_merging_of_messages_and_is_budgeted_by_its_pixels(server):
    body = look(server, picture=NOISE, model="openai/own-mistral", force="branch", limits=Limits(tokens=20_000))
    assert picture_of(NOISE).url in body


@pytest.mark.parametrize("path", [None, "notes.db"])
def test_a_recall_s_embeddings_are_bought_once_and_counted_in_a_replay(server, path):
    def run():
        settings = server.settings(embedder="openai/text-embedding-3-small", triples=True)
        with Agent(task="Help.", tape="tape.jsonl", store=NoteStore(path), **settings) as agent:
            agent.triples.add("Tove", "likes", "pizza")
            agent.situation = "Who likes pizza?"
            agent.force(6)
        return agent.counts

    assert run() == run() and server.embedded == ["Tove likes pizza", "Who likes pizza?"]


@pytest.mark.slow
def test_a_sweep_pictures_the_view_alone_and_starts_each_episode_afresh():
    tools = ("memory_triple_new", "memory_record_save_guest", "memory_snapshot_and_new")
    steps = [{"tool": tool, "aux_prompt": "Now."} for tool in tools]
    steps += [{"tool": "memory_read", "with": {"memory_id": 1002}}, {"tool": "command"}]
    Path("keep.yaml").write_text(json.dumps({"name": "keep", "steps": steps}))
    scenario = {"name": "short", "episode_turns": 2}
    result = run_sweep(
        out="out", agent={"model": "mock", **ALL}, scenarios=scenario, bandits="keep.yaml", seeds=1, turns=3
    )
    (tape,) = tapes_of(result.folder)
    asked = [event["messages"] for event in read_events(tape) if event["type"] == "call"]
    image = Image.open(BytesIO(base64.b64decode(pictures_in(asked[-1])[0]["url"].partition(",")[2])))
    assert image.size == (5 * TILE, 5 * TILE)
    assert "(from turn 3)" in asked[-1][-1]["content"] and "(from turn 1)" not in asked[-1][-1]["content"]
    assert model_tapes.replay(tape)["status"] == "ok"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("party", "Tove | likes | pizza (from Monday, turn 2)"),
        ("guest_records", '"vegan"'),
        ("snapshot", "[picture 1]"),
    ],
)
def test_the_examples_run(name, printed, capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / f"{name}.py"))["main"]()
    assert printed in capsys.readouterr().out
