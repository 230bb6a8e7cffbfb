"""A log as arrays, with no more in them than the statistics need."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.scheduling.live.tallies import TALLY
from bearsword.support.kernels import Array

CONVERSATION = np.dtype(
    [
        ("to_learner", np.bool_),
        ("share", np.float64),
        ("started", np.float64),
        ("last", np.float64),
        ("ended", np.bool_),
        ("end_reward", np.float64),  # NaN if there was none.
        ("whole", np.bool_),
        ("user", np.int64),  # From 1, or 0 where none was named.
    ]
)
TURN = np.dtype(
    [
        ("conversation", np.int64),  # Its place among the conversations.
        ("arm", np.int8),
        ("read_chances", np.float64, MAX_READS + 1),  # NaN where they are unknown.
        ("waiting", np.bool_),
        ("rewarded", np.bool_),
        ("reward", np.float64),  # The default, unless it was rewarded.
        ("cost", np.float64),
        ("replied", np.bool_),
        ("shadowed", np.bool_),  # Whether the learner looked on.
        ("tally", TALLY),
    ]
)


@dataclass(frozen=True)
class History:
    conversations: Array
    """In order of start."""
    turns: Array
    """In order of time."""
    rule_reads: dict[str, Array]
    """What each read rule would have read on each turn."""
    arm_prices: Array
    share: float
    reward_wait: float
    default_reward: float
    now: float
    recall: float = 1.0
    rates_some: bool = False
    """Whether a turn with no reward says nothing, as no default is set."""

    def only(self, conversations: Array, turns: Array | bool = True) -> Self:
        """Keep what both masks keep. A conversation that is left with no turn goes too."""
        places = np.flatnonzero(turns & conversations[self.turns["conversation"]])
        kept = self.turns.take(places)  # For records, this is many times faster than indexing.
        present = np.bincount(kept["conversation"], minlength=len(conversations)) > 0
        kept["conversation"] = (np.cumsum(present) - 1)[kept["conversation"]]
        rule_reads = {name: reads[places] for name, reads in self.rule_reads.items()}
        return replace(self, conversations=self.conversations.compress(present), turns=kept, rule_reads=rule_reads)

    def units(self) -> Array:
        """For each conversation, the number of what was drawn for a side: its user at that share, or else itself."""
        talks = self.conversations
        drawn = np.where(talks["user"] > 0, talks["user"], -np.arange(len(talks)))
        shares = np.unique(talks["share"], return_inverse=True)[1]
        numbers: Array = np.unique((drawn * len(talks) + shares) * 2 + talks["to_learner"], return_inverse=True)[1]
        return numbers

    def totals(self, values: Array | None = None) -> Array:
        """Each conversation's sum of a value of its turns, or else its number of turns."""
        return np.bincount(self.turns["conversation"], values, len(self.conversations)).astype(float)
