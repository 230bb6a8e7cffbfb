"""Ranked search over passages: SQLite's BM25, with English stemming and with pairs of characters for Japanese.

A replay works these results out again, so their order must never change. The note store's BM25 orders them otherwise.
"""

import re
import sqlite3
from collections.abc import Sequence

from bearsword.memory.notes import fold
from bearsword.tasks.research.documents import Passage

MAX_QUERY_TERMS = 64

_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")


class PassageIndex:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = {passage.number: passage for passage in passages}
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute("CREATE VIRTUAL TABLE passages USING fts5(words, content='', tokenize='porter unicode61')")
        rows = ((passage.number, _spaced(f"{passage.file} {passage.text}")) for passage in passages)
        self._db.executemany("INSERT INTO passages (rowid, words) VALUES (?, ?)", rows)

    def search(self, query: str, count: int) -> list[Passage]:
        """Passages that hold any word of `query`, best first. No character in it has a special meaning."""
        terms = list(dict.fromkeys(re.findall(r"\w+", _spaced(query))))[:MAX_QUERY_TERMS]
        if not terms:
            return []
        any_term = " OR ".join(f'"{term}"' for term in terms)
        rows = self._db.execute("SELECT rowid FROM passages(?) ORDER BY rank, rowid LIMIT ?", (any_term, count))
        return [self._passages[number] for (number,) in rows]


def _spaced(text: str) -> str:
    """Scripts without spaces are indexed by single characters and by pairs, so that 熊 and 出口 are both found."""

    def pieces(run: re.Match[str]) -> str:
        return f" {' '.join(run[0])} {' '.join(map(str.__add__, run[0], run[0][1:]))} "

    return _UNSPACED.sub(pieces, fold(text))
