"""Check a JSON schema, and make a validator of it that never fetches anything."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from bearsword.support.errors import UserError

# Named one by one, as the others are checked only where some further package happens to be installed.
_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


@_FORMATS.checks("date-time", raises=ValueError)
def _is_moment(value: object) -> bool:
    return not isinstance(value, str) or datetime.fromisoformat(value.upper()).tzinfo is not None


def validator_of(kind: str, schema: dict[str, Any]) -> Validator:
    draft = validator_for({"$schema": str(schema.get("$schema"))}, default=Draft202012Validator)
    try:
        draft.check_schema(schema)
    except SchemaError as error:
        raise UserError(f"The schema of {kind!r} is not valid at {error.json_path}: {error.message}.") from None
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    for reference in _references(root):
        if not _leads_within(root, reference):
            raise UserError(
                f"The schema of {kind!r} refers to {reference!r}, which is not a path within it. Put that part under "
                "`$defs`, and refer to it as '#/$defs/NAME'."
            )
    return draft(schema, registry=Registry(), format_checker=_FORMATS)


def _references(resource: Resource[Any]) -> Iterator[str]:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        yield str(resource.contents["$ref"])
    for part in resource.subresources():
        yield from _references(part)


def _leads_within(root: Resource[Any], reference: str) -> bool:
    try:
        Registry().resolver_with_root(root).lookup(reference)
    except Unresolvable:
        return False
    return reference == "#" or reference.startswith("#/")
