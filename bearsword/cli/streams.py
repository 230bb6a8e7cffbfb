"""Printing that works in any encoding, and that gives a terminal nothing to obey."""

import codecs
import io
import sys

from bearsword.support.phrases import printable

_STAND_INS = {"±": "+-", "…": "...", "▼": "@", "−": "-", "–": "-", "—": "-", "‘": "'", "’": "'", "“": '"', "”": '"'}


def tolerate_any_encoding() -> None:
    """What a stream cannot encode becomes a look-alike or an escape, and what it cannot decode becomes a mark."""
    codecs.register_error("stand_in", _stand_in)
    for stream, errors in (sys.stdout, "stand_in"), (sys.stderr, "stand_in"), (sys.stdin, "replace"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=errors)


def say(text: str, *, err: bool = False) -> None:
    """Print a model's or a file's text with no control character."""
    print(printable(text, " "), file=sys.stderr if err else sys.stdout, flush=True)


def put_out(text: str) -> None:
    """Print what may be kept as a file, such as YAML or CSV. Off a terminal it is exact, in UTF-8."""
    if sys.stdout.isatty():
        say(text)
    else:
        sys.stdout.buffer.write(f"{text}\n".encode())
        sys.stdout.flush()


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(letter) or ascii(letter)[1:-1] for letter in letters), error.end
