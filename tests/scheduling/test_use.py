import random
import re
from itertools import pairwise

import pytest

from bearsword.bandits.candidates import Use
from bearsword.scheduling.use import MAX_CHARACTERS, pairs_of, uses


@pytest.mark.parametrize(
    ("note", "reply", "other"),
    [
        ("I am allergic to walnuts.", "As you're ALLERGIC to walnut, skip it", "I collect vintage stamps"),
        ("My locker is number 41", "Try number 41.", "My desk is number 14"),
        ("Ich wohne jetzt in Köln", "Da du jetzt in Ko\u0308ln bist", "Meine Katze heißt Minka"),
        ("Моя сестра живёт в Казани", "Ваша сестра живёт далеко", "Люблю зелёный чай"),
        ("妹は京都大学で働いています", "京都大学の近くはどうですか", "毎朝緑茶を飲んでいます"),
        ("我对花生过敏", "既然你对花生过敏，就别点了", "我住在上海浦东"),
        ("제 동생은 부산에 삽니다", "동생은 부산에 계시죠", "저는 녹차를 좋아합니다"),
        ("मेरी बहन दिल्ली में रहती है", "वह दिल्ली में रहती है", "मुझे हरी चाय बहुत पसंद लगती"),
    ],
)
def test_a_reply_uses_the_note_that_it_repeats_unless_the_conversation_said_it(note, reply, other):
    assert uses(reply, [note, other]) == [Use.USED, Use.UNUSED]
    assert uses(reply, [note, other], ["Hello", reply])[0] != Use.USED


def test_small_words_and_reasoning_do_not_count():
    assert uses("It is in the box", ["It is in the car, under some papers", "It is in the car"]) == [
        Use.UNUSED,
        Use.UNKNOWN,
    ]
    assert uses("<think>They keep bees.</think>Buy socks.", ["They keep bees"]) == [Use.UNUSED]


def test_no_pair_spans_two_texts_and_any_text_is_taken():
    assert len(pairs_of("alpha", "gamma")) == 0 and uses("", []) == []
    assert len(pairs_of("half \ud83d emoji 😀 here")) == 2
    assert len(pairs_of("word " * MAX_CHARACTERS)) == MAX_CHARACTERS // 5 - 1


def test_it_agrees_with_the_rule_in_plain_python():
    def pairs(text):
        return set(pairwise(word[:6] for word in re.findall(r"\w+", text.lower()) if len(word) > 3 or word.isdigit()))

    chance, words = random.Random(0), ["a", "the", "Bear", "bears,", "sword.", "swordfish", "swordfight", "7", "maze"]
    for _ in range(500):
        reply, note, said = (" ".join(chance.choices(words, k=chance.randrange(9))) for _ in range(3))
        fresh = pairs(note) - pairs(said)
        assert uses(reply, [note], [said]) == [
            Use.USED if fresh & pairs(reply) else Use.UNUSED if fresh else Use.UNKNOWN
        ]
