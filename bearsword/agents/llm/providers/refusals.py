"""Sort a failed request by its remedy. Providers agree on no status for any of these, so the words decide first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from json import dumps
from time import time

from bearsword.agents.llm.messages import RequestError
from bearsword.agents.llm.providers.keys import redact

LONGEST_WAIT = 120.0
MAX_ERROR_TEXT = 600


class Remedy(Enum):
    ASK_AGAIN = auto()
    """The model ran, and its reply was malformed or empty."""
    ASK_FOR_JSON = auto()
    SHORTEN = auto()
    ALTERNATE_ROLES = auto()
    DROP_THINKING = auto()
    DROP_IMAGES = auto()
    DROP_WISH = auto()
    WAIT = auto()
    ADD_CREDIT = auto()
    WAIT_A_DAY = auto()
    FIX_KEY = auto()
    FIX_MODEL = auto()
    NOTHING = auto()


# The first match wins. An error that quotes the model's reply could say anything, so those come first.
_WORDS = {
    Remedy.ASK_AGAIN: (
        r"finished with MALFORMED_|unknown items in responses api response|tool_use_failed|json_validate_failed"
        r"|output_parse_failed|failed_generation|error parsing tool call|failed to parse (tool call|input at pos)"
        r"|model produced invalid (sequence|content)"
    ),
    Remedy.ADD_CREDIT: (
        r"insufficient[_ ](quota|balance|credits?|funds)|credit balance is too low|credits are depleted|out of credit"
        r"|(any|all available) credits|spend(ing)?[_ ](cap|limit)|billing[_ ](hard[_ ]limit|not[_ ]active)"
        r"|specified (workspace )?api usage limits|exceeded_current_quota|budget has been exceeded"
    ),
    Remedy.WAIT_A_DAY: r"quotaId\W+\w*PerDay",
    Remedy.ASK_FOR_JSON: (
        r"(not|n't) support (tools|tool (use|call)|function call)|no endpoints found that support tool use"
        r"|(tools|tool (use|calling)|function calling)\W? (is|are) not (supported|enabled)"
        r"|enable-auto-tool-choice|tools param requires"
    ),
    Remedy.SHORTEN: (
        r"ContextWindowExceeded|context[_ ]length[_ ]exceeded|exceed_context_size|maximum (context|model|prompt) length"
        r"|(exceed|(greater|longer|larger) than|too large for|overflow)[^.]{0,60}context[_ ](length|size|window)"
        r"|context (length|size|window)( has been| is| was)? (exceeded|full)|context (the )?overflow"
        r"|(prompt|input) (is )?too long|max_(new_|completion_)?tokens\W+(is too large|must be (<=|less than))"
        r"|reduce (the length of|your message size)"
    ),
    Remedy.ALTERNATE_ROLES: r"role \W*user\W* after role|roles must alternate|should be alternating|tool call id was",
    Remedy.DROP_THINKING: r"invalid \W?signature\W? in \W?thinking|bound to a different conversation|block_binding",
    Remedy.DROP_IMAGES: (
        r"(not|n't|no endpoints found that) support (image|vision|multimodal)|not a multimodal model"
        r"|(image( input|_url)?s?|vision)\W? (is|are) (not|only) supported|missing data required for image input"
        r"|unknown variant \W?image_url|content\W? must be a string"
    ),
    Remedy.DROP_WISH: r"tool_choice|response_format",
    Remedy.FIX_KEY: r"AuthenticationError|api key not valid",
}
_STATUSES = {
    400: Remedy.DROP_WISH,
    401: Remedy.FIX_KEY,
    402: Remedy.ADD_CREDIT,
    403: Remedy.FIX_KEY,
    404: Remedy.FIX_MODEL,
    408: Remedy.WAIT,
    409: Remedy.WAIT,
    413: Remedy.SHORTEN,
    422: Remedy.DROP_WISH,
    429: Remedy.WAIT,
}
_DELAY = re.compile(r"(?:retry_?delay|retry[_ ]after|(?:retry|try again) in)\W+(\d[\d.hms]*(?: [a-z]+)?)", re.I)
_SECONDS = {"ms": 0.001, "mil": 0.001, "h": 3600, "m": 60}


class RefusalError(RequestError):
    def __init__(self, error: Exception, key: str | None) -> None:
        """It keeps nothing of `error` that could hold the key."""
        causes = list(_causes(error))
        self.words = redact("\n".join(map(_words, causes)), key)
        self.status: int = getattr(error, "status_code", None) or 0
        self.delay = _delay(causes, self.words)
        """The wait that the server asked for, in seconds."""
        self.remedy = self._sorted()
        turned_away = 400 <= self.status < 500 and self.status not in (408, 499) and self.remedy is not Remedy.ASK_AGAIN
        never_sent = any(type(cause).__name__ in ("ConnectError", "ConnectTimeout") for cause in causes)
        said = redact(str(error).partition("\nTraceback")[0], key)[:MAX_ERROR_TEXT].strip()
        super().__init__(said, may_be_billed=not (turned_away or never_sent))

    def _sorted(self) -> Remedy:
        worded = (remedy for remedy, pattern in _WORDS.items() if re.search(pattern, self.words, re.IGNORECASE))
        otherwise = Remedy.WAIT if self.status >= 500 else Remedy.NOTHING
        return next(worded, None) or _STATUSES.get(self.status, otherwise)

    @property
    def is_transient(self) -> bool:
        return self.remedy is Remedy.WAIT and (self.delay or 0) <= LONGEST_WAIT


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """LiteLLM rewords an error and drops parts of its body, which the errors beneath it still hold."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _words(error: BaseException) -> str:
    body = dumps(getattr(error, "body", None), default=str)
    return str(error).partition("\nTraceback")[0] + f"\n{body}"


def _delay(causes: list[BaseException], words: str) -> float | None:
    """From the header Retry-After, in seconds or as a date, or else from the body: "retryDelay": "7s", or 1m2.5s."""
    headers = getattr(causes[0], "litellm_response_headers", None) or {}
    asked = next((value for name, value in headers.items() if name.lower() == "retry-after"), "")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time())
    return max(map(_seconds, _DELAY.findall(words)), default=None)


def _seconds(written: str) -> float:
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|mil|h|m|)", written.lower())
    return sum(float(number) * _SECONDS.get(unit, 1) for number, unit in parts)
