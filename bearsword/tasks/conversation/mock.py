"""How the mock converses. It has the answers, and gives one as often as the evidence in its prompt allows."""

from collections.abc import Iterable
from random import Random

from bearsword.agents.mock.fillers import Skill
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.tasks.conversation.corpus import line_of, note_of
from bearsword.tasks.conversation.data import Conversation, Fact, Message, Question
from bearsword.tasks.conversation.scoring import LETTERS
from bearsword.tasks.conversation.settings import ConversationSettings
from bearsword.tasks.conversation.simulation import chance_of_success

NO_IDEA = "…"

Source = tuple[Message | Fact, tuple[int, ...]]


class AnswerKey:
    def __init__(self, scenario: ConversationSettings) -> None:
        self._scenario = scenario

    def skill(self) -> Skill:
        return Skill(prose=self._reply)

    def expect(self, question: Question, choices: list[str], talk: Conversation, notes: Iterable[Source]) -> None:
        self._question, self._choices, self._talk, self._notes = question, choices, talk, notes

    def _reply(self, prompt: ParsedPrompt, rng: Random) -> str:
        messages, notes = prompt.section("messages").splitlines(), prompt.section("notes").splitlines()
        if not prompt.section("question"):
            return "\n".join(line for line in messages if rng.random() >= self._scenario.summary_loss) or NO_IDEA
        needed = self._question.evidence
        said: list[Source] = [(self._talk.messages[index], (index,)) for index in needed]
        lines = [
            (line_of(": ".join(note_of(source))), held)
            for source, held in (*said, *self._notes)
            if set(held) & set(needed)
        ]
        shown = {index for line, held in lines if line in messages or line in notes for index in held}.intersection(
            needed
        )
        extra_notes = sum(note not in dict(lines) for note in notes)
        is_right = rng.random() < chance_of_success(len(shown) / len(needed), extra_notes, self._scenario)
        if self._choices:
            return LETTERS[(self._choices.index(self._question.answer) + (not is_right)) % len(self._choices)]
        return self._question.answer if is_right else NO_IDEA
