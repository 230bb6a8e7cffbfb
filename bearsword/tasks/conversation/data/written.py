"""A conversation as our JSONL gives it, before its ids are looked up."""

import re
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, model_validator

MAX_TEXT = 100_000
MAX_ITEMS = 100_000

# Half of an emoji, as left by a program that cut the text. It cannot be stored or sent.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def tidy(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise ValueError(f"longer than the limit of {MAX_TEXT:,} characters.")
    return (text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)).strip()


def _spoken(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _listed(value: Any) -> Any:
    return [each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]


def _within_limit(items: Any) -> Any:
    if isinstance(items, list) and len(items) > MAX_ITEMS:
        raise ValueError(f"more than the limit of {MAX_ITEMS:,} in one conversation.")
    return items


Text = Annotated[str, AfterValidator(tidy)]
Answer = Annotated[Text, BeforeValidator(_spoken)]
Ids = Annotated[list[Text], BeforeValidator(_listed)]


class _Written(BaseModel):
    """Exports carry keys of their own, so an unknown key is refused only if it looks like one that we lack."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspelt_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and (mistake := _misspelling(cls, tuple(data))):
            raise ValueError(mistake)
        return data


@lru_cache(256)
def _misspelling(model: type[BaseModel], keys: tuple[str, ...]) -> str | None:
    absent = [name for name in model.model_fields if name not in keys]
    for key in keys:
        if key not in model.model_fields and (meant := get_close_matches(key, absent, n=1, cutoff=0.8)):
            return f"unknown key {key!r}. Did you mean {meant[0]!r}?"
    return None


class WrittenMessage(_Written):
    id: Text = ""
    speaker: Text = "user"
    text: Text
    time: Text = ""


class WrittenFact(_Written):
    text: Text
    evidence: Ids = []
    time: Text = ""


class WrittenQuestion(_Written):
    text: Text = Field(validation_alias=AliasChoices("text", "question"))
    answer: Answer = ""
    evidence: Ids = []
    after: Text = ""
    choices: Annotated[list[Answer], BeforeValidator(_listed)] = []


class WrittenConversation(_Written):
    id: Text = ""
    messages: Annotated[list[WrittenMessage], BeforeValidator(_within_limit)]
    facts: Annotated[list[WrittenFact], BeforeValidator(_within_limit)] = []
    questions: Annotated[list[WrittenQuestion], BeforeValidator(_within_limit)] = []


# Only a file in which some conversation has a `user` is read with these keys.


class WrittenUserMessage(WrittenMessage):
    evidence: Ids = []
    answer: Answer = ""
    category: Text = ""


class WrittenUserFact(WrittenFact):
    id: Text = ""


class WrittenUserQuestion(WrittenQuestion):
    category: Text = ""


class WrittenUserConversation(_Written):
    id: Text = ""
    user: Text = ""
    time: Text = ""
    filler: bool = False
    messages: Annotated[list[WrittenUserMessage], BeforeValidator(_within_limit)]
    facts: Annotated[list[WrittenUserFact], BeforeValidator(_within_limit)] = []
    questions: Annotated[list[WrittenUserQuestion], BeforeValidator(_within_limit)] = []
