"""What a model is shown: the task, the context, and a last message with the boards, the situation and the step."""

from collections import deque
from collections.abc import MutableMapping, Sequence
from typing import Any

from bearsword.agents.llm.context import Context, Exchange
from bearsword.agents.llm.messages import (
    Message,
    ModelError,
    Request,
    pictures_in,
    tagged,
    transcript,
    user,
    with_pictures,
)
from bearsword.agents.llm.prompts import Prompts
from bearsword.agents.llm.session import Session

MAX_SUMMARY = 2000
MAX_ANNOUNCEMENTS = 50


class ChatHistory:
    def __init__(self, session: Session, prompts: Prompts, boards: MutableMapping[str, str], summarise: bool) -> None:
        self._session = session
        self._prompts = prompts
        self._boards = boards
        self._summarise = summarise
        self._system: Message = {}
        self.context = Context(1)
        self.announcements: deque[str] = deque(maxlen=MAX_ANNOUNCEMENTS)

    def restart(self, task: str, size: int) -> None:
        self._system = {"role": "system", "content": self._prompts("system", task=task, context=size).strip()}
        self.context = Context(size)

    def take_announcements(self) -> list[str]:
        taken = [tagged("notice", text) for text in self.announcements]
        self.announcements.clear()
        return taken

    def keep(self, exchange: Exchange) -> None:
        context = self.context
        context.add(exchange)
        if not self._summarise:
            context.trim(context.size)
        elif context.exceeds(context.size):
            # Half goes at once, so that a summary is not paid for after every exchange.
            self._fold_into_summary(context.trim((context.size + 1) // 2))

    def send(
        self,
        parts: Sequence[str],
        tools: Sequence[dict[str, Any]] = (),
        *,
        attempts: Sequence[Message] = (),
        insist: bool = False,
        schema: dict[str, Any] | None = None,
        system: str = "",
    ) -> Message:
        """Get a reply to `parts`. `attempts` is this step's last failed round, which never enters the context."""
        first = {"role": "system", "content": system} if system else self._system
        boards = [tagged(name, text) for name, text in self._boards.items() if text]
        last = user("\n".join([*self._summary(), *boards, *filter(None, parts)]))
        while True:
            messages = [*self.context.messages(), *attempts, last]
            if not tools:
                messages = [with_pictures(user(transcript(messages)), pictures_in(messages))]
            if reply := self._session.complete(Request([first, *messages], tools, insist, schema)):
                return reply
            if len(self.context):
                self.context.halve()
            elif attempts:
                attempts = ()
            else:
                raise ModelError("The prompt is too long for the model even with an empty context.")

    def _summary(self) -> list[str]:
        return [tagged("summary", self.context.summary)] if self.context.summary else []

    def _fold_into_summary(self, leaving: list[Message]) -> None:
        instruction = self._prompts("summarise", characters=MAX_SUMMARY)
        prompt = user("\n".join([*self._summary(), tagged("leaving", transcript(leaving)), instruction]))
        if text := self._session.words(Request([self._system, prompt])):
            self._session.counts.summaries += 1
            self.context.summary = text[:MAX_SUMMARY]
