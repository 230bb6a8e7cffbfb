"""Keep API keys out of everything that is saved or shown."""

import os
import re
from collections.abc import Iterable

SECRET_NAME = re.compile(r"(key|key_id|token|secret|password|credentials?|authorization|headers)$", re.IGNORECASE)


def redact(text: str, also: Iterable[str] = (), *, shortest: int = 6) -> str:
    """Blank the values of the environment's secrets, and of the variables named in `also`.

    Providers quote a refused key in their errors, and some put it in the URL.
    """
    secrets = [value for name, value in os.environ.items() if SECRET_NAME.search(name) or name in also]
    for secret in sorted((value.strip() for value in secrets), key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "[redacted]")
    return text
