"""What the Scheduler's arguments must be. Each is checked before anything is changed."""

from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Integral
from typing import Any
from uuid import UUID

from bearsword.scheduling.observer import checked_number
from bearsword.support.errors import UserError

MAX_NAME = 1000
MAX_IDS = 1000
MAX_COUNT = 10**12
MAX_REWARD = 1e12  # Learners sum rewards, and their squares, in 32 bits.

Name = str | int | UUID


def checked_name(name: Any, what: str = "A conversation's name") -> str:
    if isinstance(name, str) and 0 < len(name) <= MAX_NAME:
        return name
    if isinstance(name, UUID | Integral) and not isinstance(name, bool):
        return checked_name(str(name), what)
    raise UserError(f"{what} is a whole number, a UUID, or text of 1 to {MAX_NAME:,} characters, not {name!r:.80}.")


def checked_text(text: Any) -> str:
    if not isinstance(text, str) and text is not None:
        raise UserError(f"text must be the message as a string, not a {type(text).__name__}.")
    return text or ""


def checked_list(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise UserError(f"{what} must be a list, not a {type(values).__name__}.")
    return list(values)


def checked_ids(ids: Any, what: str) -> list[str]:
    """Each once, in their order."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise UserError(f"{what} must be a list of note ids, not {ids!r:.80}.")
    if len(listed := list(islice(ids, MAX_IDS + 1))) > MAX_IDS:
        raise UserError(f"{what} has more than the limit of {MAX_IDS:,} note ids.")
    return list(dict.fromkeys(checked_name(note, "A note's id") for note in listed))


def checked_count(count: Any, what: str) -> int:
    if isinstance(count, Integral) and 0 <= int(count) <= MAX_COUNT:
        return int(count)
    raise UserError(f"{what} must be a whole number from 0 to {MAX_COUNT:,}, not {count!r:.80}.")


def checked_reward(reward: Any) -> float:
    if type(reward) is float and -MAX_REWARD <= reward <= MAX_REWARD:  # The usual case, and far quicker.
        return reward
    if abs(number := checked_number(reward, "A reward")) > MAX_REWARD:
        raise UserError(f"A reward must be within ±{MAX_REWARD:g}, not {reward!r}.")
    return number


def checked_amount(amount: Any, what: str) -> float:
    if not 0 <= (number := checked_number(amount, what)) <= MAX_COUNT:
        raise UserError(f"{what} must be 0 to {MAX_COUNT:,}, not {amount!r}.")
    return number


def checked_features(features: Any) -> dict[str, float]:
    if not isinstance(features, Mapping) or not all(isinstance(name, str) for name in features):
        raise UserError(f"features must be numbers by name, not {features!r:.80}.")
    return {name: checked_number(value, f"The feature {name!r}") for name, value in features.items()}
