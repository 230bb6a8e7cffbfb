"""Returning users: in our JSONL, in RealMem's format, and generated."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory.ranking import Bm25
from bearsword.support.errors import UserError
from bearsword.tasks.conversation.data import (
    IMPLICIT_PREFERENCE,
    Fact,
    Flaw,
    Message,
    generate_user,
    histories,
    load,
    returning_users,
)
from bearsword.tasks.conversation.data.returning import languages
from tests.tasks.conversation.talks import saved
from tests.tasks.conversation.test_generator import lengths, marks, words


def chat(user, name, *messages, **keys):
    return {"user": user, "id": name, "messages": list(messages), **keys}


def said(name, text="Hello.", **keys):
    return {"id": name, "text": text, **keys}


MONDAY = chat(
    "ann",
    "monday",
    {"role": "system", "content": "Be brief."},
    said("m1", "Which tyres?"),
    said("m2", "Winter ones.", role="Assistant"),
    facts=[{"id": "tyres", "text": "Winter tyres were advised.", "evidence": "m2"}],
    time="4 May",
)


def test_evidence_counts_through_a_users_conversations(tmp_path):
    friday = chat("ann", "friday", said("m1"), said("m3", "Order them.", evidence="tyres", category="Advice"))
    friday["questions"] = [{"text": "What did I ask?", "answer": "tyres", "evidence": "monday/m1"}]
    stranger = chat("bo", "monday", said("x", evidence=["m2", "x"]))
    dataset = load(saved(tmp_path, MONDAY, stranger, friday, MONDAY, {"messages": [said("m1")]}))
    (first, second), (other,), (nameless,) = histories(dataset.conversations)
    assert first.messages[1] == Message("m2", "Assistant", "Winter ones.", "4 May", is_reply=True)
    assert first.facts == (Fact("Winter tyres were advised.", (1,), "4 May"),)
    assert second.messages[1] == Message("m3", "user", "Order them.", evidence=(1,), facts=(0,), category="advice")
    assert (second.questions[0].evidence, other.messages[0].evidence, nameless.user) == ((0,), (), "#5")
    once = (Flaw.BAD_EVIDENCE_ID, Flaw.LATE_EVIDENCE, Flaw.NOT_SPOKEN, Flaw.DUPLICATE_CONVERSATION)
    assert dataset.flaws == dict.fromkeys(once, 1)
    assert dataset.summary.startswith("4 conversations of 3 users: 6 turns, 2 with evidence.")


def test_a_user_and_the_assistant_are_known_however_they_are_written(tmp_path):
    later = chat("Zoe\u0308", "b", said("x", evidence="m2"), said("y", role="AI"))
    (own,) = histories(load(saved(tmp_path, MONDAY | {"user": "Zo\u00eb"}, later)).conversations)
    assert [(turn.id, turn.evidence) for turn in own[1].turns] == [("x", (1,))]


def test_a_replys_labels_are_its_turns(tmp_path):
    friday = chat("ann", "friday", said("m1"), said("r", role="assistant", evidence="m1", answer="tyres"))
    turn, reply = load(saved(tmp_path, MONDAY, friday)).conversations[1].messages
    assert (turn.evidence, turn.answer, reply.evidence) == ((0,), "tyres", ())


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (chat("ann", "c", said("x", evidence="m1")), "Write 'monday/m1' or 'b/m1'"),
        (chat("ann", "b", said("x")), "another conversation of this user has the id 'b'"),
        (chat("ann", "c", said("x"), facts=[{"id": "x", "text": "f", "evidence": "x"}]), "a fact shares the id 'x'"),
        (chat("ann", "c", said("x", evidense="m2")), "Did you mean 'evidence'"),
        (chat({"name": "ann"}, "c", said("x")), "user"),
        ({"user": "ann"}, "'messages' is missing"),
    ],
)
def test_what_is_ambiguous_or_wrong_names_its_line(tmp_path, last, cause):
    with pytest.raises(UserError, match=f"line 3.*{cause}"):
        load(saved(tmp_path, MONDAY, chat("ann", "b", said("m1")), last))


def test_a_file_without_users_ignores_their_keys(tmp_path):
    plain = {"messages": [said("a"), said("b", role="assistant")]}
    plain["questions"] = [{"text": "?", "answer": "x", "evidence": "a"}]
    marked = plain | {
        "users": 2,
        "filler": "x",
        "messages": [said("a", categories=1), said("b", role="assistant", evidence="a")],
    }
    assert load(saved(tmp_path, marked)).digest == load(saved(tmp_path, plain)).digest


IDS = st.sampled_from(["a", "b", "f", "c0/a", "c1/b", "c0/f", "A"])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("xy"), st.booleans(), st.lists(IDS, max_size=3)), min_size=1, max_size=5))
def test_evidence_is_always_an_earlier_message_of_the_same_user(tmp_path_factory, rows):
    fact = {"id": "f", "text": "A fact.", "evidence": "b"}
    chats = [
        chat(user, f"c{n}", said("a", user), said("b", user, evidence=["a", *ids]), facts=[fact], filler=n and filler)
        for n, (user, filler, ids) in enumerate(rows)
    ]
    for filler in (True, False):
        try:
            dataset = load(saved(tmp_path_factory.mktemp("users"), *chats), filler=filler)
        except UserError as error:
            assert "several earlier conversations" in str(error)
            continue
        assert len(dataset.conversations) == sum(filler or not each["filler"] for each in chats)
        for own in histories(dataset.conversations):
            facts = [fact for each in own for fact in each.facts]
            for index, message in enumerate(message for each in own for message in each.messages):
                assert message.text == own[0].user and all(0 <= at < index for at in message.evidence)
                assert all(set(facts[at].evidence) <= set(message.evidence) for at in message.facts)


def session(name, turns, memories=(), day="2026-02-01 (Sunday)"):
    turns = [{"speaker": ("User", "Assistant")[n % 2], "is_query": False} | turn for n, turn in enumerate(turns)]
    return {
        "session_identifier": name,
        "current_time": day,
        "dialogue_turns": turns,
        "extracted_memory": list(memories),
    }


def write_realmem(folder):
    folder.mkdir(exist_ok=True)
    plan = {"days": ["Oslo"]}
    memories = [
        {"content": "Owns a kayak.", "source_turn": 1, "source_content_snapshot": "I have a  kayak."},
        {"content": plan, "source_turn": 1, "source_content_snapshot": "Go to Oslo."},
        {"content": "Oslo was advised.", "source_turn": -1, "source_content_snapshot": ""},
    ]
    query = {"content": "Plan it.", "is_query": True, "category_name": "Implicit Preference"}
    reply = {"content": "Paddle.", "memory_used": [{"content": "Owns a kayak."}, {"content": plan}]}
    sessions = [
        session("Enhanced:S1", [{"content": "What is tin?"}, {"content": "A metal."}]),
        session("Trip:S1", [{"content": "I have a kayak."}, {"content": "Go to Oslo."}], memories),
        session("Trip:S2", [query, reply, {"content": "Thanks."}, reply], memories[:1], day="2026-01-01 (Thursday)"),
    ]
    for name in ("Ann", "Bo"):
        (folder / f"{name}.json").write_text(json.dumps({"_metadata": {"person_name": name}, "dialogues": sessions}))
    return folder


def test_realmem_links_turns_to_facts_and_facts_to_their_snapshots(tmp_path):
    dataset = load(write_realmem(tmp_path), "tune")
    filler, first, second = dataset.conversations
    assert [each.filler for each in dataset.conversations] == [True, False, False] and filler.user == second.user
    assert [(fact.text, fact.evidence) for fact in first.facts] == [
        ("Owns a kayak.", (2,)),
        ('{"days": ["Oslo"]}', (3,)),
        ("Oslo was advised.", (3,)),
    ]
    query = Message("m0", "user", "Plan it.", "2026-01-01", False, (2, 3), (0, 1), category=IMPLICIT_PREFERENCE)
    assert (second.messages[0], second.scored_turns, second.facts) == (query, 1, ())
    assert dataset.flaws == {Flaw.DUPLICATE_FACT: 2, Flaw.UNKNOWN_SOURCE: 2}
    first, second = load(tmp_path, "tune", filler=False).conversations
    assert (second.user, second.messages[0].evidence) == (filler.user, (0, 1))


def found_among_facts(conversations, depth):
    """The mean share of a turn's facts that BM25 ranks among the best of the user's earlier conversations' facts."""
    shares = []
    for own in histories(conversations):
        index, count = Bm25(inflections=False), 0
        for talk in own:
            for turn in filter(lambda turn: turn.facts, talk.messages):
                shares.append(len(set(turn.facts) & set(index.best(turn.text, depth))) / len(turn.facts))
            for fact in talk.facts:
                index.add(count, fact.text)
                count += 1
    return sum(shares) / len(shares)


@pytest.mark.slow
def test_the_real_realmem(public):
    whole, tune, report = (load(public / "realmem", half) for half in (None, "tune", "report"))
    assert whole.summary.startswith("2,055 conversations of 10 users: 7,015 turns, 1,415 with evidence.")
    assert [len(histories(half.conversations)) for half in (tune, report)] == [5, 5]
    assert not {each.user for each in tune.conversations} & {each.user for each in report.conversations}
    turns = [(talk.filler, turn.category) for talk in whole.conversations for turn in talk.turns]
    assert sum(category == IMPLICIT_PREFERENCE for _, category in turns) == 160
    assert sum(filler for filler, _ in turns) / len(turns) == pytest.approx(0.43, abs=0.01)
    assert found_among_facts(whole.conversations, 10) == pytest.approx(0.39, abs=0.005)


@pytest.fixture(scope="module")
def generated():
    return returning_users().conversations


def test_the_same_numbers_give_the_same_user(generated):
    users = histories(generated)
    assert generate_user(0, 7) == users[7] != generate_user(1, 7)
    assert histories(returning_users("report", count=2).conversations) == users[1:4:2]
    assert returning_users(count=10).digest == "730ce9809a083ee1"


def test_generated_users_are_of_every_sort(generated):
    users = histories(generated)
    assert {len(talk.turns) for talk in generated} == set(range(3, 16))
    assert 20 < sum(len(own) == 1 for own in users) < 40
    replies = {message.text for talk in generated for message in talk.messages if message.is_reply}
    assert len(languages()) == 4 and all(set(language.help) <= replies for language in languages().values())
    assert not any("{" in each.text for talk in generated for each in talk.messages + talk.facts)


def test_generated_evidence_is_the_latest_word_of_an_earlier_conversation(generated):
    kinds = Counter()
    for own in histories(generated):
        messages, facts = [], []
        for talk in own:
            for turn, reply in zip(talk.messages[::2], talk.messages[1::2], strict=True):
                if turn.evidence:
                    source, fact = messages[turn.evidence[0]], facts[turn.facts[0]]
                    assert turn.answer in source.text and turn.answer not in turn.text and source.time < turn.time
                    before, _, after = fact.text.partition(turn.answer)
                    assert [each for each in facts if each.text.startswith(before) and each.text.endswith(after)][
                        -1
                    ] is fact
                    assert (turn.answer in reply.text) == (turn.category != IMPLICIT_PREFERENCE)
                    kinds.update([turn.category, *["assistant"] * source.is_reply])
            messages += talk.messages
            facts += talk.facts
    assert len(kinds) == 5 and min(kinds.values()) > 80


SIGNS = {
    "marks": lambda place, text: marks(text),
    "words": lambda place, text: words(text),
    "lengths": lambda place, text: lengths(text),
    "places": lambda place, text: range(place + 1),
}


def best_single_sign(conversations, signs):
    """The balanced accuracy of the best rule "needs memory if it has (or lacks) this sign". Chance is 0.5."""
    turns = [(bool(turn.evidence), place, turn.text) for talk in conversations for place, turn in enumerate(talk.turns)]
    totals, shares = Counter(needs for needs, _, _ in turns), Counter()
    for needs, place, text in turns:
        for sign in signs(place, text):
            shares[sign] += (1 if needs else -1) / totals[needs]
    return max((0.5 + abs(share) / 2, sign) for sign, share in shares.items())


@pytest.mark.parametrize("signs", SIGNS)
def test_no_single_sign_tells_which_generated_turns_need_memory(generated, signs):
    assert best_single_sign(generated, SIGNS[signs])[0] < 0.62


def found_among_messages(conversations, depth):
    found = []
    for own in histories(conversations):
        index = Bm25(inflections=False)
        for number, message in enumerate(message for talk in own for message in talk.messages):
            found += [at in index.best(message.text, depth) for at in message.evidence]
            index.add(number, message.text)
    return sum(found) / len(found)


def test_word_search_finds_generated_evidence_often_but_not_always(generated):
    assert 0.3 < found_among_messages(generated, 10) < 0.9
