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


def _tidy(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise ValueError(f"longer than the limit of {MAX_TEXT:,} characters.")
    return _LONE_SURROGATE.sub("\ufffd", text).strip()


def _spoken(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _words_of_parts(value: Any) -> Any:
    """OpenAI and Anthropic log a message as a list of parts. Pictures, tool calls and thoughts have no `text`."""
    if not isinstance(value, list) or not all(isinstance(part, dict) and "type" in part for part in value):
        return value
    return "\n".join(part["text"] for part in value if isinstance(part.get("text"), str))


def _listed(value: Any) -> Any:
    return [each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]


def _within_limit(items: Any) -> Any:
    if isinstance(items, list) and len(items) > MAX_ITEMS:
        raise ValueError(f"more than the limit of {MAX_ITEMS:,} in one conversation.")
    return items


Text = Annotated[str, AfterValidator(_tidy)]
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
    speaker: Text = Field("user", validation_alias=AliasChoices("speaker", "role"))
    text: Annotated[Text, BeforeValidator(_words_of_parts)] = Field(validation_alias=AliasChoices("text", "content"))
    time: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _a_tool_call_needs_no_text(cls, data: Any) -> Any:
        return {"content": ""} | data if isinstance(data, dict) and "tool_calls" in data else data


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
