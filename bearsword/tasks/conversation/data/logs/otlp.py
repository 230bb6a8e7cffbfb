"""OpenTelemetry's spans and events as flat records, from OTLP's JSON or from an SDK's console exporter."""

from collections.abc import Iterator
from typing import Any

from bearsword.tasks.conversation.data.logs.names import opened

_NESTING = (
    ("resourcespans", "resource_spans", "resourcelogs", "resource_logs"),
    ("scopespans", "scope_spans", "scopelogs", "scope_logs"),
    ("spans", "logrecords", "log_records"),
)


def is_otlp(data: dict[str, Any]) -> bool:
    return any(key in data for key in _NESTING[0])


def spans_of(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each has its attributes as keys, and those of its events and its resource."""
    if not is_otlp(data):
        if "gen_ai" in " ".join(span := _flat(data, data)) or any("span" in key for key in span):
            yield span
        return
    for resource in _inside(data, _NESTING[0]):
        for scope in _inside(resource, _NESTING[1]):
            yield from (_flat(span, resource) for span in _inside(scope, _NESTING[2]))


def _flat(span: dict[str, Any], around: dict[str, Any]) -> dict[str, Any]:
    flat = _attributes(around.get("resource"))
    for event in _inside(span, ("events",)):
        flat |= _attributes(event)
    context = span.get("context")
    flat |= {key: value for key, value in span.items() if isinstance(value, str) and key != "attributes"}
    return flat | (context if isinstance(context, dict) else {}) | _attributes(span)


def _inside(data: dict[str, Any], keys: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    for key in keys:
        if isinstance(listed := data.get(key), list):
            yield from (each for each in listed if isinstance(each, dict))


def _attributes(owner: Any) -> dict[str, Any]:
    attributes = opened(owner.get("attributes")) if isinstance(owner, dict) else None
    return dict(attributes) if isinstance(attributes, dict) else _pairs(attributes)


def _pairs(listed: Any) -> dict[str, Any]:
    pairs = (pair for pair in listed if isinstance(pair, dict)) if isinstance(listed, list) else ()
    return {str(pair.get("key")).lower(): _value(pair.get("value")) for pair in pairs}


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if not isinstance(inner, dict):
        return inner
    if kind.startswith("kvlist"):
        return _pairs(inner.get("values"))
    return list(map(_value, _inside(inner, ("values",))))
