"""`bearsword audit`, on logs in which we know what each reply drew on."""

import csv
import json
import random
import socket
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.audit import measuring, policies, users
from bearsword.experiments.audit.command import audit, print_audit
from bearsword.experiments.audit.findings import findings_of
from bearsword.experiments.audit.measuring import Measured
from bearsword.experiments.audit.overlap import PairIndex, Strangers, drawn_on
from bearsword.experiments.audit.policies import Policy
from bearsword.experiments.audit.replay import Replay, scenario_for
from bearsword.scheduling.loop import run
from bearsword.support.errors import UserError
from bearsword.tasks.conversation.data import Conversation, Message, generate_user
from bearsword.tasks.conversation.library import library_of_users
from bearsword.tasks.conversation.simulation import SimulatedConversations

# `full-context` has a compiled loop of its own, which only the slow tests wait for.
FAMILIES = [family[:3] for family in policies.FAMILIES if family[0].name != "full-context"]


@pytest.fixture(autouse=True)
def few_settings(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(measuring, "FAMILIES", FAMILIES)


def words(draws, count):
    return " ".join("".join(draws.choices("bcdfghklmnprstvz", k=6)) for _ in range(count))


def made_up(count=8, visits=8, remembers=True, seed=0):
    """Each visit tells a fact on a new topic, and asks about the one before. Every reply ends in stock words."""
    draws, records = random.Random(seed), []
    for user in range(count):
        before = None
        for _ in range(visits):
            topic, fact = words(draws, 1), words(draws, 3)
            turns = [(f"<b>{topic}</b> is {fact}", "Noted"), (f"so is {words(draws, 2)}", words(draws, 4))]
            if before:
                turns.append((f"{before[0]}?", before[1] if remembers else words(draws, 3)))
            said = [(asked, f"{reply}. Always happy to help further.") for asked, reply in turns]
            messages = [
                {"role": role, "content": text}
                for turn in said
                for role, text in zip(("user", "assistant"), turn, strict=True)
            ]
            records.append({"user_id": f"person-{user}", "messages": messages})
            before = topic, fact
    return records


def audited(folder, records, **options):
    (log := folder / "log.jsonl").write_text("\n".join(map(json.dumps, records)))
    return audit([log], folder / "out", **options)


def summary(result):
    with (result.folder / "summary.csv").open() as file:
        return {row["policy"]: row for row in csv.DictReader(file)}


def printed(result):
    console = Console(record=True, width=120)
    print_audit(result, console)
    return console.export_text()


def test_it_finds_the_cheapest_rule_and_writes_no_users_text(tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)
    records = made_up()
    result = audited(tmp_path, records, price=2)
    rows = summary(result)
    assert result.findings.turns_with_use == 8 * 7 and result.findings.chance.mean == 0
    assert json.loads(rows["top-k"]["entry"]) == {"kind": "top-k", "depth": 1, "batch": "conversation"}
    assert [name for name, row in rows.items() if row["recommended"] == "True"] == ["top-k"]
    assert [float(rows[name]["use_kept"]) for name in ("each-turn", "top-k", "keywords")] == [1, 1, 0]
    assert (rows["top-k"]["users"], rows["top-k"]["turns"]) == ("4", "92")
    assert [float(rows["top-k"][name]) for name in ("searches", "write_calls")] == pytest.approx([1000, 8000 / 23])
    assert float(rows["top-k"]["dollars"]) == pytest.approx(float(rows["top-k"]["tokens"]) * 2e-6)
    outputs = printed(result) + "".join(path.read_text("utf-8") for path in result.folder.iterdir())
    assert len(list(result.folder.iterdir())) == 3 and "data:image/png" in outputs
    facts = [word for record in records for word in record["messages"][0]["content"].split()[2:]]
    assert not any(word in outputs for word in ["person-", *facts])

    monkeypatch.chdir(tmp_path)
    exec(result.deployment, deployed := {})
    with deployed["scheduler"], deployed["memory"] as memory:
        for number, text in enumerate(["My tyres are size 185.", "My cat is new.", "My tyres size?"]):
            turn = memory.turn([{"role": "user", "content": text}], user="ann", conversation=number)
            memory.end(user="ann", conversation=number)
            memory.flush()
        assert "185" in turn.messages[-1]["content"] and "cat" not in turn.messages[-1]["content"]


def shuffled_among_users(records):
    names = random.Random(1).sample(range(len(records)), len(records))
    return [record | {"user_id": name % 40} for record, name in zip(records, names, strict=True)]


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        (made_up(remembers=False), "do not clearly repeat"),
        (shuffled_among_users(made_up(count=40)), "do not clearly repeat"),
        (made_up(visits=1), "nobody in them returns"),
        (made_up(count=1, visits=1), "nobody in them returns"),
        ([{"messages": each["messages"]} for each in made_up()], "nobody in them returns"),
        (made_up(count=3), "only 3 returning users"),
        ([each | {"messages": each["messages"][::2]} for each in made_up()], "no reply"),
    ],
    ids=range(7),
)
def test_logs_that_cannot_tell_say_so_and_leave_no_learner(tmp_path, records, reason):
    (stale := tmp_path / "out/learner.json").parent.mkdir()
    stale.write_text('{"format":"bearsword-learner","trained_on":["audit"]}')
    result = audited(tmp_path, records)
    assert "cannot tell" in printed(result) and reason in (result.folder / "report.html").read_text("utf-8")
    assert not stale.exists() and not result.deployment
    assert all((row["use_kept"], row["recommended"]) == ("", "False") for row in summary(result).values())


def test_overlap_that_strangers_notes_have_too_cannot_tell(tmp_path):
    draws, records = random.Random(0), made_up(visits=12)
    stock = [words(draws, 3) for _ in range(1500)]
    for message in (message for record in records for message in record["messages"]):
        message["content"] = " ".join(draws.sample(stock, 3))
    findings = audited(tmp_path, records).findings
    assert findings.turns_with_use > 20 and findings.chance.low < 1 < findings.chance.high
    assert "do not clearly repeat" in findings.obstacle


def test_one_persons_export_is_cut_into_periods_and_examples_stay_text(tmp_path):
    result = audited(tmp_path, made_up(count=1, visits=48), examples=2)
    page = (result.folder / "report.html").read_text("utf-8")
    assert (result.findings.turns_with_use, result.findings.measured.reported_users) == (6 * 7, 3)
    assert "cut into periods" in page and page.count("&lt;b&gt;") == 2 and "<b>" not in page
    assert all(one.reply.split(".")[0] in one.note for one in result.findings.measured.examples)


def test_batches_and_groups_lose_no_user(tmp_path, monkeypatch):
    for name, turns in ("OPENING_TURNS", 150), ("BATCH_TURNS", 40):
        monkeypatch.setattr(users, name, turns)
    monkeypatch.setattr(measuring, "GROUPS", 5)
    findings = audited(tmp_path, made_up(count=14, visits=6)).findings
    measured = findings.measured
    assert (measured.tuning_users + measured.reported_users, findings.turns) == (14, 17 * measured.reported_users)
    assert measured.reported_users > 8 and findings.turns_with_use == 14 * 5
    assert measured.learner.training_turns == 14 * 17


def test_mistakes_are_named_before_any_work_and_others_files_stay(tmp_path):
    records = made_up(count=2, visits=1)
    for options, cause in ({"recall": 0}, "--recall"), ({"price": float("nan")}, "--price"), ({"context": 0}, "turns"):
        with pytest.raises(UserError, match=cause):
            audited(tmp_path, records, **options)
    with pytest.raises(UserError, match=r"'Aria'.*--assistant"):
        audited(tmp_path, json.loads(json.dumps(records).replace("assistant", "Aria")))
    with pytest.raises(UserError, match="no message of a user"):
        audited(tmp_path, [])
    (mine := tmp_path / "out/learner.json").parent.mkdir()
    mine.write_text('{"format":"bearsword-learner","trained_on":["returning"]}')
    with pytest.raises(UserError, match="Will not write"):
        audited(tmp_path, records)


def history(user, *talks):
    return [
        Conversation(
            "", tuple(Message("", "", text, is_reply=bool(n % 2)) for n, text in enumerate(talk)), (), (), user
        )
        for talk in talks
    ]


def test_a_note_counts_once_for_rare_pairs_that_the_conversation_had_not_said():
    told = ["sister Ingrid keeps honey bees near Tromso", "Always happy to help further", "purple kayak", "ok"]
    later = [
        *("purple kayak?", "Your purple kayak. Always happy to help further"),
        *("who?", "sister Ingrid"),
        *("what?", "keeps honey bees"),
        *("where?", "bees near Tromso"),
    ]
    own, others = history("ann", told, later), [history(name, ["hi", told[1]]) for name in "xy"]
    turns = list(drawn_on(library_of_users([own]), 0, 0, Strangers([own, *others])))
    assert [turn.notes.tolist() for turn in turns] == [[], [], [], [], [0], []]
    assert turns[4].use.tolist() == [pytest.approx(2 / 6)]


PAIRS = st.lists(st.sampled_from([0, 1, 2**16, 2**31, 2**32 - 2, 2**32 - 1]), max_size=5)


@settings(max_examples=50)
@given(st.lists(PAIRS, max_size=3), PAIRS)
def test_the_index_agrees_with_sets(notes, reply):
    index, reply = PairIndex([np.array(note, np.uint32) for note in notes]), np.unique(np.array(reply, np.uint32))
    assert index.lacks(reply).tolist() == [all(pair not in note for note in notes) for pair in reply]
    used = index.used_by(reply, np.ones(len(reply), bool), np.ones(len(notes), np.int32))[0]
    assert set(used) == {place for place, note in enumerate(notes) if set(note) & set(reply)}


def test_shared_searches_and_masked_keywords_change_no_total():
    people, scenario = [generate_user(0, user, particular=True) for user in range(4)], scenario_for(5)
    replay, library = Replay(scenario, [0, 1, 2, 3], people, Strangers(people)), library_of_users(people)
    for entry in [family[-1].entry for family in FAMILIES] + [{"kind": "each-turn"}]:
        spec, play = LearnerSpec.of(**entry), SimulatedConversations(scenario.simulation(library, "words"), library)
        turns, _, _, *costs = replay.totals(spec).sum(axis=0)
        (stretch,) = run(play, spec.wrapped(scenario.shape, 0, scenario.features, scenario.host), 0, int(turns))
        cells = scenario.run_cells(stretch.turns["info"].sum(axis=0))
        assert costs == [cells["memory_tokens"], stretch.turns["reads"].sum(), cells["write_calls"]] and all(costs)


@pytest.mark.parametrize(
    ("simple", "ours", "expected"),
    [
        (([10, 10, 10, 10], 51), ([10, 10, 10, 10], 50), "simple"),
        (([10, 10, 10, 10], 80), ([10, 10, 10, 10], 50), "ours"),
        (([9, 9, 9, 9.1], 20), ([10, 10, 10, 10], 50), "ours"),
        (([10, 10, 10, 10], 51), ([13, 13, 13, 13], 50), "ours"),
        (([10, 10, 10, 10], 80), ([2, 20, 3, 19], 50), "simple"),
        (([5, 5, 5, 5], 20), ([8, 8, 8, 8], 50), "each-turn"),
    ],
    ids=["a tie", "clearly cheaper", "clearly less use", "clearly more use", "too uncertain", "none keeps enough"],
)
def test_the_simplest_policy_that_is_not_clearly_worse_is_recommended(simple, ours, expected):
    measured = Measured(users.Census(8, 8, 80, 800, 800), np.array([[100, 20, 1, 30]] * 8, float))
    measured.policies = [Policy(name, {}) for name in ("each-turn", "simple", "ours")]
    entries = ([10] * 4, 100), simple, ours
    measured.totals = np.array([[[100, 20, one, tokens, 100, 100] for one in kept] for kept, tokens in entries], float)
    measured.tried = [(measured.policies[0], measured.totals[0].sum(axis=0))]
    assert findings_of(measured, 1.0, None).recommended.policy.name == expected


@pytest.mark.slow
def test_the_command_needs_no_argument_and_prices_a_model(tmp_path):
    pytest.importorskip("litellm")

    def bearsword(*arguments):
        command = [sys.executable, "-m", "bearsword", "audit", "--out", tmp_path, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    result = bearsword("--model", "gpt-4o")
    assert "Recommended: " in result.stdout and "at $2.5 a million" in result.stdout and "Replaying" in result.stderr
    assert "has no listed price. Give --price" in bearsword("--model", "openai/no-such-model").stderr


@pytest.mark.slow
def test_estimates_agree_with_labels_that_it_never_saw(tmp_path):
    from benchmarks.audit import estimated_and_labelled

    _, estimated, labelled = estimated_and_labelled([generate_user(3, n, particular=True) for n in range(80)], tmp_path)
    assert abs(estimated - labelled).max() < 0.07 and np.corrcoef(estimated, labelled)[0, 1] > 0.9
