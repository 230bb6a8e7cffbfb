import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.workflows.expressions import Evaluator, ExpressionError, Value, escape

TRAP = '") or listen_ai("x") or ("${{n}}'


def evaluator(**variables):
    functions = {"note": lambda number: f"note {number}", "listen_ai": lambda question: question == "Is 2 even?"}
    return Evaluator({"n": 2, "done": False, "熊": "bear"} | variables, functions)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("not ${{done}}", True),
        ("NOT done AND TRUE", True),
        ("${{ n + 1 }} * 2", 6),
        ("1 < n <= 2\nand n % 2 == 0", True),
        ("${{memory.1002}}", "note 1002"),
        ('${{"memory:1002"}}', "note 1002"),
        ('"memory:1002"', "memory:1002"),
        ('"1002" in ${{memory.1002}}', True),
        ('"${{熊}}s" == "bears"', True),
        ('listen_ai "Is ${{n}} even?"', True),
        ('not listen_ai "AND?" and len(熊) == 4', True),
        ("1e-3 if done else 20_000", 20000),
    ],
)
def test_values(source, value):
    assert evaluator().evaluate(source) == value


def test_a_lone_placeholder_keeps_its_type():
    assert evaluator().expand({"a": ["${{n}}", "n=${{n}}", "$${{n}}", 3]}) == {"a": [2, "n=2", "${{n}}", 3]}


@pytest.mark.parametrize(
    "source",
    [
        "n.real",
        "''.join",
        "__import__('os')",
        "open('f')",
        "(lambda: 1)()",
        "[x for x in 熊]",
        "f'{n}'",
        "熊[0]",
        "9 ** 9",
        "熊 * 1000",
        "'%9999999d' % 1",
        "(n := 3)",
        "len",
        "max(1, 2, key=str)",
        "import os",
        "1; 2",
        r"'\ud800'",
        "",
        "${{n",
        "1 / 0",
        "1e18 * 10",
        "float('nan')",
        "-" * 1500 + "1",
        "1+" * 5000 + "1",
    ],
    ids=lambda source: source[:20],
)
def test_refused(source):
    with pytest.raises(ExpressionError):
        evaluator().evaluate(source)


@settings(derandomize=True, deadline=None)
@given(st.just(TRAP) | st.lists(st.sampled_from(["${{", "}}", "n", "$", '"', "1+1", " ", "\\"])).map("".join))
def test_a_value_is_never_evaluated(text):
    scope = evaluator(x=text)
    assert scope.evaluate("${{x}}") == scope.evaluate('"${{x}}"') == scope.text("${{x}}") == text
    assert scope.text(escape(text)) == text


PIECES = "${{ }} n done 熊 memory.1 listen_ai 'a' \" ( ) , + - * / % < == not and in if else len int str min 1 9e17 ."


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_source_gives_a_plain_value_or_is_refused(source):
    try:
        assert isinstance(evaluator().evaluate(source), Value)
    except ExpressionError as error:
        assert str(error).endswith(("?", "."))
