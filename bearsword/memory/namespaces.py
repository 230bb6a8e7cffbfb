"""The names that keep one file's notes apart, such as one for each user."""

from hashlib import blake2b

from bearsword.support.errors import UserError

DEFAULT_NAMESPACE = "default"
MAX_NAME = 200


def is_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME and name.isprintable() and name == name.strip()


def checked_name(name: object) -> str:
    """None and "" are refused, or all the users whose id went missing would share their notes."""
    if isinstance(name, str) and is_name(name):
        return name
    raise UserError(
        f"A namespace's name is 1 to {MAX_NAME} printable characters with no space at either end,"
        f" but got {repr(name)[:60]}."
    )


def key_of(name: str) -> bytes:
    """What a namespace's counters are filed under. They outlast it, and its name may be a person's."""
    return blake2b(name.encode(), digest_size=16).digest()
