"""A learner's calls as they are logged, and repeated on another process's copy.

No text is logged, so the decisions of a class that is told the text are not repeated: it is rebuilt by `learn` alone.
"""

from collections.abc import Callable, Sequence

import numpy as np

from bearsword.bandits.candidates import CANDIDATE
from bearsword.bandits.informed import Outcome, Turn
from bearsword.scheduling.live.policy import LivePolicy
from bearsword.scheduling.live.records import DECIDE, FINISH, GIVE_UP, LEARN, OBSERVE, Call
from bearsword.support.kernels import Array


class Logged:
    def __init__(self, policy: LivePolicy, side: int, log: Callable[[Call], None]) -> None:
        self._policy, self._side, self._log = policy, side, log
        self.learns, self.is_informed = policy.learns, policy.is_informed
        self.takes_episode_reward = policy.takes_episode_reward
        self.offer, self.is_built_in, self.observes = policy.offer, policy.is_built_in, policy.observes
        self.pick, self.follow = policy.pick, policy.follow
        self.overruled, self.propensities, self.saved = policy.overruled, policy.propensities, policy.saved

    def decide(self, turn: Turn) -> tuple[int, bytes]:
        if not self._policy.is_built_in and self.is_informed:
            return self._policy.decide(turn)
        words = turn.words.tobytes() if self.is_informed and turn.words is not None else b""
        episode, features, arm = turn.episode, turn.features.tobytes(), -1
        try:
            arm, record = self._policy.decide(turn)
        finally:  # A call that fails may have changed it too.
            self._log(Call(DECIDE, self._side, episode, features, words, arm + 1, turn.tokens, turn.safeguard))
        return arm, record

    def observe(self, record: bytes, candidates: Array) -> None:
        self._log(Call(OBSERVE, self._side, record, more=candidates.tobytes()))
        self._policy.observe(record, candidates)

    def learn(self, record: bytes, outcome: Outcome) -> None:
        # Records are logged at one width. A user's are floats, so their padding reads as NaN.
        width, pad = max(len(one or b"") for one in (record, *outcome.recalled)), b"\0" if self.is_built_in else b"\xff"
        state, *recalled = (one.ljust(width, pad) if one else bytes(width) for one in (record, *outcome.recalled))
        self._log(Call(LEARN, self._side, state, b"", b"".join(recalled), outcome.gross, outcome.cost, outcome.imputed))
        self._policy.learn(record, outcome)

    def give_up(self, record: bytes) -> None:
        self._log(Call(GIVE_UP, self._side, record))
        self._policy.give_up(record)

    def finish(self, episode: bytes, reward: float) -> None:
        self._log(Call(FINISH, self._side, episode, reward=reward))
        self._policy.finish(episode, reward)


def repeat(policies: Sequence[LivePolicy], call: Call) -> None:
    policy = policies[call.side]
    if call.kind == DECIDE:
        features, words = np.frombuffer(call.observation, np.float32), np.frombuffer(call.more, np.uint16)
        arm, record = policy.decide(Turn(features, None, words, call.state, call.flag, int(call.cost)))
        # A copy on another host may have played another arm. Its reward is then learned from off-policy.
        if not policy.is_informed and call.reward not in (0, arm + 1):
            policy.give_up(record + call.observation)
    elif call.kind == OBSERVE:
        policy.observe(call.state, np.frombuffer(bytearray(call.more), CANDIDATE))
    elif call.kind == LEARN:
        records = (call.more[at : at + len(call.state)] for at in range(0, len(call.more), len(call.state)))
        recalled = [record if any(record) else None for record in records]
        outcome = Outcome(call.reward - call.cost, call.reward, call.cost, recalled, bool(call.flag))
        policy.learn(call.state + call.observation, outcome)
    elif call.kind == GIVE_UP:
        policy.give_up(call.state + call.observation)
    elif call.kind == FINISH:
        policy.finish(call.state, call.reward)
