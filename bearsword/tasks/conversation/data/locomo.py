"""LoCoMo (Maharana et al., 2024), put in the form of our JSONL."""

import re
from typing import Any

from pydantic import BaseModel, model_validator

from bearsword.support.json_entries import JsonEntry
from bearsword.tasks.conversation.data.written import Answer, Ids, Text

CAPTIONED = "{text} [shares {caption}]"
# These ask about something that was never said.
ADVERSARIAL = "5"

_SESSION = re.compile(r"session_(\d{1,9})")


class _Turn(BaseModel):
    dia_id: Text
    speaker: Text
    text: Text = ""
    blip_caption: Text = ""

    @property
    def whole_text(self) -> str:
        return CAPTIONED.format(text=self.text, caption=self.blip_caption) if self.blip_caption else self.text


class _Question(BaseModel):
    question: Text
    answer: Answer = ""
    evidence: Ids = []
    category: Text = ""


class _Sample(BaseModel):
    sample_id: Text = ""
    conversation: dict[str, list[_Turn]]
    details: dict[str, Any]
    qa: list[_Question]
    observation: dict[str, dict[str, list[tuple[Text, Ids]]]] = {}

    @model_validator(mode="before")
    @classmethod
    def _part_sessions_from_their_dates(cls, data: dict[str, Any]) -> dict[str, Any]:
        mixed = data["conversation"]
        if not isinstance(mixed, dict):
            return data | {"details": {}}
        return data | {"conversation": {key: mixed[key] for key in mixed if _SESSION.fullmatch(key)}, "details": mixed}


def is_locomo(entry: JsonEntry) -> bool:
    return "qa" in entry.data and "conversation" in entry.data


def from_locomo(entry: JsonEntry) -> dict[str, Any]:
    sample = entry.read_as(_Sample)
    sessions = sorted(sample.conversation, key=lambda name: int(name.removeprefix("session_")))
    messages = [
        {
            "id": turn.dia_id,
            "speaker": turn.speaker,
            "text": turn.whole_text,
            # No question asks for the hour, and every note would pay for it.
            "time": str(sample.details.get(f"{session}_date_time", "")).rpartition(" on ")[2],
        }
        for session in sessions
        for turn in sample.conversation[session]
    ]
    facts = [
        {"text": text, "evidence": evidence}
        for speakers in sample.observation.values()
        for observed in speakers.values()
        for text, evidence in observed
    ]
    questions = [
        {
            "text": each.question,
            "answer": "" if each.category == ADVERSARIAL else each.answer,
            "evidence": each.evidence,
        }
        for each in sample.qa
    ]
    return {"id": sample.sample_id, "messages": messages, "facts": facts, "questions": questions}
