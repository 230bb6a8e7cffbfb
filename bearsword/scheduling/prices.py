"""What memory costs, in the units of a task's reward."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bearsword.bandits.arms import FORCED, Write
from bearsword.support.checked import CheckedKeys
from bearsword.support.kernels import Array, Record, inline, record

Price = Annotated[float, Field(ge=0, le=1e6)]

# Beside `operation`, each is what that kind of operation costs on top of it.
PRICES = record(operation=np.float64, read=np.float64, append=np.float64, summary=np.float64)


class Prices(CheckedKeys):
    op_cost: Price = 0.02
    """What each read or write costs, unless it has a price of its own."""
    read_cost: Price | None = None
    append_cost: Price | None = None
    summary_cost: Price | None = None

    @staticmethod
    def in_words(keys: Mapping[str, Any], read: str) -> str:
        named = {read: "read_cost", "an append": "append_cost", "a summary": "summary_cost"}
        prices = ", ".join(f"{what} {keys.get(key, keys['op_cost']):g}" for what, key in named.items())
        return f"Prices: {prices}."

    def idle_prices(self) -> dict[str, str]:
        """The key that can have no effect, if there is one, with the reason."""
        is_idle = None not in (self.read_cost, self.append_cost, self.summary_cost)
        return {"op_cost": "each operation has a price of its own"} if is_idle else {}

    def prices(self) -> Array:
        own = (self.read_cost, self.append_cost, self.summary_cost)
        return np.array([(self.op_cost, *(0 if price is None else price - self.op_cost for price in own))], PRICES)

    def costs(self, *, one_search: bool = False) -> tuple[float, ...]:
        """Of each arm."""
        prices = self.prices().view(np.recarray)[0]
        return tuple(charge(prices, reads, write > 0, write == Write.SUMMARY) for reads, write in steps(one_search))


def steps(one_search: bool) -> list[tuple[int, int]]:
    """Each arm's count of reads, and its write. With `one_search`, its reads are one search that goes deeper."""
    return [(min(reads, 1) if one_search else reads, write) for reads, write in FORCED.tolist()]


@inline
def charge(prices: Record, reads: int, writes: int, summarised: bool) -> float:
    for_writes = (prices.summary if summarised else prices.append) * writes
    return float(prices.operation * (reads + writes) + prices.read * reads + for_writes)
