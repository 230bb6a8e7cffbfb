"""The short texts that name things: a triple's parts, and a record."""

from bearsword.memory.spelling import caseless, plain
from bearsword.tools import ToolError


def one_line(what: str, text: object, longest: int) -> str:
    """The text on one line, so that it cannot pass for another entry of a prompt."""
    if not isinstance(text, str):
        raise ToolError(f"The {what} must be text, but got {repr(text)[:40]}.")
    line = " ".join(writable(text).split())
    if not line:
        raise ToolError(f"The {what} is empty.")
    if len(line) > longest:
        raise ToolError(f"The {what} holds {longest} characters at most, but got {len(line):,}. Use a note for more.")
    return line


def writable(text: str) -> str:
    """With a question mark for half a surrogate pair, which no file or tape can hold."""
    return text.encode(errors="replace").decode()


def key_of(name: str) -> str:
    """What two spellings of one name share. Accents count, as Thúy and Thủy are two people.

    >>> key_of(" Søren_BERG"), key_of("C++")
    ('søren berg', 'c++')
    """
    return " ".join(caseless(name).replace("_", " ").split())


def likeness_of(name: str) -> str:
    """What names share that a search takes for one."""
    return " ".join(plain(name).replace("_", " ").split())
