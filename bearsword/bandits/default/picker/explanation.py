"""What replies have taught the picker, in words."""

import math
from typing import Any

from bearsword.bandits.default.picker import signal, use_model
from bearsword.bandits.default.picker.signal import BEST_USE, DECOY_USE, LIKELY, SHOWN, TURNS, UNLIKELY, USED

_LEAST_EFFECT = 0.15
_LEANINGS = {
    use_model.SCORE: ("have a low score", "have a high score"),
    use_model.AGE: ("are new", "are old"),
    use_model.POSITION: ("come early in a conversation", "come late in a conversation"),
}


def in_words(learner: Any) -> list[str]:
    """Sentences. `learner` has the state's fields as attributes."""
    if not learner.replies:
        return ["No reply has been passed on, so it cannot learn which notes are used."] * int(learner.has_replies)
    replies = f"{learner.replies:,.0f} {'reply' if learner.replies == 1 else 'replies'}"
    if learner.saves:
        return [
            f"From {replies}, it has learned which notes are used, and it picks among 30 candidates.",
            *_picks(learner),
        ]
    return [f"After {replies} it picks no notes of its own, as {_why_not(learner)}."]


def _picks(learner: Any) -> list[str]:
    weights = learner.use_weights
    liked = [words[int(weights[at] > 0)] for at, words in _LEANINGS.items() if abs(weights[at]) > _LEAST_EFFECT]
    aim = f"It aims at {learner.recall:.0%} of each-turn's use of memory"
    if learner.worth_count and learner.token_cost and not learner.holds_recall:
        aim += ", and leaves that as far as rewards and prices demand"
    leanings = f"For their length, it prefers notes that {' and '.join(liked)}."
    return [f"{aim}."] * int(learner.has_replies) + [leanings] * bool(liked)


def _why_not(learner: Any) -> str:
    counts, sums = learner.use_counts, learner.decoy_sums
    if not counts[:, USED].sum():
        return "no reply has repeated any note's words"
    if signal.contrast(learner) <= 1.0:
        likely, unlikely = (counts[half, USED] / max(counts[half, SHOWN], 1) for half in (LIKELY, UNLIKELY))
        return (
            f"replies do not clearly show which notes matter: they repeat {likely:.0%} of those that it thought likely "
            f"and {unlikely:.0%} of the rest, and it takes {learner.hyper.least_contrast:g} times as many"
        )
    if signal.relevance(learner) <= 1.0:
        return "replies do not clearly repeat good matches more than poor ones, so they may be stock phrases"
    if math.isclose(sums[TURNS], 0):
        return "it has yet to show the decoys that must confirm what replies suggest"
    best, decoys = sums[BEST_USE] / sums[TURNS], sums[DECOY_USE] / sums[TURNS]
    return f"replies repeat {best:.0%} of the best matches, which is not clearly more than {decoys:.0%} of the decoys"
