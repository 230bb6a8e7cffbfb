"""What a learner has learned, in words."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeGuard

from bearsword import bandits
from bearsword.bandits.informed import Vocabulary
from bearsword.bandits.learner import Learner
from bearsword.scheduling.observer import SPARE_FEATURES
from bearsword.scheduling.text_features import code_of, words_of
from bearsword.support.errors import UserError


def explain(learner: bandits.Bandit | str | Path, texts: Iterable[str] = ()) -> str:
    """When a `default` learner reads and writes, and what decides that. `learner` may be its saved file.

    It keeps only the hashes of words. Give some `texts` like those that it saw, and it names the words among them.
    Of your own features, it names those that were declared beforehand.
    """
    found = bandits.load(learner) if isinstance(learner, str | Path) else learner
    if not can_explain(found):
        raise UserError("Only `default` can say what it has learned, and only on a task with memory.")
    return explanation_of(found, vocabulary_of([texts] if isinstance(texts, str) else texts))


def can_explain(learner: object) -> TypeGuard[Learner]:
    return isinstance(learner, Learner) and learner.is_informed and learner.name == "default"


def explanation_of(learner: Learner, vocabulary: Vocabulary) -> str:
    from bearsword.bandits.default.explanation import in_words  # Late, as other learners' runs do without it.

    # Most spare places are empty, and the hash of an empty one may be that of a feature in use.
    known = {name: name for name in learner.features if name not in SPARE_FEATURES}
    return " ".join(in_words(learner, vocabulary._replace(features=tuple((known | dict(vocabulary.features)).items()))))


def vocabulary_of(texts: Iterable[str]) -> Vocabulary:
    split = [words_of(text) for text in texts]
    return Vocabulary(
        _by_code(word for words in split for word in words), _by_code(words[0] for words in split if words)
    )


def _by_code(words: Iterable[str]) -> Mapping[int, str]:
    """Where words share a code, the commonest stands for it."""
    found: dict[int, str] = {}
    for word, _ in Counter(words).most_common():
        found.setdefault(code_of(word), word)
    return found
