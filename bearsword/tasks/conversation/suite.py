"""The named scenarios, with prices worked out from counts of tokens."""

from typing import Any

OUTPUT_TOKEN = 4  # In prompt tokens, as providers charge.
OVERHEAD = 100  # The tokens of an operation's instruction or tool call.
SUMMARY_SHARE = 0.25  # Of the length of what it summarises.
GENERATED_TOKENS, LOCOMO_TOKENS, PREFEVAL_TOKENS = 20, 40, 20  # In a message, to the nearest ten.


def priced(
    context: int = 20, message: int = GENERATED_TOKENS, answer: int = 10_000, summary_rate: float = 1
) -> dict[str, Any]:
    """A right answer pays 1, and is worth `answer` prompt tokens. `summary_rate` scales the price of a summary.

    >>> priced()
    {'context': 20, 'read_cost': 0.01, 'append_cost': 0.018, 'summary_cost': 0.09, 'token_cost': 0.1}
    """
    tokens = {
        "read_cost": OVERHEAD,
        "append_cost": OVERHEAD + OUTPUT_TOKEN * message,
        "summary_cost": summary_rate * (OVERHEAD + context * message * (1 + OUTPUT_TOKEN * SUMMARY_SHARE)),
        "token_cost": 1000,
    }
    return {"context": context} | {price: count / answer for price, count in tokens.items()}


def with_users(**keys: Any) -> dict[str, Any]:
    """Every policy saves the same text, so a write of either kind pays only for its call."""
    prices = priced()
    return prices | dict.fromkeys(("append_cost", "summary_cost"), prices["read_cost"]) | {"returning": True, **keys}


SUITE: dict[str, dict[str, Any]] = {
    "conversation": priced(),
    "cheap-summaries": priced(summary_rate=0.1),
    "dear-summaries": priced(summary_rate=10),
    "short-context": priced(context=4),
    "long-context": priced(context=80),
    "not-worth-it": priced(answer=500),
    "returning": with_users(),
    "locomo": priced(message=LOCOMO_TOKENS) | {"data": "data/locomo/locomo10.json"},
    "prefeval": priced(context=4, message=PREFEVAL_TOKENS) | {"data": "data/prefeval"},
    "realmem": with_users(data="data/realmem", notes="facts", replies="data"),
}
