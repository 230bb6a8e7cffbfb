"""The rivals' settings in configs/returning.yaml, chosen on the `tune` halves.

For each scenario, family of rivals and level of recall, the choice is the setting of configs/returning-tuning.yaml
that reaches it with the fewest tokens. Keywords are chosen one at a time. Each is the one whose turns, of those that
no earlier word has, gain the most evidence for their tokens.
"""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bearsword import run_sweep
from bearsword.scheduling.play import RESET
from bearsword.tasks.conversation.suite import SUITE
from bearsword.tasks.registry import make_scenario

SEED, TURNS, TOP_TEN = 5000, 10_000, 9
FEWEST_TURNS = 40
"""A rarer word may only be lucky."""
KEYWORD_RECALLS = (0.5, 0.75, 0.95)
RECALLS = (0.7, 0.9, 1.0, 1.2)
"""As shares of `each-turn`'s."""


def played(name: str, arm: int) -> list[tuple[str, float, float]]:
    """Each turn's text, evidence and tokens."""
    scenario = make_scenario(name, half="tune")
    play, observation, rows = scenario.play(turns=TURNS), np.empty(len(scenario.features), np.float32), []
    play.start(SEED)
    play.advance(RESET, observation)
    for _ in range(scenario.run_length(TURNS)):
        text, (_, ended, *_, info) = play.text, play.advance(arm, observation)
        rows.append((text, play.info(info)["evidence"], play.info(info)["memory_tokens"]))
        if ended:
            play.advance(RESET, observation)
    return rows


def best_words(name: str) -> Iterator[tuple[float, list[str]]]:
    """For each of `KEYWORD_RECALLS` within reach, a short list that gains that share of what `top-k` does."""
    texts, evidence, tokens = map(np.array, zip(*played(name, TOP_TEN), strict=True))
    gains, turns_with = evidence - [row[1] for row in played(name, 0)], defaultdict(set)
    for turn, text in enumerate(texts):
        for word in re.findall(r"[^\W\d]+", text.casefold()):
            turns_with[word].add(turn)
    words, covered = [], set()
    for recall in KEYWORD_RECALLS:
        while gains[list(covered)].sum() < recall * gains.sum():
            left = {word: list(turns - covered) for word, turns in sorted(turns_with.items())}
            if not (left := {word: turns for word, turns in left.items() if len(turns) >= FEWEST_TURNS}):
                return
            words.append(max(left, key=lambda word: gains[left[word]].sum() / (tokens[left[word]].sum() + 1)))
            covered |= turns_with[words[-1]]
        yield recall, list(words)


def best_settings() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        runs = run_sweep("configs/returning-tuning.yaml", folder).runs
    bases, families = {row["scenario"]: row for row in runs if row["bandit"] == "each-turn"}, defaultdict(list)
    for row in (row for row in runs if row["bandit"] != "each-turn"):
        base, kind = bases[row["scenario"]], row["bandit"].partition("(")[0]
        shares = row["memory_tokens"] / base["memory_tokens"], row["evidence"] / base["evidence"]
        families[row["scenario"], kind, "recency=0," in row["bandit"]].append((*shares, row["bandit"]))
    for (scenario, *_), points in families.items():
        for level in RECALLS:
            if reaching := [point for point in points if point[1] >= level]:
                tokens, recall, bandit = min(reaching)
                yield f"{scenario}, {level:g}: {bandit} has {recall:.2f} of the recall for {tokens:.2f} of the tokens"


def measure() -> Iterator[str]:
    if not Path(SUITE["realmem"]["data"]).exists():
        yield "It needs `bearsword data realmem`."
        return
    yield from best_settings()
    for name in ("returning", "realmem"):
        for recall, words in best_words(name):
            yield f"{name}, {recall:g}: {', '.join(words)}"
