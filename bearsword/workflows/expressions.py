"""Conditions such as `not ${{done}}`, and text with `${{...}}` in it.

A placeholder becomes a reference to a value. The value is never pasted into the source, so no text from a note or
a model is evaluated.
"""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from simpleeval import DEFAULT_OPERATORS, InvalidExpression, SimpleEval

from bearsword.support.errors import UserError, suggest

MAX_SOURCE = 2_000
MAX_NODES = 150
MAX_TEXT = 100_000
MAX_NUMBER = 10**18

Value = str | bool | int | float | None
Functions = Mapping[str, Callable[..., Value]]

PURE_FUNCTIONS: Functions = {"len": len, "min": min, "max": max, "abs": abs, "int": int, "float": float, "str": str}

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_NOTE = r"memory[.:](?P<note>\d+|scratchpad)\b"
_PLACEHOLDER = re.compile(r"(?P<escaped>\$\$\{\{)|\$\{\{(?P<inner>.*?)(?P<end>\}\}|\Z)", re.DOTALL)
_QUOTED_NOTE = re.compile(rf"""\s*["']\[?{_NOTE}\]?["']\s*""", re.IGNORECASE)
_TOKEN = re.compile(
    rf"(?P<string>{_STRING})|{_PLACEHOLDER.pattern}|\b{_NOTE}"
    rf"|\blisten_ai\s*(?P<question>{_STRING})|\b(?P<word>and|or|not|in|if|else|true|false|null)\b|\n",
    re.IGNORECASE | re.DOTALL,
)
_SURROGATE = re.compile("[\\ud800-\\udfff]")
_CONSTANTS = {"true": "True", "false": "False", "null": "None"}


class ExpressionError(UserError):
    pass


def _on_numbers(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """On text, `*` and `%` could fill the memory."""

    def apply(left: Any, right: Any) -> Any:
        if isinstance(left, str) or isinstance(right, str):
            raise TypeError("this operator takes numbers, not text")
        return operation(left, right)

    return apply


_OPERATORS = {ast.Mult: _on_numbers(operator.mul), ast.Mod: _on_numbers(operator.mod)} | {
    kind: DEFAULT_OPERATORS[kind]
    for family in (
        (ast.Add, ast.Sub, ast.Div, ast.FloorDiv, ast.USub, ast.Not),
        (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    )
    for kind in family
}
_LEAVES = (ast.Constant, ast.Name, ast.Load, ast.And, ast.Or)
_ALLOWED = (*_OPERATORS, *_LEAVES, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp)


class Evaluator:
    def __init__(self, variables: Mapping[str, Value], functions: Functions) -> None:
        self._variables = variables
        self._engine = SimpleEval(_OPERATORS, {**PURE_FUNCTIONS, **functions})
        self._engine.nodes[ast.Name] = self._variable
        self._engine.nodes[ast.Constant] = self._constant

    def evaluate(self, source: str) -> Value:
        try:
            return checked(self._engine.eval(source, parse(source)))
        except UserError:
            raise
        except (InvalidExpression, ArithmeticError, TypeError, ValueError) as error:
            raise ExpressionError(f"cannot evaluate {source!r}: {str(error)[:200]}.") from None

    def number(self, source: str) -> float:
        value = self.evaluate(source)
        if not isinstance(value, int | float):
            raise ExpressionError(f"{source!r} should give a number, or true or false, not {str(value)[:40]!r}.")
        return float(value)

    def text(self, template: str) -> str:
        """The template with each placeholder's value in its place."""
        text = ""
        for part, is_source in _parts(template):
            text += as_text(self.evaluate(part)) if is_source else part
            checked(text)
        return text

    def expand(self, data: Any) -> Any:
        """Expand all the text in plain data. A lone placeholder keeps its value's type."""
        if isinstance(data, dict):
            return {key: self.expand(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.expand(item) for item in data]
        match _parts(data) if isinstance(data, str) else None:
            case None:
                return data
            case [(source, True)]:
                return self.evaluate(source)
            case _:
                return self.text(data)

    def _constant(self, node: ast.Constant) -> Any:
        return self.text(node.value) if isinstance(node.value, str) else node.value

    def _variable(self, node: ast.Name) -> Value:
        if node.id not in self._variables:
            raise ExpressionError(f"the variable {node.id!r} is not set here. {suggest(node.id, self._variables)}")
        return self._variables[node.id]


def checked(value: Value) -> Value:
    """The value, if it is within the limits that keep a loop from doubling it for ever."""
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise ExpressionError(f"text grew past the limit of {MAX_TEXT:,} characters.")
    if isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
        raise ExpressionError(f"a number grew past the limit of {MAX_NUMBER:.0e}.")
    return value


def as_text(value: object) -> str:
    return "" if value is None else str(value)


def escape(text: str) -> str:
    """A template that expands to exactly `text`."""
    return text.replace("${{", "$${{")


@lru_cache(maxsize=4096)
def parse(source: str) -> ast.expr:
    if len(source) > MAX_SOURCE:
        raise ExpressionError(f"an expression is longer than the limit of {MAX_SOURCE:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_python(source).strip(), mode="eval").body
    except ExpressionError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        example = """`${{tries}} < 3 and not ${{subwork_done}}`, or `listen_ai "Is it done?"`"""
        raise ExpressionError(f"{source!r} is not an expression. Write one like {example}.") from None
    nodes = list(ast.walk(tree))
    if len(nodes) > MAX_NODES:
        raise ExpressionError(f"an expression has more than the limit of {MAX_NODES} parts.")
    for node in nodes:
        if not _is_allowed(node):
            allowed = "variables, numbers, quoted text, + - * / // %, comparisons, in, and, or, not, and functions"
            raise ExpressionError(f"{source!r} uses {type(node).__name__}. An expression may use only {allowed}.")
    return tree


def sources(data: Any) -> Iterator[str]:
    """The expressions in the placeholders of plain data."""
    if isinstance(data, str):
        yield from (part for part, is_source in _parts(data) if is_source)
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from sources(item)


def references(source: str) -> Iterator[tuple[str, bool]]:
    """Each name that an expression uses, and whether it is called as a function."""
    nodes = list(ast.walk(parse(source)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    for node in nodes:
        if isinstance(node, ast.Name):
            yield node.id, node in called
        elif isinstance(node, ast.Constant):
            for inner in sources(node.value):
                yield from references(inner)


def _is_allowed(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, Value) and not _SURROGATE.search(str(node.value))
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name | ast.Attribute)  # An attribute is refused next, under its own name.
    return isinstance(node, _ALLOWED)


@lru_cache(maxsize=4096)
def _parts(template: str) -> tuple[tuple[str, bool], ...]:
    """The template's pieces, each with whether it is an expression."""
    parts: list[tuple[str, bool]] = []
    position = 0
    for match in _PLACEHOLDER.finditer(template):
        parts.append((template[position : match.start()], False))
        parts.append(("${{", False) if match["escaped"] else (_inside(match), True))
        position = match.end()
    parts.append((template[position:], False))
    return tuple(part for part in parts if part != ("", False))


def _inside(placeholder: re.Match[str]) -> str:
    if not placeholder["end"]:
        raise ExpressionError("a ${{ has no closing }}. Write $${{ for those characters themselves.")
    note = _QUOTED_NOTE.fullmatch(placeholder["inner"])
    return f"memory.{note['note']}" if note else placeholder["inner"].strip()


def _python(source: str) -> str:
    """Rewrite the forms that Python lacks."""

    def rewrite(token: re.Match[str]) -> str:
        if token["inner"] is not None:
            return f"({_python(_inside(token))})"
        if token["note"]:
            return f"note({token['note'].lower()!r})"
        if token["question"]:
            return f"listen_ai({token['question']})"
        if token["word"]:
            return _CONSTANTS.get(token["word"].lower(), token["word"].lower())
        return token[0].replace("\n", " ")

    return _TOKEN.sub(rewrite, source)
