"""The one reader of the JSON settings that people write: schemas, prompts and lists of servers."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from bearsword.support.errors import UserError
from bearsword.support.yamlfile import read_text


def read_json(path: Path) -> Any:
    """A key that is given twice is a mistake: one of its values would be lost."""
    text = read_text(path)
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
        json.dumps(data, ensure_ascii=False).encode()
        return data
    except UnicodeEncodeError:
        raise UserError(f"{path} has a \\u escape that is half of a character. Complete it, or remove it.") from None
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.{advice_on(error)}") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply.") from None
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}") from None


def advice_on(error: json.JSONDecodeError) -> str:
    """A sentence for the usual mistakes, with a space before it, or else nothing."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 3]
    if before.endswith(",") and rest.startswith(("}", "]")):
        return " Remove the trailing comma."
    if rest.startswith(("//", "/*", "#")):
        return " Remove the comment."
    if rest == "```":
        return " Remove the ``` lines around the JSON."
    if rest.startswith(("'", "“", "”")):
        return ' Put text in plain double quotes (").'
    if "escape" in error.msg:
        return " Write each backslash twice, or use / in a path."
    return "" if error.doc.strip() else " The file is empty."


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise ValueError(f"the key {key[:80]!r} is given twice.")
    return dict(pairs)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number.")
