"""Keep API keys out of everything that is saved or shown."""

import os
import re

SECRET_NAME = re.compile(
    r"(keys?|key_id|token|secret|password|credentials?|authorization|auth|headers)$", re.IGNORECASE
)
NO_KEY = "none"
"""Sent where no key may go, as LiteLLM would otherwise take one from the environment."""
BLANK = "[redacted]"
UNMISTAKABLE = 12
"""No text of this length is in a reply by chance."""

_SECRET_IN_AN_ADDRESS = re.compile(r"://[^/\s]*@|://\S*[?&][\w-]*(key|token|secret|sig)=", re.IGNORECASE)


def redact(error: str, key: str | None = None) -> str:
    """Blank the key that was sent, however short, and the environment's secrets. Providers quote a refused key."""
    for secret in _secrets(key, shortest=4):
        error = re.sub(re.escape(secret) if len(secret) >= 4 else rf"(?<!\w){re.escape(secret)}(?!\w)", BLANK, error)
    return error


def redact_reply(reply: str, key: str | None) -> str:
    """A key that is a short word or number, such as `ollama`, is left: the model may well mean that word."""
    for secret in _secrets(key, shortest=16):
        if len(secret) >= UNMISTAKABLE or (len(secret) >= 4 and not (secret.isalpha() or secret.isdigit())):
            reply = reply.replace(secret, BLANK)
    return reply


def secret_in(value: object, name: str = "") -> str | None:
    """The name of a setting, at any depth, that may hold a key."""
    if SECRET_NAME.search(name) or (isinstance(value, str) and _SECRET_IN_AN_ADDRESS.search(value)):
        return name
    if isinstance(value, dict):
        return next(filter(None, map(secret_in, value.values(), map(str, value))), None)
    items = value if isinstance(value, list | tuple) else ()
    return next(filter(None, (secret_in(item, name) for item in items)), None)


def _secrets(key: str | None, shortest: int) -> list[str]:
    """The longest first, as one may hold another."""
    found = {value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)}
    sent = [key] if key and key != NO_KEY else []
    return sorted([*(secret for secret in found if len(secret) >= shortest), *sent], key=len, reverse=True)
