"""Made-up conversations: one user, in one voice, talking to an assistant.

The user tells facts about themselves and others, changes some, chats, and makes requests. Requests that need memory and
those that do not share their topics, their frames and their punctuation.
"""

from bisect import bisect
from itertools import accumulate
from typing import NamedTuple

from bearsword.tasks.conversation.data.draws import Draws
from bearsword.tasks.conversation.data.records import Conversation, Fact, Message, Question
from bearsword.tasks.conversation.data.wording import Sentences, wordings

TURNS = 200
"""Messages and questions together."""
SHARES = {"tell": 12, "change": 6, "gossip": 8, "chat": 25, "consult": 16, "look_up": 12, "ask": 18, "ask_two": 3}
"""Of every hundred turns. One that cannot be taken, such as a question when nothing is known, is small talk."""
FRAMED = 0.3
"""The share of questions about the user that are put in a frame."""
USER = "The user"
SOMEBODY = "The user's {who}"

_IDS = tuple(f"m{number}" for number in range(1, TURNS + 1))
_BOUNDS = tuple(total / sum(SHARES.values()) for total in accumulate(SHARES.values()))


class _Known(NamedTuple):
    topic: int
    who: str | None
    """None for the user."""
    value: str
    message: int


def generate(seed: int, number: int) -> Conversation:
    """The same conversation for the same two numbers, in every version of Python."""
    talk = _Talk(Draws(f"{seed}/{number}"))
    moves = [getattr(talk, name) for name in SHARES]
    for _ in range(TURNS):
        moves[bisect(_BOUNDS, talk.draws.uniform())]()
    return Conversation(f"generated-{seed}-{number}", tuple(talk.messages), tuple(talk.facts), tuple(talk.questions))


class _Talk:
    """Each public method takes exactly one turn."""

    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self.voice, self.wording = draws.pick(wordings())
        self.topics = self.wording.topics
        self.messages: list[Message] = []
        self.facts: list[Fact] = []
        self.questions: list[Question] = []
        self.own: list[_Known] = []
        self.others: list[_Known] = []
        self.untold = list(range(len(self.topics)))
        # No value is used twice, so neither an old fact nor somebody else's gives the right answer.
        self.unused_values = [list(topic.values) for topic in self.topics]
        self.unused_small_talk: list[str] = []
        self.unused_trivia: list[str] = []
        self.unused_general = [list(topic.general) for topic in self.topics]

    def tell(self) -> None:
        if not self.untold:
            return self.chat()
        topic = self.draws.take(self.untold)
        self.own.append(self._state(topic, None, self.draws.pick(self.topics[topic].tell)))

    def change(self) -> None:
        place = self.draws.below(len(self.own))
        if not self.own or not self.unused_values[topic := self.own[place].topic]:
            return self.chat()
        self.own[place] = self._state(topic, None, self.draws.pick(self.topics[topic].change))

    def gossip(self) -> None:
        topic, who = self.draws.below(len(self.topics)), self.draws.pick(self.wording.people)
        is_told = (topic, who) in [known[:2] for known in self.others]
        if is_told or len(self.unused_values[topic]) < 2:  # One value is kept for the user.
            return self.chat()
        self.others.append(self._state(topic, who, self.topics[topic].other.replace("{who}", who)))

    def chat(self) -> None:
        self._say(self._fresh(self.unused_small_talk, self.wording.small_talk))

    def consult(self) -> None:
        unused = self.draws.pick(self.unused_general)
        if not unused:
            return self.look_up()
        self._say(self.draws.take(unused))

    def look_up(self) -> None:
        clause = self._fresh(self.unused_trivia, self.wording.trivia)
        if self.draws.uniform() < SHARES["ask_two"] / SHARES["ask"]:
            second = self._fresh(self.unused_trivia, self.wording.trivia)
            return self._say(self.draws.pick(self.wording.pair_frames).format(a=clause, b=second))
        self._say(self.draws.pick(self.wording.frames).replace("{a}", clause))

    def ask(self) -> None:
        if not self.own:
            return self.chat()
        known = self.draws.pick(self.own + self.others[::2])  # People ask less about others than about themselves.
        topic = self.topics[known.topic]
        if known.who:
            text = topic.ask_other.replace("{who}", known.who)
        elif self.draws.uniform() < FRAMED:
            text = self.draws.pick(self.wording.frames).replace("{a}", topic.clause)
        else:
            text = self.draws.pick(topic.ask)
        self._question(text, known.value, (known.message,))

    def ask_two(self) -> None:
        if len(self.own) < 2:
            return self.chat()
        rest = self.own.copy()
        first, second = self.draws.take(rest), self.draws.take(rest)
        frame = self.draws.pick(self.wording.pair_frames)
        text = frame.format(a=self.topics[first.topic].clause, b=self.topics[second.topic].clause)
        self._question(text, f"{first.value}, {second.value}", tuple(sorted((first.message, second.message))))

    def _state(self, topic: int, who: str | None, sentence: str) -> _Known:
        value, index = self.draws.take(self.unused_values[topic]), len(self.messages)
        subject = SOMEBODY.format(who=who) if who else USER
        self.facts.append(Fact(self.topics[topic].fact.format(who=subject, x=value), (index,)))
        self._say(sentence.replace("{x}", value))
        return _Known(topic, who, value, index)

    def _fresh(self, unused: list[str], sentences: Sentences) -> str:
        """Repeats none until all have been used."""
        if not unused:
            unused += sentences
        return self.draws.take(unused)

    def _say(self, sentence: str) -> None:
        self.messages.append(Message(_IDS[len(self.messages)], "user", self._dressed(sentence)))

    def _question(self, sentence: str, answer: str, evidence: tuple[int, ...]) -> None:
        after = len(self.messages) - 1
        if self.questions and self.questions[-1].after == after and self.questions[-1].evidence == evidence:
            return self.chat()  # Nobody asks the same thing twice running.
        self.questions.append(Question(self._dressed(sentence), answer, evidence, after))

    def _dressed(self, sentence: str) -> str:
        return self.draws.pick(self.voice.openers) + sentence + self.draws.pick(self.voice.closers)
