"""What a workflow is. A step in a file and an entry that a model schedules are the same `Step`."""

import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    PrivateAttr,
    Tag,
    model_validator,
)

from bearsword.support.errors import UserError, suggest
from bearsword.support.yamlfile import Location, plain_scalar
from bearsword.workflows import expressions
from bearsword.workflows.steps import SKIP
from bearsword.workflows.votes import Poll, Voter

MAX_TIMES = 20
MAX_ITERATIONS = 1_000
MAX_ROUNDS = 100
MAX_SAMPLES = 40
MAX_ENTRIES = 200
MAX_WORKFLOWS = 50

LEARN = "learn"
MAIN = "main"
MOVE = "command"
"""The tool that ends a turn. It runs once in a run, and no model can schedule it."""

_OR = re.compile(r"(?<=\s)OR(?=\s)", re.IGNORECASE)
_WORKFLOW_ID = re.compile(r"""[\s"'\[]*(?:workflow\s*:\s*)?([\w-]*)""")


def workflow_id(written: object) -> str:
    """Read an id in any of the ways that models write one.

    >>> {workflow_id(form) for form in (1002, "workflow:1002", "[workflow:1002] Tidy up", "Workflow:1002: Tidy up")}
    {'1002'}
    """
    match = _WORKFLOW_ID.match(str(written).casefold())
    return match[1] if match else ""


def alternatives(tool: str) -> list[str]:
    """The names in `A OR B`."""
    names = (name.strip() for name in _OR.split(tool))
    return list(dict.fromkeys(SKIP if name.casefold() == SKIP else name for name in names))


def lower(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _listed_numbers(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _samples_alone(value: Any) -> Any:
    return value if isinstance(value, dict | Vote) else {"samples": value}


def _probability(value: Any) -> float | str:
    if lower(value) == LEARN:
        return LEARN
    value = plain_scalar(value) if isinstance(value, str) else value
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValueError(f"a probability is a number from 0 to 1, or {LEARN!r}, not {str(value)[:40]!r}.")
    return float(value)


def _expression(source: Any) -> str:
    list(expressions.references(str(source)))
    return str(source)


def _template(data: Any) -> Any:
    for source in expressions.sources(data):
        _expression(source)
    return data


def variable_name(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{name[:40]!r} cannot name a variable. Use letters, digits and _, as in tries_left.")
    return name


def _initial_value(value: Any) -> Any:
    if not isinstance(value, expressions.Value):
        raise ValueError("a variable holds text, a number, true or false, not a list or keys.")
    return _template(expressions.checked(value))


def _built_in(kind: str) -> str:
    if ":" in kind:
        raise ValueError(f"a workflow imports no code, so its learner is a built-in kind, not {kind!r}.")
    return kind


def _own_id(name: str) -> str:
    if workflow_id(name) != name.casefold() or name.casefold() in ("", MAIN):
        raise ValueError(f"{name[:40]!r} cannot name a workflow. Use letters, digits, _ and -, and not {MAIN!r}.")
    return name.casefold()


Expression = Annotated[str, BeforeValidator(_expression)]
Variable = Annotated[str, AfterValidator(variable_name)]
Steps = Annotated[list["Step"], Field(max_length=MAX_ENTRIES)]
ExecMode = Annotated[Literal["persistent", "once"], BeforeValidator(lower)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        """Keys work in any letter case, and a key with no value counts as absent."""
        if not isinstance(data, dict):
            return data
        folded: dict[str, Any] = {}
        for key, value in data.items():
            if key.casefold() in folded:
                raise ValueError(f"duplicate key {key!r}, in another letter case.")
            folded[key.casefold()] = value
        return {key: value for key, value in folded.items() if value is not None}


class Branch(_Part):
    on: Expression
    steps: Steps = []
    else_steps: Steps = []


class Loop(_Part):
    on: Expression
    max_iterations: int = Field(default=10, ge=1, le=MAX_ITERATIONS)
    steps: Steps


class Vote(_Part):
    samples: int | None = Field(default=None, ge=2, le=MAX_SAMPLES)
    temperatures: Annotated[
        list[Annotated[float, Field(ge=0, le=2)]], BeforeValidator(_listed_numbers), Field(max_length=MAX_SAMPLES)
    ] = []
    models: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=200)]],
        BeforeValidator(_listed),
        Field(max_length=MAX_SAMPLES),
    ] = []
    by: Annotated[list[str], BeforeValidator(_listed)] = []
    agreement: Variable | None = None

    @model_validator(mode="after")
    def _asks_each_voter(self) -> Self:
        pairs = len(self._pairs())
        if not self.samples and not 2 <= pairs <= MAX_SAMPLES:
            raise ValueError(f"a vote takes 2 to {MAX_SAMPLES} samples, as in `vote: 5`, but this has {pairs}.")
        if self.samples and self.samples < pairs:
            raise ValueError(f"{self.samples} samples are too few for {pairs} pairs of a model and a temperature.")
        return self

    def poll(self, by: tuple[str, ...]) -> Poll:
        """`by` is this vote's, as the tools spell it."""
        pairs = self._pairs()
        return Poll(tuple(islice(cycle(pairs), self.samples or len(pairs))), by, ask_all=bool(self.agreement))

    def _pairs(self) -> list[Voter]:
        return [Voter(model, heat) for heat in self.temperatures or (None,) for model in self.models or (None,)]


@dataclass(eq=False)
class StepState:
    """What a step has besides its text. Two steps that read the same have different states."""

    where: str = ""
    """The file and line, for messages. Empty for an entry that the model scheduled."""
    spent: bool = False
    """Set when a `once` step has fired."""


class Step(_Part):
    name: str = ""
    tool: str = ""
    arguments: dict[str, Annotated[Any, AfterValidator(_template)]] = Field(default={}, alias="with")
    aux_prompt: Annotated[str, AfterValidator(_template)] = ""
    rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    vote: Annotated[Vote, BeforeValidator(_samples_alone)] | None = None
    prob: Annotated[Any, PlainValidator(_probability)] = 1.0
    times: int = Field(default=1, ge=0, le=MAX_TIMES)
    exec_mode: ExecMode = "persistent"
    pin: Annotated[Literal["none", "stack", "write"], BeforeValidator(lower)] = "none"
    condition: (
        Annotated[
            Annotated[Expression, Tag("<expression>")] | Annotated[Branch, Tag("<branch>")],
            Discriminator(lambda value: "<branch>" if isinstance(value, dict | Branch) else "<expression>"),
        ]
        | None
    ) = Field(default=None, alias="if")
    loop: Loop | None = Field(default=None, alias="while")
    steps: Steps = []

    _state: StepState = PrivateAttr(default_factory=StepState)

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        bodies = [self.tool, isinstance(self.condition, Branch), self.loop, self.steps]
        if sum(map(bool, bodies)) != 1:
            raise ValueError("a step needs exactly one of `tool`, `steps`, `while: {on, steps}` and `if: {on, steps}`.")
        if not self.tool and (self.arguments or self.aux_prompt or self.rounds):
            raise ValueError("`with`, `aux_prompt` and `rounds` belong on a step that has a `tool`.")
        if self.vote and (self.rounds or not self.tool):
            raise ValueError("`vote` belongs on a step that has a `tool` and no `rounds`: each voter answers at once.")
        if self.exec_mode == "once" and self.pin != "none":
            raise ValueError("a `once` step is removed when it has fired, so it cannot be pinned.")
        return self

    @property
    def state(self) -> StepState:
        return self._state

    @property
    def label(self) -> str:
        return self.name or self.tool or ("while" if self.loop else "steps" if self.steps else "if")

    @property
    def callee(self) -> str:
        """The id of the workflow that it names, if it names one."""
        return workflow_id({key.casefold(): value for key, value in self.arguments.items()}.get("workflow_id") or "")

    def conditions(self) -> dict[str, str]:
        """The expressions under `if` and `while`."""
        parts = {"if": self.condition, "while": self.loop}
        return {key: part if isinstance(part, str) else part.on for key, part in parts.items() if part}

    def blocks(self) -> Iterator[tuple[Location, list["Step"]]]:
        """The lists of steps inside this one."""
        if isinstance(self.condition, Branch):
            yield ("if", "steps"), self.condition.steps
            yield ("if", "else_steps"), self.condition.else_steps
        elif self.loop:
            yield ("while", "steps"), self.loop.steps
        elif self.steps:
            yield ("steps",), self.steps


class StepLearner(_Part):
    """What chooses the probability of each `prob: learn` step. Further keys are settings of its kind, or `hold`."""

    model_config = ConfigDict(extra="allow")

    kind: Annotated[str, BeforeValidator(lower), AfterValidator(_built_in)] = "thompson"
    rates: list[Annotated[float, Field(ge=0, le=1)]] = Field(default=[0.0, 0.25, 0.5, 1.0], min_length=2, max_length=21)


class Workflow(_Part):
    version: Literal[1] = 1
    name: str = ""
    description: str = ""
    pin: Annotated[Literal["none", "delete", "write"], BeforeValidator(lower)] = "none"
    env: dict[Variable, Annotated[Any, AfterValidator(_initial_value)]] = {}
    shared: Annotated[list[Variable], BeforeValidator(_listed)] = Field(default=[], alias="global")
    learner: StepLearner = StepLearner()
    reward: Expression | None = None
    meanwhile: Steps = []
    steps: Steps
    workflows: dict[Annotated[str, AfterValidator(_own_id)], "Workflow"] = Field(default={}, max_length=MAX_WORKFLOWS)

    _where: dict[str, str] = PrivateAttr(default_factory=dict)

    @property
    def where(self) -> dict[str, str]:
        """The file and line of each key, for messages."""
        return self._where

    def blocks(self) -> Iterator[tuple[Location, list[Step]]]:
        yield ("meanwhile",), self.meanwhile
        yield ("steps",), self.steps


def with_variables(workflow: Workflow, values: Mapping[str, expressions.Value]) -> Workflow:
    """The workflow with other starting values in its `env`. Text among them is never expanded."""
    for name in values.keys() - workflow.env.keys():
        raise UserError(f"The workflow's `env` has no variable {name!r}. {suggest(name, workflow.env)}")
    literal = {name: expressions.escape(value) if isinstance(value, str) else value for name, value in values.items()}
    return workflow.model_copy(update={"env": workflow.env | literal})


def walk(part: Workflow | Step, under: Location = ()) -> Iterator[tuple[Location, Step]]:
    """Every step inside, in the order written, with its key path."""
    for keys, steps in part.blocks():
        for index, step in enumerate(steps):
            location = (*under, *keys, index)
            yield location, step
            yield from walk(step, location)
