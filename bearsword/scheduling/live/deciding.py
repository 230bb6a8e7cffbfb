"""A conversation's next decision: which side has it, what that side chooses, and what the settings allow of that."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from bearsword.bandits.arms import ARM_COUNT, FORCED, Write
from bearsword.bandits.candidates import Offer, tokens_in
from bearsword.bandits.informed import Safeguard, Turn
from bearsword.scheduling.live import cap
from bearsword.scheduling.live.learners import Learners
from bearsword.scheduling.live.observing import Observing
from bearsword.scheduling.live.policy import CERTAIN, UNKNOWN
from bearsword.scheduling.live.records import BASELINE, LEARNER, ConversationState, Entry
from bearsword.scheduling.live.store import SchedulerStore

_WITH_A_WRITE = [arm if write else arm + Write.APPEND for arm, (_, write) in enumerate(FORCED.tolist())]


class Decider:
    """For the setup that the learners had when it was made. Each method is called within a transaction."""

    def __init__(self, store: SchedulerStore, learners: Learners) -> None:
        self._store, self._learners = store, learners
        self.setup = setup = learners.setup
        self.observing, self.period = Observing(setup), setup.period
        self._charges, self._operations = setup.settings.charges(), setup.settings.operations()
        self._max_ops, self._has_shadow = setup.settings.max_ops, setup.paused or not setup.settings.share

    def start(
        self, name: str, key: str, before: ConversationState | None, user: str | None, now: float
    ) -> ConversationState:
        """`before` is the last of that name. If only its period has ended, the new one goes on from its memory."""
        generation = before.generation + bool(before.ended) if before else 0
        share, side = 0.0 if self.setup.paused else self.setup.settings.share, LEARNER
        if share < 1:
            unit = f"{generation} {name}" if user is None else f"user {user}"
            drawn = hashlib.blake2b(f"{self.setup.settings.seed} {unit}".encode(errors="surrogatepass"))
            side = LEARNER if int.from_bytes(drawn.digest()[:6]) < share * 2**48 else BASELINE
        one = ConversationState(0, key, generation, side, share, now, 0, now)
        one.user, one.period = user and self._store.key_of(user), self.period
        if before and not before.ended:
            one.memory, one.arm, one.notes = before.memory, before.arm, before.notes
            one.exchanges, one.cleared, before.ended = before.exchanges, before.cleared, True
            self._store.put_conversation(before)
        self._store.add_conversation(one)
        return one

    def decide(
        self,
        one: ConversationState,
        text: str,
        letters: bytes,
        asks: bool,
        own: Mapping[str, float] | None,
        may_delay: bool,
        now: float,
    ) -> Entry:
        """Log the decision, and count it into the conversation."""
        side, store = one.side, self._store
        turn, policy = self.observing.next_turn(one, letters, asks, own), self._learners.policies[side]
        turn.text, turn.tokens = text, tokens_in(text)
        chosen, record = policy.decide(turn)
        one.episode, observation = turn.episode, turn.features.tobytes()
        probabilities, check = policy.propensities()
        shadow = self._look_on(one, turn) if self._has_shadow and side == BASELINE else None
        turn.text, must_write = None, turn.safeguard > 0 and not may_delay
        arm = wanted = _WITH_A_WRITE[chosen] if must_write else chosen
        if self._max_ops is not None and side == LEARNER:
            arm, probabilities = self._capped(self._max_ops, one, wanted, probabilities, must_write)
        if arm != chosen:
            record = policy.overruled(record, arm)
        entry = Entry(
            0,
            one.number,
            one.key,
            one.latest,
            side,
            now,
            arm,
            arm != wanted,
            observation,
            probabilities,
            record,
            self._charges[arm],
            policy.learns,
        )
        entry.check, entry.shadow = 0.0 if entry.capped else check, shadow
        store.add_entry(entry)
        reads, writes = self._operations[arm]
        one.last, one.latest, one.arm = now, entry.number, arm
        one.exchanges, one.cleared = 1, False
        one.turns += 1
        one.reads += reads
        one.writes += writes
        one.notes += writes
        store.put_conversation(one)
        return entry

    def _capped(
        self, max_ops: float, conversation: ConversationState, arm: int, probabilities: bytes, must_write: bool
    ) -> tuple[int, bytes]:
        allowed = cap.allowance(max_ops, conversation)
        if allowed >= sum(self._operations[ARM_COUNT - 1]):
            return arm, probabilities
        one_search = self.setup.settings.one_search
        capped = cap.within(allowed, arm, conversation, one_search=one_search, must_write=must_write)
        return capped, CERTAIN[capped] if allowed <= must_write else UNKNOWN

    def _look_on(self, one: ConversationState, turn: Turn) -> bytes | None:
        """While the baseline has every turn, a learner that picks notes says what it would have done. Its record."""
        learner, baseline = self._learners.policies
        if learner.offer != Offer.CANDIDATES or not learner.is_built_in or baseline.offer == Offer.ALL:
            return None
        shadow = replace(turn, episode=one.shadow or b"", safeguard=Safeguard.SHADOW)
        record, one.shadow = learner.decide(shadow)[1], shadow.episode
        return record
