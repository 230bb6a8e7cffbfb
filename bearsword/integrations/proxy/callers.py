"""Whose notes a request may reach. Its key fixes the tenant, and the client can only name a user within that."""

import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import urlencode

from bearsword.integrations.prompt import CHAT, USER
from bearsword.integrations.proxy.settings import Users

_SESSION_HEADER = re.compile(r"x-(?:[a-z0-9-]+-)?session-id")


class Caller(NamedTuple):
    tenant: str
    user: str | None
    """The memory's name for the user, which begins with the tenant. None if the request names nobody."""

    def conversation(self, headers: Mapping[str, str], messages: Sequence[Any]) -> str:
        """A session's id if the client sends one, or else the first of the user's messages, which each turn repeats.

        The user's name is part of it, as the memory takes users with the same conversation to be in one thread.
        """
        sessions = [value for name, value in sorted(headers.items()) if value and _SESSION_HEADER.fullmatch(name)]
        opening = next((said.text for said in map(CHAT.read, messages) if said.role == USER), "")
        return _hashed(repr((self.user, sessions[0] if sessions else [opening])))


def caller_of(key: Any, headers: Mapping[str, str], general_settings: Mapping[str, Any], users: Users) -> Caller | None:
    """`key` is LiteLLM's `UserAPIKeyAuth`, and the headers' names are in lower case. None if there is no key.

    A key's alias and metadata play no part, since whoever may make a key may choose those.
    """
    # With such a mapping, LiteLLM overwrites the key's owner with a header that the client sends.
    mapped = _owner_header(general_settings.get("user_header_mappings"))
    owner = None if mapped else key.user_id
    if owner or (key.team_id and not mapped):
        tenant = urlencode({part: name for part, name in (("team", key.team_id), ("owner", owner)) if name})
    elif key.api_key:
        tenant = f"key={_hashed(key.api_key)}"  # A custom auth function may leave the secret itself there.
    else:
        return None
    if users == "owners":
        return Caller(tenant, tenant if owner else None)
    name = key.end_user_id or (mapped and headers.get(mapped))
    return Caller(tenant, f"{tenant}&{urlencode({'user': name})}" if name and name.strip() else None)


def _owner_header(mappings: Any) -> str | None:
    for one in mappings if isinstance(mappings, list) else [mappings]:
        is_owner = isinstance(one, Mapping) and str(one.get("litellm_user_role")).lower().endswith("internal_user")
        if is_owner and one.get("header_name"):
            return str(one["header_name"]).lower()
    return None


def _hashed(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
