"""The usual names of what a log holds, and how a record is searched for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from bearsword.support.json_entries import decoded

Keys = tuple[str, ...]


NO_KEY = "none"


def plain_key(key: str) -> str:
    """
    >>> plain_key("User ID"), plain_key("user.id"), plain_key("userId")
    ('userid', 'userid', 'userid')
    """
    return re.sub(r"[\W_]", "", key.lower())


def keys(names: str) -> Keys:
    """Of two that a record has, the earlier counts."""
    return tuple(map(plain_key, names.split()))


USER = keys(
    "user_id enduser.id enduser.pseudo.id langfuse.user.id gen_ai.user.id end_user user_uuid customer_id user "
    "username user_name user_email customer safety_identifier account_id account"
)
CONVERSATION = keys(
    "conversation_id gen_ai.conversation.id conversation_uuid conv_id thread_id chat_id dialogue_id dialog_id "
    "session_id langfuse.session.id conversation thread session chat"
)
TIME = keys(
    "time timestamp created_at create_time start_time start_time_unix_nano time_unix_nano created sent_at "
    "started_at datetime date ts"
)
ROLE = keys("speaker role from sender author sender_type author_role message_role message_type direction type")
TEXT = keys("text content value parts message message_text message_content body utterance msg")
MESSAGES = keys("messages conversations chat_messages conversation dialogue dialog turns chat transcript")
INPUT = keys(
    "gen_ai.input.messages input prompt request user_message user_input user_query question query input_text user human"
)
OUTPUT = keys(
    "gen_ai.output.messages output response completion assistant_message assistant_response bot_response ai_response "
    "bot_message reply answer output_text assistant bot choices"
)
_SCOPES = keys("metadata attributes request body context resource meta extra properties trace")
_PREFIXED = keys("user_id conversation_id session_id thread_id")
_OF_AN_ID = keys("id uuid user_id email")


@dataclass(frozen=True)
class LogNames:
    """Where a log keeps things, if not under a usual name. Dots lead into objects, as in `meta.account.id`."""

    user: str | None = None
    conversation: str | None = None
    """`none` is for a log whose ids of conversations are to be ignored."""
    time: str | None = None
    role: str | None = None
    text: str | None = None
    assistant: str | None = None
    """The role under which the assistant speaks."""
    time_format: str | None = None
    """As for `strptime`."""

    @cached_property
    def roles(self) -> Keys:
        return (plain_key(self.role), *ROLE) if self.role else ROLE

    @cached_property
    def texts(self) -> Keys:
        return (plain_key(self.text), *TEXT) if self.text else TEXT

    @cached_property
    def of_any_text(self) -> frozenset[str]:
        return frozenset((*self.texts, *OUTPUT, *MESSAGES[:3], "attributes"))


def key_in(record: dict[str, Any], wanted: Keys) -> str | None:
    return next(iter(keys_in(tuple(record), wanted)), None)


def value_in(record: dict[str, Any], wanted: Keys) -> Any:
    """The first that is not empty."""
    for key in keys_in(tuple(record), wanted):
        if record[key]:
            return record[key]
    return None


@lru_cache(4096)
def keys_in(present: Keys, wanted: Keys) -> Keys:
    """An id may stand behind a prefix, as in `app.metadata.user_id`."""
    spelt = {last: key for key in present if (last := plain_key(key.rpartition(".")[2])) in _PREFIXED}
    spelt |= {plain_key(key): key for key in reversed(present)}
    return tuple(spelt[name] for name in wanted if name in spelt)


def opened(value: Any) -> Any:
    """Exports write an inner list or object as JSON in a text, and sometimes do so twice."""
    if isinstance(value, str) and value.startswith('"') and value.endswith('"') and len(value) > 1:
        inner = decoded(f"[{value}]")
        value = inner[0] if isinstance(inner, list) and len(inner) == 1 else value
    return decoded(value) if isinstance(value, str) else value


def label_of(record: dict[str, Any], given: str | None, usual: Keys) -> tuple[str, str]:
    """An id or a time, and the key that held it. Both are empty where there is none."""
    first, _, rest = (given or "").partition(".")
    for prefix, scope in _scopes(record):
        for key in keys_in(tuple(scope), _wanted(given) if given else usual):
            value = opened(scope[key])
            value = value_in(value, _OF_AN_ID) if isinstance(value, dict) else value
            if isinstance(value, str) and value.strip():
                return value.strip(), prefix + key
        if rest and isinstance(inner := opened(value_in(scope, _wanted(first))), dict):
            return label_of(inner, rest, ())[0], str(given)
    return "", ""


@lru_cache(64)
def _wanted(given: str) -> Keys:
    return (plain_key(given),)


def _scopes(record: dict[str, Any], prefix: str = "", depth: int = 2) -> Iterator[tuple[str, dict[str, Any]]]:
    yield prefix, record
    for key in keys_in(tuple(record), _SCOPES) if depth else ():
        if isinstance(inner := opened(record[key]), dict):
            yield from _scopes(inner, f"{prefix}{key}.", depth - 1)
