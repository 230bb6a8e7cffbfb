"""A database's URL, which may hold a password and so is never shown."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from bearsword.support.databases import local_path
from bearsword.support.errors import UserError, require_extra

_URL = re.compile(r"postgres(?:ql)?://(?:(?P<login>[^@/]*)@)?(?P<place>[^?@]*)(?:\?(?P<query>[^@]*))?", re.IGNORECASE)
_HOST = r"(?:[\w.%~-]*|\[[\w:.%]+\])(?::\d*)?"
_PLACE = re.compile(rf"{_HOST}(?:,{_HOST})*(?:/[^/=&]*)?")
_OURS = {"schema": r"[a-z_][a-z0-9_]{0,62}", "connections": r"[1-9][0-9]{0,2}"}

MALFORMED = (
    "The database's URL is malformed. Write it as postgresql://user:password@host:5432/database, and percent-encode"
    " each @, /, % or space in a name or a password."
)


@dataclass(frozen=True)
class Address:
    """
    >>> address = Address.of("postgresql://ann:hunter2@db:5432/app?schema=trial&sslmode=require")
    >>> print(address)
    postgresql://db:5432/app (schema trial)
    """

    url: str = field(repr=False)
    """As libpq takes it."""
    place: str
    schema: str = "bearsword"
    connections: int = 4
    """That a process keeps for calls which somebody waits for. It keeps as many again for the background."""

    @classmethod
    def of(cls, url: str) -> "Address":
        # libpq would take the rest of a password with an @ or a / in it for a host, and quote that in its errors.
        if not (parts := _URL.fullmatch(url)) or not _PLACE.fullmatch(parts["place"]) or "\0" in url:
            raise UserError(MALFORMED)
        pairs = [pair.partition("=") for pair in (parts["query"] or "").split("&") if pair]
        ours = {name: value for name, _, value in pairs if name in _OURS}
        if not all(re.fullmatch(_OURS[name], value) for name, value in ours.items()):
            raise UserError("In a URL, schema has up to 63 small letters, digits and _, and connections is 1 to 999.")
        login = "" if parts["login"] is None else f"{parts['login']}@"
        query = "&".join("".join(pair) for pair in pairs if pair[0] not in _OURS)
        return cls(
            f"postgresql://{login}{parts['place']}{'?' * bool(query)}{query}",
            parts["place"],
            ours.get("schema", cls.schema),
            int(ours.get("connections", cls.connections)),
        )

    def __str__(self) -> str:
        return f"postgresql://{self.place} (schema {self.schema})"


Location = str | os.PathLike[str]
"""The path of an SQLite file, or the URL of a PostgreSQL database."""


def located(location: Location) -> Path | Address:
    if isinstance(location, str) and location.strip().lower().startswith(("postgresql://", "postgres://")):
        require_extra("postgres", "psycopg")
        return Address.of(location.strip())
    if re.search(r"\bpassword\s*=", os.fspath(location)):  # As a file's name, anyone could read it.
        raise UserError("Give a database as a URL, such as postgresql://user:password@host:5432/database.")
    return local_path(location)
