import math
import re
from collections import Counter

import pytest

from bearsword.tasks.conversation.data import TURNS, generate, load
from bearsword.tasks.conversation.data.wording import wordings


@pytest.fixture(scope="module")
def conversations():
    return load(None, count=100).conversations


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def test_the_same_numbers_give_the_same_conversation(conversations):
    assert generate(0, 7) == conversations[7]
    assert len({generate(*numbers).messages for numbers in [(1, 11), (11, 1), (1, 12), (2, 11)]}) == 4
    assert load(None, count=10).digest == "9145eb538ce0b784"


def test_the_halves_share_no_conversation(conversations):
    assert load(None, "tune", count=3).conversations == conversations[0:6:2]
    assert load(None, "report", count=3).conversations == conversations[1:6:2]


def test_every_sentence_is_filled_in(conversations):
    for _, wording in wordings():
        for topic in wording.topics:
            assert all("{x}" in each for each in (*topic.tell, *topic.change, topic.other, topic.fact))
            assert all("{who}" in each for each in (topic.other, topic.ask_other, topic.fact))
    for talk in conversations:
        assert len(talk.messages) + len(talk.questions) == TURNS
        assert len(set(talk.questions)) == len(talk.questions) > 15
        assert not any("{" in each.text for each in talk.messages + talk.questions + talk.facts)


def test_the_evidence_is_what_holds_when_the_question_is_asked(conversations):
    kinds = Counter()
    for talk in conversations:
        facts = {fact.evidence[0]: fact.text for fact in talk.facts}
        for question in talk.questions:
            assert max(question.evidence) <= question.after < len(talk.messages)
            values = question.answer.split(", ")
            assert len(values) == len(question.evidence)
            for index in question.evidence:
                (value,) = [value for value in values if value in facts[index]]
                assert value in talk.messages[index].text and not words(value) <= words(question.text)
                before, _, after = facts[index].rpartition(value)
                rivals = [at for at, text in facts.items() if text.startswith(before) and text.endswith(after)]
                assert max(at for at in rivals if at <= question.after) == index
                kinds.update(all=1, changed=rivals[0] < index, changes_later=rivals[-1] > index)
                kinds.update(pair=len(values) == 2, other=facts[index].startswith("The user's"))
    assert all(count > 0.1 * kinds["all"] for count in kinds.values())


def marks(text):
    return {
        f"{place} {mark}" for place, part in [("has", text), ("ends", text[-1])] for mark in re.findall(r"\W", part)
    }


def lengths(text):
    return range(0, len(text), 4)


def best_single_sign(conversations, signs):
    """The balanced accuracy of the best rule "needs memory if it has (or lacks) this sign". Chance is 0.5."""
    shares = Counter()
    for kind, direction in (("questions", 1), ("messages", -1)):
        texts = [each.text for talk in conversations for each in getattr(talk, kind)]
        for sign, count in Counter(sign for text in texts for sign in signs(text)).items():
            shares[sign] += direction * count / len(texts)
    return max((0.5 + abs(share) / 2, sign) for sign, share in shares.items())


@pytest.mark.parametrize("signs", [marks, words, lengths])
def test_no_single_sign_tells_which_turns_need_memory(conversations, signs):
    assert best_single_sign(conversations, signs)[0] < 0.7


def found_by_words(conversations, depth):
    """The share of evidence among the earlier messages that have most rare words in common with its question."""
    found = []
    for talk in conversations:
        said = [words(message.text) for message in talk.messages]
        holders = Counter(word for each in said for word in each)
        for question in talk.questions:
            asked = words(question.text)
            scores = [
                sum(math.log(len(said) / holders[w]) for w in asked & each) for each in said[: question.after + 1]
            ]
            best = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:depth]
            found += [index in best for index in question.evidence]
    return sum(found) / len(found)


def test_word_search_finds_the_evidence_often_but_not_always(conversations):
    assert 0.4 < found_by_words(conversations[:20], 5) < 0.85
