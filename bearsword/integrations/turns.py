"""What a prompt brings: a new turn or an old one again, and which of its words are the user's own, and new.

A message that already has its reply when we first see it is never saved. It may be an example, another person's, one
that was refused, or one that has been saved or forgotten before.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bearsword.integrations.notes import questions_in
from bearsword.integrations.outbox.database import DIGEST_BYTES, Outbox
from bearsword.integrations.outbox.records import Item, Party, SeenTurn, Stage
from bearsword.integrations.prompt import ASSISTANT, NOTICE, SUMMARY, SYSTEM, TOOL, USER, Said, after_last

Clean = Callable[[str], str]

_ERRAND_SECONDS = 5.0


class Opening:
    """A prompt that has a user's message, as it stands around the latest."""

    def __init__(self, prompt: Sequence[Said], user: str) -> None:
        said = [one for one in prompt if one.role != SYSTEM]
        end = after_last(said, (USER,))
        start = after_last(said[:end], (ASSISTANT, TOOL))
        self.talk = [one for one in said[:end] if one.role == USER or (one.role == ASSISTANT and one.text)]
        self.history = [one for one in said[:start] if one.role == USER]
        self.reply = "\n".join(one.text for one in said[after_last(said[:start], (USER,)) : start] if _speaks(one))
        """What the assistant said just before."""
        self.unanswered = [one for one in said[start:end] if one.role == USER]
        self.steps = said[end:]
        """What has followed, such as tool calls."""
        self.summaries = [one.text for one in said if one.role == SUMMARY]
        # The user goes by their own name if the thread has it, or else by none, or else by the latest message's.
        names = [one.speaker for one in self.talk if one.speaker and one.speaker.casefold() == user.casefold()]
        latest = said[end - 1].speaker
        is_named = all(one.speaker for one in self.unanswered)
        self.speaker = names[-1] if names and latest else latest if is_named else None

    @property
    def length(self) -> int:
        return len(self.history) + len(self.unanswered)

    @property
    def is_answered(self) -> bool:
        """Whether this call of the model is only for a notification."""
        return any(map(_speaks, self.steps[: after_last(self.steps, (NOTICE,))]))

    @property
    def text(self) -> str:
        own = [one for one in self.unanswered[:-1] if one.speaker == self.speaker and one.admitted]
        return "\n".join(one.text for one in [*own, self.unanswered[-1]])


class Arrival(NamedTuple):
    turn: SeenTurn
    is_first: bool
    """Whether it opens its conversation."""
    is_stale: bool
    """Whether it is a retry, since which the user has had another turn."""
    compacted: bool
    admitted: list[Item] | None
    """Its messages, if it was this call that put them in the outbox."""
    answered: "Unmeasured | None"
    """The turn before, if this prompt is the first to bring its reply."""
    awaited: int | None
    """Or that turn's number, if the reply came so soon that an errand may be yet to store its pairs."""


class Unmeasured(NamedTuple):
    """A turn whose reply is yet to be measured."""

    decision: str
    pairs: bytes


class Turns:
    """Each method is called within a transaction."""

    def __init__(self, outbox: Outbox, clean: Clean, *, keeps_replies: bool, idle: float) -> None:
        self._outbox, self._digest = outbox, outbox.digest
        self.clean, self._keeps_replies, self.idle = clean, keeps_replies, idle

    def arrive(self, party: Party, opening: Opening, now: float, *, save: bool) -> Arrival:
        recent = self._outbox.recent_turns(party.conversation)
        turn, is_first, is_stale, compacted = self._described(party, opening, now), False, False, False
        same = self._same_turn(turn, opening, recent)
        if same and (opening.steps or not same.ended):
            turn, is_stale = same, not opening.steps and same.number != self._outbox.latest_of_user(party.user_key)
        else:
            is_first = not recent or bool(recent[0].ended)
            # A window that slides is no compaction: the Scheduler knows of that from `context`.
            has_new_summary = bool(opening.summaries) and not is_first and turn.summaries != recent[0].summaries
            compacted = has_new_summary or (not is_first and 2 * turn.length <= recent[0].length)
            turn.saved = opening.is_answered or bool(same and same.saved)
            turn.tainted = self._is_tainted(party, opening, recent) or bool(same and same.tainted)
            self._outbox.add_turn(turn)
        earlier = [one for one in recent if one.number < turn.number]
        before = self._answered(opening, earlier) if opening.history and opening.reply else None
        is_early = before and not (before.pairs or before.replied) and now - before.time < _ERRAND_SECONDS
        admitted = self._admit(party, turn, opening, earlier) if save and not turn.saved else None
        awaited = before.number if before and is_early else None
        return Arrival(turn, is_first, is_stale, compacted, admitted, self.take_pairs(before), awaited)

    def take_pairs(self, turn: SeenTurn | None) -> Unmeasured | None:
        if turn is None or turn.decision is None or (pairs := turn.pairs) is None:
            return None
        turn.pairs = None
        self._outbox.update_turn(turn, "pairs")
        return Unmeasured(turn.decision, pairs)

    def add_reply(self, turn: SeenTurn, text: str, now: float, user: str | None = None) -> None:
        """A second reply to one turn takes the place of the first."""
        if not turn.saved:  # Its message is still being checked, or was refused.
            return
        turn.replied = True
        self._outbox.update_turn(turn, "replied")
        user = user or self._outbox.name_of(turn.user_key)
        if user and not turn.tainted and (text := self.clean(text)):
            waiting = (one for one in self._outbox.items(turn.user_key) if one.stage == Stage.WAITING)
            self._outbox.delete_items(one for one in waiting if one.is_reply and one.turn == turn.number)
            keys = turn.user_key, turn.conversation, Stage.WAITING, now, turn.number
            self._outbox.add_item(Item(*keys, user, text, is_reply=True))

    def digest_of(self, opening: Opening) -> bytes:
        """This one needs no transaction."""
        return self._digest(*[text for one in opening.talk for text in (one.role, one.speaker or "", one.text)])

    def _described(self, party: Party, opening: Opening, now: float) -> SeenTurn:
        marks = b"".join(self._digest(text) for text in [opening.reply, *(one.text for one in opening.unanswered)])
        return SeenTurn(
            0,
            party.user_key,
            party.conversation,
            party.thread,
            now,
            self.digest_of(opening),
            opening.length,
            self._digest(*opening.summaries),
            marks,
        )

    def _same_turn(self, arrived: SeenTurn, opening: Opening, recent: list[SeenTurn]) -> SeenTurn | None:
        """The turn that this prompt goes on with, as after a tool call, or tries again."""
        same = next((one for one in recent if one.digest == arrived.digest), None)
        if opening.steps:  # The history may have been cut or summarised since the turn began.
            cut = (one for one in recent if one.length >= arrived.length and self._holds(one, opening, -1))
            return same or next(cut, None)
        if same is None or (opening.history and self._answered(opening, recent)):
            return same
        # With no history, or only a greeting or examples, the circumstances must tell a retry from a repeat.
        is_open = not (same.replied or same.ended) and (same is recent[0] or not same.saved)
        return same if abs(arrived.time - same.time) < self.idle and (is_open or len(opening.talk) > 1) else None

    def _holds(self, turn: SeenTurn, opening: Opening, place: int) -> bool:
        """Whether a turn had this unanswered message, after the same reply if the prompt still shows one."""
        reply, *messages = _marks_of(turn)
        return self._digest(opening.unanswered[place].text) in messages and (
            not opening.reply or self._digest(opening.reply) == reply
        )

    def _answered(self, opening: Opening, earlier: list[SeenTurn]) -> SeenTurn | None:
        """The turn to which the prompt's last reply belongs."""
        mark = opening.history and self._digest(opening.history[-1].text)
        return next((one for one in earlier if not mark or one.marks.endswith(mark)), None)

    def _is_tainted(self, party: Party, opening: Opening, recent: list[SeenTurn]) -> bool:
        if not recent and opening.history:  # It may be a copy of another conversation.
            recent = self._outbox.tainted_turns(party)
        if not (tainted := {mark for one in recent if one.tainted for mark in _marks_of(one)[1:]}):
            return False
        if not opening.history and (opening.reply or opening.summaries):
            return bool(recent[0].tainted)
        return any(self._digest(one.text) in tainted for one in [*opening.history, *opening.unanswered[:-1]])

    def _admit(self, party: Party, turn: SeenTurn, opening: Opening, earlier: list[SeenTurn]) -> list[Item]:
        turn.saved = True
        self._outbox.update_turn(turn, "saved")
        reply = "" if turn.tainted else opening.reply
        if self._keeps_replies:
            self._outbox.put_name(party)  # For a reply, which comes with only its turn's id.
            if reply and (answered := self._answered(opening, earlier)) and not answered.replied:
                self.add_reply(answered, reply, turn.time, party.user)
        if len(opening.unanswered) > 1 and party.thread:
            earlier = [one for one in self._outbox.thread_turns(party.thread) if one.number < turn.number] + earlier
        question, last, items = questions_in(self.clean(reply)), len(opening.unanswered) - 1, []
        for place, one in enumerate(opening.unanswered):
            is_new = place == last or (one.admitted and not any(self._holds(old, opening, place) for old in earlier))
            if is_new and one.speaker == opening.speaker and (text := self.clean(one.text)):
                # No two of them may have one time, by which a note is known after a crash.
                keys = party.user_key, party.conversation, Stage.WAITING, turn.time + place / 1000, turn.number
                items.append(Item(*keys, party.user, text, one.speaker, question, attempts=int(self._outbox.is_remote)))
                self._outbox.add_item(items[-1])
                question = ""
        return items


def _marks_of(turn: SeenTurn) -> list[bytes]:
    return [turn.marks[at : at + DIGEST_BYTES] for at in range(0, len(turn.marks), DIGEST_BYTES)]


def _speaks(said: Said) -> bool:
    return said.role == ASSISTANT and bool(said.text)
