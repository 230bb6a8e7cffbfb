import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword import Feature, bandits
from bearsword.bandits.features import MEMORY_FEATURES, USUAL_FEATURES
from bearsword.bandits.informed import MAX_WORDS
from bearsword.bandits.kind import MAX_CONTEXT
from bearsword.scheduling.observer import OWN_FEATURES, Observer, feature_names
from bearsword.scheduling.prices import Prices
from bearsword.scheduling.text_features import WORD_BUCKETS, code_of, text_features, word_codes, words_of
from bearsword.support.errors import UserError

NAMES = feature_names(["known"])


def test_the_mazes_features_are_the_usual_ones_and_any_tasks_fit_a_learner():
    assert tuple(feature.name.lower() for feature in Feature) == USUAL_FEATURES
    assert len(NAMES) <= MAX_CONTEXT


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("default", {}), ("discovery", {}), ("memcon", {}), ("rule", {"revisit": 2}), ("ucb1", {"arm_set": "rules"})],
)
def test_features_are_found_by_name_in_any_order(kind, settings):
    usual, turned = (bandits.make(kind, features=names, **settings) for names in (USUAL_FEATURES, USUAL_FEATURES[::-1]))
    rows = np.random.default_rng(0).integers(2, size=(300, len(USUAL_FEATURES)))
    rows[:, Feature.CONTEXT_SIZE], played = 1, set()
    for row in rows:
        played.add(arm := usual.select(row))
        assert turned.select(row[::-1]) == arm
        usual.update(arm, row[-1]), turned.update(arm, row[-1])
    assert len(played) > 1


def test_fourteen_other_numbers_are_not_taken_for_the_mazes():
    default, thompson = (bandits.make(kind, features=[f"f{n}" for n in range(14)]) for kind in ("default", "thompson"))
    for turn in range(50):
        arm = default.select(np.ones(14))
        assert arm == thompson.select()
        default.update(arm, turn % 3), thompson.update(arm, turn % 3)


def test_a_rule_never_silently_does_nothing():
    for keys in ({"kind": "rule"}, {"kind": "ucb1", "arm_set": "rules"}):
        with pytest.raises(UserError, match="needs the feature 'read_held'"):
            bandits.make(features=["age"], **keys)
        with pytest.raises(ValueError, match="14 features, but got 0"):
            bandits.make(**keys).select()


def test_a_users_learner_is_told_the_names():
    global Told

    class Told:
        def __init__(self, arms, seed, feature_names):
            self.names = feature_names

        select = update = lambda self, *_: 0

    assert bandits.make(f"{__name__}:Told", features=["a", "b"]).names == ("a", "b")


@given(st.integers(1, 6), st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), max_size=30))
def test_unsaved_reaches_one_just_as_an_unsaved_turn_would_leave_the_context(context, turns):
    observer, seen = Observer(context, Prices().prices(), ()), np.zeros(len(NAMES), np.float32)
    observer.begin(seen)
    unsaved = 1
    for reads, writes in turns:
        assert seen[MEMORY_FEATURES.index("unsaved")] == pytest.approx(min(unsaved, context) / context)
        assert seen[MEMORY_FEATURES.index("read_held")] == 0
        observer.count(reads, writes, True, writes, seen)
        unsaved = 1 if writes else unsaved + 1


def test_own_features_keep_their_places_and_default_to_zero():
    observer, seen = Observer(4, Prices().prices(), ["known"]), np.zeros(len(NAMES), np.float32)
    observer.show("", {"b": 2, "known": 7}, seen)
    observer.show("", {"a": 1, "b": 3}, seen)
    assert seen[NAMES.index("known") :][:3].tolist() == [0, 3, 1]
    with pytest.raises(UserError, match="limit"):
        observer.show("", dict.fromkeys(map(str, range(OWN_FEATURES)), 1), seen)


@given(st.text())
def test_any_text_gives_numbers_from_zero_to_one(text):
    assert 0 <= text_features(text).min() <= text_features(text).max() <= 1


def test_case_and_width_do_not_matter_and_japanese_has_words():
    assert text_features("WHERE is it?").tolist() == text_features("where is ｉｔ？ ").tolist()
    assert text_features("熊はどこ？")[:2].tolist() == [4 / 32, 1]
    assert text_features("x " * 10**6 + "why?")[1] == 1


@given(st.text() | st.lists(st.text("aBc_1?é,熊", min_size=1, max_size=5), min_size=40, max_size=200).map(" ".join))
def test_the_kernel_finds_each_words_code_and_bucket(text):
    codes = list(map(code_of, words_of(text)))
    kept = set(codes if len(set(codes)) <= MAX_WORDS else codes[: MAX_WORDS // 2] + codes[-MAX_WORDS // 2 :])
    assert word_codes(text).tolist() == codes[:1] + sorted(kept - set(codes[:1]))
    assert set(np.flatnonzero(text_features(text)[2:])) == {code % WORD_BUCKETS for code in codes}
    assert text_features(text)[0] == min(len(codes), 32) / 32
