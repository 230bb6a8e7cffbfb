"""A run's lines of turns.csv and episodes.csv, kept compressed until the files are written."""

from collections.abc import Iterator

import numpy as np
from isal import isal_zlib as zlib  # The same format, several times as fast.

from bearsword.experiments.results.csv_lines import numbered_lines
from bearsword.scheduling.loop import Stretch
from bearsword.support.kernels import Array
from bearsword.tasks.protocol import Scenario

_PIECE = 1 << 16


class _Lines:
    def __init__(self, prefix: str, scenario: Scenario) -> None:
        self._prefix, self._scenario, self._packer = prefix, scenario, zlib.compressobj(1)
        self._pieces: list[bytes] = []

    def write(self, first: int, *columns: Array) -> None:
        self._pieces.append(self._packer.compress(numbered_lines(self._prefix, first, columns)))

    def packed(self) -> bytes:
        return b"".join([*self._pieces, self._packer.flush()])


def unpack(packed: bytes) -> Iterator[bytes]:
    unpacker = zlib.decompressobj()
    for start in range(0, len(packed), _PIECE):
        yield unpacker.decompress(packed[start : start + _PIECE])


class TurnLines(_Lines):
    def __init__(self, prefix: str, scenario: Scenario) -> None:
        super().__init__(prefix, scenario)
        self._turns = self._episodes = 0

    def add(self, stretch: Stretch) -> None:
        log, seen = stretch
        episodes = self._episodes + np.cumsum(log["ended"]) - log["ended"]
        names = ["arm", "probability", "reward", *["reads", "writes"] * bool(self._scenario.features)]
        own = self._scenario.turn_cells(log["info"]).values()
        self.write(self._turns + 1, episodes, *(log[name] for name in names), *own, *seen.T)
        self._turns += len(log)
        self._episodes += int(log["ended"].sum())


class EpisodeLines(_Lines):
    """An episode that the end of the run cuts short is listed too, as not `finished`."""

    def __init__(self, prefix: str, scenario: Scenario) -> None:
        super().__init__(prefix, scenario)
        self._episodes = 0
        self._unfinished: Array | None = None

    def add(self, stretch: Stretch) -> None:
        log = stretch.turns if self._unfinished is None else np.concatenate([self._unfinished, stretch.turns])
        ends = np.flatnonzero(log["ended"]) + 1
        self._unfinished = log[max(ends, default=0) :]
        self._write_episodes(log, ends)

    def packed(self) -> bytes:
        if self._unfinished is not None and len(self._unfinished):
            self._write_episodes(self._unfinished, np.array([len(self._unfinished)]))
        return super().packed()

    def _write_episodes(self, log: Array, ends: Array) -> None:
        if not len(ends):
            return
        log, starts = log[: ends[-1]], np.concatenate([[0], ends[:-1]])
        counted = [log["reads"], log["writes"], *self._scenario.episode_counts(log["info"]).values()]
        counts = [np.add.reduceat(one, starts, dtype=np.result_type(one, np.int64)).round(9) for one in counted]
        reward = np.add.reduceat(log["reward"], starts).round(9)
        self.write(self._episodes, ends - starts, log["ended"][ends - 1], log["won"][ends - 1], reward, *counts)
        self._episodes += len(ends)
