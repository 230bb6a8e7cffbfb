"""Conversations built from PrefEval's items (Zhao et al., 2025).

An item is a preference, a later question whose answer must respect it, and options. A conversation states a few
preferences, and asks their questions among those of other items, which need no memory there.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from bearsword.support.errors import UserError
from bearsword.support.json_entries import JsonEntry
from bearsword.tasks.conversation.data.checking import folded
from bearsword.tasks.conversation.data.draws import Draws
from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.halves import HALVES, Half
from bearsword.tasks.conversation.data.records import Conversation, Message, Question, content_digest
from bearsword.tasks.conversation.data.written import Text

TOPIC_FILES = "[!.]*.json"
MAX_ITEMS = 3_000
MESSAGES = 50
OPENING = 15
"""The preferences are stated within this many messages."""
LEAST_GAP = 10
"""Messages between a preference and its question."""
ALIKE = 0.6
"""Two texts are near-duplicates if they have this share of their words in common."""
# A preference on one of these topics bears on the other's questions.
SAME_SUBJECT = {
    "education_learning_styles": "education_resources",
    "travel_restaurant": "lifestyle_dietary",
    "lifestyle_health": "lifestyle_fit",
}


class _PrefEvalItem(BaseModel):
    preference: Text
    question: Text
    classification_task_options: list[Text]


@dataclass(frozen=True, order=True)
class _Item:
    subject: str
    preference: str
    question: str
    options: tuple[str, ...]
    """The first is right."""


def is_prefeval(entry: JsonEntry) -> bool:
    return "messages" not in entry.data and any(
        key in entry.data for key in ("preference", "classification_task_options")
    )


def topics_folder(path: Path) -> Path:
    """Where PrefEval's topics are, if `path` is a copy of its repository."""
    places = path / "benchmark_dataset" / "mcq_options", path / "mcq_options"
    return next((place for place in places if any(place.glob(TOPIC_FILES))), path)


def from_prefeval(entries: Iterable[tuple[Path, JsonEntry]], flaws: Counter[Flaw]) -> dict[Half, list[Conversation]]:
    """Items are halved before conversations are built, so that no text of one half stands in the other."""
    families = _halves(_families(_items(entries, flaws)))
    return {half: _conversations(half, families[half]) for half in families}


def _items(entries: Iterable[tuple[Path, JsonEntry]], flaws: Counter[Flaw]) -> list[_Item]:
    items = []
    for path, entry in entries:
        written = entry.read_as(_PrefEvalItem)
        topic = path.stem.partition(" ")[0]  # One file is named as a copy of another.
        options = tuple(dict.fromkeys(written.classification_task_options))
        if len(options) < 2:
            flaws[Flaw.BAD_CHOICES] += 1
        elif not all((written.preference, written.question, *options)):
            flaws[Flaw.EMPTY_TEXT] += 1
        else:
            items.append(_Item(SAME_SUBJECT.get(topic, topic), written.preference, written.question, options))
        if len(items) > MAX_ITEMS:
            raise UserError(f"{entry.where}: more than the limit of {MAX_ITEMS:,} PrefEval items.")
    distinct = {(folded(item.preference), folded(item.question)): item for item in sorted(items)}
    flaws[Flaw.DUPLICATE_QUESTION] += len(items) - len(distinct)
    return list(distinct.values())


def _families(items: Sequence[_Item]) -> list[list[_Item]]:
    """Groups that are linked by near-duplicate preferences or questions."""
    from scipy.sparse.csgraph import connected_components

    if not items:
        return []
    links = _alike([item.preference for item in items]) | _alike([item.question for item in items])
    families: dict[int, list[_Item]] = {}
    for label, item in zip(connected_components(links, directed=False)[1], items, strict=True):
        families.setdefault(int(label), []).append(item)
    return list(families.values())


def _halves(families: list[list[_Item]]) -> dict[Half, list[list[_Item]]]:
    """From the largest down, a family joins the half that has less of its subject, or else fewer items."""
    halves: dict[Half, list[list[_Item]]] = {half: [] for half in HALVES}
    sizes: dict[Half, Counter[str]] = {half: Counter() for half in HALVES}
    for family in sorted(families, key=lambda family: (-len(family), family[0].subject, content_digest(family))):
        half = min((sizes[half][family[0].subject], sizes[half].total(), half) for half in HALVES)[-1]
        halves[half].append(family)
        sizes[half].update(item.subject for item in family)
    return halves


def _alike(texts: Sequence[str]) -> np.ndarray:
    from scipy.sparse import coo_array

    columns: dict[str, int] = {}
    words = [set(re.findall(r"\w+", text.casefold())) or {text} for text in texts]
    cells = np.array([(row, columns.setdefault(word, len(columns))) for row, own in enumerate(words) for word in own])
    holds = coo_array((np.ones(len(cells), np.int32), (cells[:, 0], cells[:, 1]))).tocsr()
    common = (holds @ holds.T).toarray()
    sizes = common.diagonal()
    return np.asarray(common / (sizes[:, None] + sizes - common) >= ALIKE)


def _conversations(half: Half, families: list[list[_Item]]) -> list[Conversation]:
    draws = Draws(half)
    family_of = {item: number for number, family in enumerate(families) for item in family}
    items = sorted(draws.shuffled(family_of), key=lambda item: item.subject)
    sizes = Counter(item.subject for item in items)
    # Dealt out in turn, a subject comes once at most in a conversation, and stays out of half of them or more.
    count = max(2 * max(sizes.values(), default=0), -(-len(items) // OPENING))
    conversations = []
    for number, own in enumerate(draws.shuffled(items[start::count] for start in range(min(count, len(items)))), 1):
        subjects, kin = {item.subject for item in own}, {family_of[item] for item in own}
        strangers = [item for item in items if family_of[item] not in kin]
        unrelated = [item for item in strangers if item.subject not in subjects] or strangers
        # A large subject is free to fill fewer conversations. Unless it is drawn more often there, it hints at a read.
        unrelated.sort(key=lambda item: draws.uniform() * (count - sizes[item.subject]))
        fillers = list(dict.fromkeys(item.question for item in unrelated))[: MESSAGES - len(own)]
        conversations.append(_conversation(f"{half}-{number}", own, draws.shuffled(fillers), draws))
    return conversations


def _conversation(name: str, own: list[_Item], fillers: list[str], draws: Draws) -> Conversation:
    length = len(own) + len(fillers)
    places = dict(sorted(zip(draws.shuffled(range(min(OPENING, length))), own, strict=False)))
    texts = [places[index].preference if index in places else fillers.pop() for index in range(length)]
    questions = []
    for index, item in places.items():
        earliest = min(index + LEAST_GAP, length - 1)
        after = earliest + draws.below(length - earliest)
        questions.append(Question(item.question, item.options[0], (index,), after, tuple(draws.shuffled(item.options))))
    messages = tuple(Message(f"m{number}", "user", text) for number, text in enumerate(texts, 1))
    return Conversation(name, messages, (), tuple(questions))
