"""The check for lone surrogates, which Python's strings can hold but SQLite and tapes cannot."""

import json

from bearsword.support.errors import UserError


def require_utf_8(what: str, value: object) -> None:
    """`value` is text, or JSON values. It is refused and not repaired, since that could make two jobs one."""
    try:
        json.dumps(value, ensure_ascii=False, default=str, skipkeys=True).encode()
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 20]
        raise UserError(f"{what} holds a lone surrogate, which is not UTF-8 text. Remove it from: {near!r}") from None
