"""LoCoMo and PrefEval: on small files of our own in their formats, and on the real ones where they are at hand."""

import json
import re
from collections import Counter

import pytest

from bearsword.support.errors import UserError
from bearsword.tasks.conversation.data import Fact, Flaw, Message, Question, load

SAMPLE = {
    "sample_id": "s1",
    "conversation": {
        "speaker_a": "Ann",
        "session_10": [{"speaker": "Bo", "dia_id": "D10:1", "text": "Look!", "blip_caption": "a photo of a kite"}],
        "session_10_date_time": "9 June",
        "session_2": [{"speaker": "Ann", "dia_id": "D2:1", "text": "I ran 12 miles."}],
        "session_2_date_time": "1 June",
        "session_11_date_time": "12 June",
    },
    "observation": {"session_2_observation": {"Ann": [["Ann runs.", "D2:1"]]}},
    "qa": [
        {"question": "How far?", "answer": 12, "evidence": ["D:2:01"], "category": 4},
        {"question": "Did Bo run?", "answer": "No", "evidence": ["D2:1"], "category": 5},
    ],
}


def test_locomo_keeps_captions_dates_and_the_order_of_sessions(tmp_path):
    path = tmp_path / "any.name"
    path.write_text(json.dumps([SAMPLE], indent=1))
    dataset = load(path)
    (conversation,) = dataset.conversations
    assert conversation.messages == (
        Message("D2:1", "Ann", "I ran 12 miles.", "1 June"),
        Message("D10:1", "Bo", "Look! [shares a photo of a kite]", "9 June"),
    )
    assert conversation.facts == (Fact("Ann runs.", (0,), "1 June"),)
    assert conversation.questions == (Question("How far?", "12", (0,)),)
    assert dataset.flaws == {Flaw.UNANSWERABLE: 1, Flaw.MISSPELT_ID: 1}
    path.write_text(json.dumps([SAMPLE | {"qa": [{}]}], indent=1))
    with pytest.raises(UserError, match=r"line 2, qa\[0\]: the key 'question' is missing"):
        load(path)


def write_prefeval(folder, step=1):
    folder.mkdir(parents=True)
    for topic in "abcdef":
        items = [
            {"preference": f"like {topic}{n}", "question": f"ask {topic}{n}", "classification_task_options": [*"wxyz"]}
            for n in range(10)
        ]
        (folder / f"{topic}.json").write_text(json.dumps(items[::step]))
    (folder / "f copy.json").write_text(json.dumps(items[:3]))
    return folder


def test_prefeval_asks_each_item_once_among_questions_on_other_topics(tmp_path):
    dataset = load(write_prefeval(tmp_path / "one"))
    assert dataset.flaws == {Flaw.DUPLICATE_QUESTION: 3}
    questions = [each for conversation in dataset.conversations for each in conversation.questions]
    assert len(questions) == len({each.text for each in questions}) == 60
    assert {each.choices.index("w") for each in questions if each.answer == "w"} == {0, 1, 2, 3}
    for conversation in dataset.conversations:
        texts = [message.text for message in conversation.messages]
        topics = [each.text[4] for each in conversation.questions]
        fillers = {text[4] for text in texts if text.startswith("ask")}
        assert fillers and not fillers & set(topics) and len(set(topics)) == len(topics)
        for each in conversation.questions:
            assert texts[each.evidence[0]] == each.text.replace("ask", "like")
            assert each.evidence[0] <= each.after < len(texts)
    write_prefeval(tmp_path / "two" / "mcq_options", step=-1)
    assert load(tmp_path / "two").digest == dataset.digest


def test_the_real_locomo(public):
    whole, tune, report = (load(public / "locomo" / "locomo10.json", half) for half in (None, "tune", "report"))
    assert whole.summary == (
        "10 conversations with 5,882 messages and 1,525 questions. Left out: 446 questions with no true answer, "
        "4 questions with no valid evidence, 11 duplicate questions, 3 evidence ids naming no message. "
        "Repaired: 11 misspelt ids."
    )
    assert sum(len(each.facts) for each in whole.conversations) == 2541
    assert all(each.time for talk in whole.conversations for each in talk.messages + talk.facts)
    # Published results rest on these halves.
    assert (tune.digest, report.digest) == ("b77a4e336b199f5d", "9859e58f0bc118b3")


@pytest.mark.slow
def test_the_real_prefeval(public):
    halves = [load(public / "prefeval", half) for half in ("tune", "report")]
    questions = [[each for talk in half.conversations for each in talk.questions] for half in halves]
    assert sorted(map(len, questions)) == [498, 499]
    assert halves[0].flaws == {Flaw.DUPLICATE_QUESTION: 55}
    places = Counter(each.choices.index(each.answer) for each in questions[0] + questions[1])
    assert all(200 < places[place] < 300 for place in range(4))
    tune, report = (
        {
            frozenset(re.findall(r"\w+", each.text.lower()))
            for talk in half.conversations
            for each in talk.messages + talk.questions
        }
        for half in halves
    )
    assert not any((common := len(a & b)) >= 0.6 * (len(a) + len(b) - common) for a in tune for b in report)
    assert [half.digest for half in halves] == ["27fbf0c5b588ef71", "29a3691913c8985d"]
