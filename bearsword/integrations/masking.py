"""Credentials of known kinds, replaced before a text is saved or searched for. The patterns are detect-secrets'."""

import re
from functools import cache

MASK = "[credential removed]"

_SHORTEST = 20  # A shorter match is as likely to be an order number.
_WINDOW, _OVERLAP = 4000, 2000  # Some patterns take quadratic time.
# Kinds that detect-secrets 1.5 has no pattern for.
_NEWER = re.compile(
    r"\b(?:sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|github_pat_\w{20,}|AIza[\w-]{35}"
    r"|ya29\.[\w-]{20,}|(?:hf|gsk|npm)_[A-Za-z0-9]{30,}|xai-[A-Za-z0-9]{30,})"
    r"|(?<=\bBearer )(?=[\w.~+/-]*\d)[\w.~+/-]{20,}"
    r"|(?i:(?<=secret_access_key)\W{1,5}[A-Za-z0-9/+]{40})",
    re.ASCII,
)
# detect-secrets finds only the first line of a private key.
_PRIVATE_KEY = re.compile(
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:END [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-*|\Z)"
    r"|PuTTY-User-Key-File-\d.*?(?:Private-MAC: \w+|\Z)",
    re.DOTALL,
)
_LONG_WORD = re.compile(rf"[!-~]{{{_SHORTEST}}}|://")
_REST_OF_TOKEN = re.compile(r"(?:[\w+/=-]|\.(?=\w))*", re.ASCII)


def mask_credentials(text: str) -> str:
    """It sends nothing anywhere: no key is checked against its provider.

    >>> mask_credentials("Use ghp_" + "a1" * 18 + ", or https://ann:hunter2@example.org.")
    'Use [credential removed], or https://ann:[credential removed]@example.org.'
    """
    text, kept, end = _PRIVATE_KEY.sub(MASK, text), [], 0
    for start, stop in sorted(_spans(text)):
        if start >= end:
            kept += [text[end:start], MASK]
        end = max(end, stop)
    return "".join([*kept, text[end:]])


def _spans(text: str) -> list[tuple[int, int]]:
    spans = []
    for start in range(0, len(text), _WINDOW - _OVERLAP):
        if _LONG_WORD.search(text, start, start + _WINDOW):
            password, *others = _patterns()
            spans += [found.span(1) for found in password.finditer(text, start, start + _WINDOW)]
            for found in (found for pattern in others for found in pattern.finditer(text, start, start + _WINDOW)):
                # A pattern may take in the space around a token, or stop before the token does.
                first, token = found.start() + found[0].find(found[0].strip()), found[0].strip().rstrip(".")
                rest = _REST_OF_TOKEN.match(text, first + len(token))
                if rest and len(token) >= _SHORTEST:
                    spans.append((first, rest.end()))
    return spans


@cache
def _patterns() -> list[re.Pattern[str]]:
    """The first is for the password in a URL. Importing takes a while, and most texts need none of them."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    kinds: dict[str, type] = dict(get_mapping_from_secret_type_to_class())
    password = kinds.pop("Basic Auth Credentials")
    for harmless in ("Public IP (ipv4)", "Private Key"):
        del kinds[harmless]
    lists = (getattr(kind, "denylist", ()) for kind in (password, *kinds.values()))
    return [*(pattern for patterns in lists for pattern in patterns), _NEWER]
