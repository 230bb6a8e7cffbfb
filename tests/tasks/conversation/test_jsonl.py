import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.support.errors import UserError
from bearsword.tasks.conversation.data import Conversation, Fact, Flaw, Message, Question, load, loading, written

MESSAGES = [
    {"id": "m1", "speaker": "user", "text": "I moved to Köln.\u2028At last.", "time": "3 May"},
    {"id": "m2", "speaker": "user", "text": "Nice day?"},
    {"id": "m3", "speaker": "user", "text": "My cat is Tux."},
]
QUESTION = {"text": "Where do I live?", "answer": "Köln", "evidence": ["m1"]}
FIRST = {"id": "c1", "messages": MESSAGES, "facts": [{"text": "In Köln", "evidence": ["m1"]}], "questions": [QUESTION]}
SECOND = {"id": "c2", "messages": MESSAGES[:2], "questions": [QUESTION | {"after": "m2", "choices": ["Bonn", "Köln"]}]}
A, B = (json.dumps(each, ensure_ascii=False) for each in (FIRST, SECOND))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "chats.jsonl"

    def read(content, half=None):
        content = "\n".join(map(json.dumps, content)) if isinstance(content, list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, half)

    return read


def test_a_clean_file_gives_indices(read):
    dataset = read(f"{A}\n{B}\n")
    messages = tuple(Message(**each) for each in MESSAGES)
    assert dataset.conversations == (
        Conversation("c1", messages, (Fact("In Köln", (0,), "3 May"),), (Question("Where do I live?", "Köln", (0,)),)),
        Conversation("c2", messages[:2], (), (Question("Where do I live?", "Köln", (0,), 1, ("Bonn", "Köln")),)),
    )
    assert dataset.summary == "2 conversations with 5 messages and 2 questions."


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{A}\r\n\ufeff{B}\r\n",
        f"\n  {A} \n\n\t\n{B}",
        f"# exported\r{A}\r// more\r{B}\r",
        f"{A},\n{B},\n",
        A + B,
        f"```json\n{A}\n{B}\n```\n",
        f"{A}\n{B}".encode("utf-16"),
        json.dumps([FIRST, SECOND], indent=2),
        json.dumps(FIRST, indent=2, sort_keys=True) + json.dumps(SECOND, indent=2),
        (A + B).replace('"speaker"', '"Role"').replace('"text": "Nice', '"content": "  Nice'),
        (A + B).replace('["m1"]', '"m1"').replace('"id": "c2"', '"facts": null, "score": NaN, "tag": 1, "id": "c2"'),
    ],
    ids=range(11),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    dataset = read(content)
    assert (dataset.digest, dataset.flaws) == (read([FIRST, SECOND]).digest, {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (B[:-30], "not valid JSON"),
        ('{"messages": [', "not valid JSON"),
        ("{'id': 'c2'}", "double quotes"),
        (B[:-1] + ",}", "trailing comma"),
        ("17", "expected a JSON object"),
        ('{"id": "c2"}', "'messages' is missing"),
        ('{"messages": [{"text": {}}]}', "messages[0].text"),
        ('{"messages": [], "messages": [{"text": "a"}]}', "given twice"),
        (B.replace('"questions"', '"question"'), "Did you mean 'questions'?"),
        (B.replace('"choices"', '"choice"'), "Did you mean 'choices'?"),
        (B.replace('"c2"', '"c1"'), "another conversation has the id 'c1'"),
        (B.replace('"id": "m2"', '"id": "m1"'), "two different messages"),
        (B.replace("Nice", "x" * written.MAX_TEXT), "limit of 100,000 characters"),
        ('{"a": ' + "[" * 200_000, "nested too deeply"),
    ],
    ids=range(14),
)
def test_a_broken_file_names_its_line(read, line, cause):
    with pytest.raises(UserError, match=rf"chats\.jsonl, line 3\b.*{re.escape(cause)}"):
        read(f"{A}\n\n{line}\n{A}\n")


def test_files_that_cannot_be_used_say_why(read, tmp_path, monkeypatch):
    for content, cause in [
        (f"{A}\n".encode() + '{"id": "é"}'.encode("cp1252"), "line 2: not UTF-8"),
        (f"[{A},\n{B}\n", "line 2: the list has no ]"),
        ("", "no question to score"),
        ([FIRST | {"questions": [QUESTION | {"evidence": []}]}], "no question to score.*1 question with no valid"),
    ]:
        with pytest.raises(UserError, match=cause):
            read(content)
    for path, cause in [(tmp_path / "absent", "No such file"), (tmp_path, "is a folder")]:
        with pytest.raises(UserError, match=cause):
            load(path)
    with pytest.raises(UserError, match="report half: 0 conversations"):
        read(A, "report")
    with pytest.raises(UserError, match="Did you mean 'tune'"):
        read(A, "tuning")
    monkeypatch.setattr(written, "MAX_ITEMS", 1)
    with pytest.raises(UserError, match="line 1, messages: more than the limit of 1"):
        read(B + "  ")
    monkeypatch.setattr(loading, "MAX_BYTES", 10)
    with pytest.raises(UserError, match="limit of 10 bytes"):
        read(A)


@pytest.mark.parametrize(
    ("change", "flaws", "kept"),
    [
        ({"answer": None}, [Flaw.UNANSWERABLE], None),
        ({"text": " "}, [Flaw.EMPTY_TEXT], None),
        ({"evidence": ["m9"]}, [Flaw.BAD_EVIDENCE_ID, Flaw.NO_EVIDENCE], None),
        ({"choices": ["Rex", "Tom"]}, [Flaw.BAD_CHOICES], None),
        ({"choices": ["Tux", "tux"]}, [Flaw.BAD_CHOICES], None),
        (QUESTION | {"text": "where do  I live?"}, [Flaw.DUPLICATE_QUESTION], None),
        ({"evidence": ["m9", "m3", "m3"]}, [Flaw.BAD_EVIDENCE_ID], ("Tux", (2,))),
        ({"evidence": ["M03; m1"]}, [Flaw.MISSPELT_ID], ("Tux", (0, 2))),
        ({"after": "m1"}, [Flaw.BAD_AFTER], ("Tux", (2,), 2)),
        ({"after": "m9"}, [Flaw.BAD_AFTER], ("Tux", (2,), 2)),
        ({"choices": ["Rex", "TUX"]}, [], ("TUX", (2,), None, ("Rex", "TUX"))),
        ({"answer": 0}, [], ("0", (2,))),
        ({"answer": False}, [], ("no", (2,))),
        ({"answer": ["Tux", 2.5]}, [], ("Tux, 2.5", (2,))),
        ({"answer": "Tux \ud83d"}, [], ("Tux \ufffd", (2,))),
    ],
)
def test_a_flawed_question_is_counted(read, change, flaws, kept):
    question = {"text": "Cat?", "answer": "Tux", "evidence": ["m3"]} | change
    dataset = read([FIRST | {"questions": [QUESTION, question]}])
    assert dataset.flaws == dict.fromkeys(flaws, 1)
    assert dataset.conversations[0].questions[1:] == ((Question("Cat?", *kept),) if kept else ())


def test_what_is_left_out_does_not_shift_the_evidence(read):
    messages = [{"id": 0, "content": None}, {"id": 1, "text": "a"}, {"id": 1, "text": "a"}, {"id": 2, "text": "b"}]
    facts = [{"text": "f", "evidence": 2}] * 2 + [{"text": "g", "evidence": 0}]
    one = {"messages": messages, "facts": facts, "questions": [QUESTION | {"evidence": 2}]}
    again = {"messages": [{"id": "x", "text": "a"}, {"text": "b"}], "questions": [QUESTION | {"evidence": "x"}]}
    dataset = read([one, {"messages": []}, again])
    (conversation,) = dataset.conversations
    assert [each.evidence for each in conversation.questions + conversation.facts] == [(1,), (0,), (1,)]
    assert dataset.summary == (
        "1 conversation with 2 messages and 2 questions. Left out: 1 evidence id naming no message, 1 fact with no "
        "valid evidence, 1 duplicate fact, 1 duplicate message, 1 empty text, 1 conversation with no messages. "
        "Merged: 1 duplicate conversation."
    )


def test_the_cache_goes_by_content(read):
    first = read(A)
    assert read(A) is first
    assert read(A.replace("Tux", "Rex")).digest != first.digest


NAMES = st.sampled_from(["m1", "m2", "m3", "M2", "m7", "m1, m3", "", None, 3])
WORDS = st.sampled_from(["a", "A ", "b", "", None, 1])
QUESTIONS = st.fixed_dictionaries(
    {"text": st.sampled_from(["p", "q"]), "answer": WORDS, "evidence": st.lists(NAMES, max_size=3), "after": NAMES},
    optional={"choices": st.lists(WORDS, max_size=3)},
)


@settings(max_examples=50)
@given(st.lists(QUESTIONS, max_size=6))
def test_each_question_is_sound_or_counted(read, questions):
    dataset = read([FIRST | {"questions": [QUESTION, *questions]}])
    kept = dataset.conversations[0].questions
    reasons = (Flaw.UNANSWERABLE, Flaw.NO_EVIDENCE, Flaw.BAD_CHOICES, Flaw.DUPLICATE_QUESTION)
    assert len(kept) + sum(dataset.flaws[reason] for reason in reasons) == 1 + len(questions)
    for each in kept:
        assert each.evidence and set(each.evidence) <= {0, 1, 2}
        assert each.after is None or max(each.evidence) <= each.after <= 2
        assert each.answer and (not each.choices or each.answer in each.choices)


@settings(max_examples=30)
@given(st.lists(st.integers(1, 5), min_size=2, max_size=9), st.randoms())
def test_the_halves_are_even_and_ignore_the_order_of_the_file(read, sizes, random):
    rows = [
        {"messages": [{"id": "m1", "text": str(n)}], "questions": [QUESTION | {"text": str(k)} for k in range(size)]}
        for n, size in enumerate(sizes)
    ]

    def halves():
        return [{int(c.messages[0].text) for c in read(rows, half).conversations} for half in ("tune", "report")]

    tune, report = halves()
    assert sorted([*tune, *report]) == list(range(len(sizes)))
    assert abs(len(tune) - len(report)) <= 1
    assert abs(sum(sizes[n] for n in tune) - sum(sizes[n] for n in report)) <= max(sizes)
    random.shuffle(rows)
    assert halves() == [tune, report]
