"""An agent for any task: a model, its tools and notes, and the forced steps that it can be made to take."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from random import Random
from typing import Any, NoReturn, Self

from bearsword.agents.llm.boards import BoardTools
from bearsword.agents.llm.budget import Budget, Limits, budget_for
from bearsword.agents.llm.calls import Round, showing, shown
from bearsword.agents.llm.circuit_breaker import CircuitBreaker
from bearsword.agents.llm.context import Exchange
from bearsword.agents.llm.conversation import ChatHistory
from bearsword.agents.llm.enforcer import Enforcer
from bearsword.agents.llm.messages import Message, Model, ModelError, NoToolsError, Request, tagged, transcript, user
from bearsword.agents.llm.policy import Policy, PolicyModel, load_policy
from bearsword.agents.llm.prompts import Prompts
from bearsword.agents.llm.session import Session
from bearsword.agents.llm.settings import BOARDS, ModelSettings
from bearsword.agents.llm.structured import StructuredMemory
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.agents.llm.voting import Election
from bearsword.agents.mock.fillers import Skill
from bearsword.agents.mock.model import MockModel
from bearsword.bandits.arms import ARM_COUNT, FORCED, Write
from bearsword.memory.notes import KEYWORD_RECIPE_NOTE, SEARCH_HELP_NOTE, WRITE_HELP_NOTE, Note
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.snapshots import Camera
from bearsword.memory.tools import READS, WRITES, MemoryTools
from bearsword.support.awaiting import synchronous
from bearsword.support.errors import UserError, suggest
from bearsword.tools import Tool, Toolbox, ToolError
from bearsword.workflows.steps import SKIP, ForcedStep, StepResult

CATALOGUE = 12
LOGGED_CHARACTERS = 120
HELP_NOTES = {"keyword_recipe": KEYWORD_RECIPE_NOTE, "write_help": WRITE_HELP_NOTE, "search_help": SEARCH_HELP_NOTE}


def express_thought(thought: str) -> str:
    """Think aloud. This changes nothing."""
    return "Noted."


def skip() -> str:
    """Do nothing in this step."""
    return "Skipped."


def answer_yes_no(yes: bool) -> bool:
    """Answer the question."""
    return yes


_SKIP, _YES_OR_NO = Tool.of(skip), Tool.of(answer_yes_no)


class Agent:
    """A language model with notes and tools, which can be made to take steps within limits on spending."""

    def __init__(
        self,
        model: str | ModelSettings,
        task: str,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        *,
        context: int = 8,
        seed: int = 0,
        store: NoteStore | None = None,
        tape: str | Path | Tape | None = None,
        limits: Limits | Budget | None = None,
        backend: Model | None = None,
        **settings: Any,
    ) -> None:
        """
        Args:
            model: A LiteLLM model's name or `mock`, with any `ModelSettings` as further keywords.
            task: The system prompt.
            context: How many finished exchanges the model sees.
            tape: Where to log. A tape that exists is replayed first, and then continued.
            limits: What may be spent, the tape's past included. A paid model has `Limits()` by default.
            backend: Answers in place of the named model.
        """
        self.settings = (
            ModelSettings.of(model=model, **settings)
            if isinstance(model, str)
            else ModelSettings.of(**model.model_dump() | settings)
        )
        self.task = task
        self.seed = seed
        self.rng = Random(seed)
        self.prompts = Prompts(self.settings.language, self.settings.prompts)
        self.store = NoteStore() if store is None else store
        self.boards: MutableMapping[str, str] = {name: "" for name in BOARDS if getattr(self.settings, name)}
        self.situation = ""
        """How things stand now. Every prompt shows it, and it enters the context with the step that acts on it."""
        self.turn_name = ""
        """Saved with each triple as its source. Where it is empty, the step's number is, with the tape's name."""
        self.relevant_notes: Callable[[], Sequence[Note]] = self._notes_by_default
        """The notes whose titles a forced memory step shows, best first. `force: inject` reads from these."""
        self.between_rounds: Callable[[], None] | None = None
        self.last_result: Any = None

        header = {"agent": self.settings.essentials(), "seed": seed}
        self.tape = Tape(tape, header) if isinstance(tape, str | Path) else tape
        if backend is None and self.settings.is_mock:
            backend = MockModel(seed)
        elif backend is None and self.settings.policy:
            backend = PolicyModel(load_policy(self.settings.policy), self.settings.policy)
        self._backend = backend
        self._session = Session(self.settings, backend, self.store, self.tape, self._budget(limits))
        self.counts = self._session.counts
        self._breaker = CircuitBreaker(self.settings, self.counts)
        self.store, self.search = self._session.store, self._session.search
        self.embed = self._session.embed
        self.memory = MemoryTools(self.store, self.search, self.rng)
        own_tools = [*self.memory.tools(hidden=not self.settings.voluntary), *BoardTools(self.boards).tools()]
        self.toolbox = Toolbox([*own_tools, express_thought])
        self._structured = structured = StructuredMemory(self.settings, self._session, self.toolbox, self._turn)
        self.triples, self.records, self.snapshots = structured.triples, structured.records, structured.snapshots
        self.toolbox.add(*tools)
        self._conversation = ChatHistory(self._session, self.prompts, self.boards, self.settings.overflow != "trim")
        self._steps = self._memory_steps = 0
        self._pausing = False
        self.forget(context)
        for key, number in HELP_NOTES.items():
            self.store.install(number, self.prompts(f"{key}_title"), self.prompts(key))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.close(finished=error_type is None)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A model agent, or an environment with one, cannot be copied or pickled: a copy would spend the limits "
            "again, and write to the same notes and tape. Make another with the same settings, or fork the run's tape."
        )

    def close(self, *, finished: bool = True) -> None:
        """Close the tape, as the end of a `with` block does."""
        self._session.close(finished=finished)

    @property
    def replaying(self) -> bool:
        return self.tape is not None and self.tape.replaying

    def log(self, kind: str, **fields: object) -> None:
        """Put an event of your own on the tape, if there is one. A replay checks that it happens again."""
        if self.tape:
            self._session.log_notes()
            self.tape.log(kind, **fields)

    def recorded(self, function: Callable[..., Any]) -> Callable[..., str]:
        """Wrap a tool that has effects or whose answers vary, so that a replay takes its result from the tape."""

        @wraps(function)
        def once(**arguments: Any) -> str:
            return str(self.once(function.__name__, arguments, lambda: shown(synchronous(function)(**arguments))))

        return once

    def once(
        self, name: str, arguments: Mapping[str, Any], operation: Callable[[], Any], price: float | None = None
    ) -> Any:
        """The JSON value that `operation` gives, which a replay takes from the tape.

        With a `price` in US dollars, it counts against the limits as one call.
        """
        return self._session.tool_result({"name": name, "arguments": dict(arguments)}, operation, price)

    def forget(self, context: int | None = None) -> None:
        """Empty the context, and perhaps resize it. Notes and boards stay."""
        size = self._conversation.context.size if context is None else context
        if size < 1:
            raise UserError(f"`context` is at least 1, but got {size}.")
        self._conversation.restart(self.task, size)

    def shown_notes(self) -> set[tuple[int, int]]:
        """The id and modified time of each note that the context shows in full."""
        return self._conversation.context.shown_notes()

    def teach_mock(self, skill: Skill) -> None:
        """Show the mock how to do a task. A real model needs no showing."""
        if isinstance(self._backend, MockModel):
            self._backend.learn(skill)

    def call_policy_with(self, call: Callable[[Policy, str], Any]) -> None:
        """Where a policy stands in for the model, have `call` hand it each prompt."""
        if isinstance(self._backend, PolicyModel):
            self._backend.call = call

    def use_camera(self, camera: Camera) -> None:
        """Offer the snapshot tools. `camera` gives a picture of how things stand, and is called in a replay too."""
        self._structured.use_camera(camera)

    def announce(self, text: str) -> None:
        """Tell the model something with its next step."""
        self._conversation.announcements.append(text)

    def steps_of(self, arm: int) -> list[ForcedStep]:
        """The forced steps that an arm stands for."""
        if arm not in range(ARM_COUNT):
            raise UserError(f"An arm is a whole number from 0 to {ARM_COUNT - 1}, but got {arm!r}.")
        reads, write = FORCED[arm].tolist()
        steps = [ForcedStep((*READS, *self._structured.reads), prompt=self.prompts("read"))] * reads
        if write == Write.APPEND:
            return [*steps, ForcedStep((*WRITES, *self._structured.writes), prompt=self.prompts("append"))]
        if write == Write.SUMMARY:
            return [*steps, ForcedStep(("memory_new",), prompt=self.prompts("summary"))]
        return steps

    def force(self, arm: int) -> None:
        """Take an arm's reads and write."""
        for step in self.steps_of(arm):
            self.perform(step)

    def perform(self, step: ForcedStep) -> StepResult:
        """Let the model work until it calls one of the step's tools. The result's `tool` is None if it never did."""
        enders = {name: self._tool(name) for name in step.tools}
        charge = next((tool.charge for tool in enders.values() if tool.charge), None)
        if self.settings.force == "none" and charge and not step.arguments:
            return StepResult(SKIP)
        if self.settings.force == "inject" and self._is_free_read(step):
            step, enders = self._injected_read(), {"memory_read": enders["memory_read"]}
        if step.needs_no_model(enders):
            result = self._perform_alone(enders[step.tools[0]], step.arguments)
        elif charge and self.settings.force == "branch" and not step.poll:
            result = self._perform_aside(step, enders)
        else:
            result = self._enforce(step, enders, is_memory_step=charge is not None)
        made = enders[result.tool].charge if result.tool else None
        if counted := made or charge:
            self.counts.add_forced(counted, completed=made is not None)
        self._memory_steps = self._memory_steps + 1 if charge else 0
        return self._logged(step, result)

    def ask(self, question: str) -> bool:
        """Put a yes-or-no question to the model. No valid answer counts as no."""
        step = ForcedStep(("answer_yes_no",), prompt=self.prompts("ask", question=question), rounds=1)
        enders, earlier = {"answer_yes_no": _YES_OR_NO}, self.last_result
        enforcer = self._enforcer(step, enders, lambda: [self.situation])
        result = self._see_through(enforcer, lambda: enders, lambda: None)
        self.last_result = earlier
        return bool(self._logged(step, result).value)

    def answer(self, before: str = "", after: str = "") -> str:
        """The model's plain answer to its situation, with its context. Only this prompt shows `before` and `after`."""
        live = self._check_breaker()
        parts = [*self._structured.reminders(self.situation), before, self.situation, after]
        said: str = self._conversation.send(parts, system=self.task).get("content") or ""
        self._breaker.note(completed=bool(said.strip()), live=live)
        self.counts.empty_replies += not said.strip()
        return said

    def remember(self, answer: str) -> None:
        """Put the situation in the context, with this as the model's answer to it."""
        self._conversation.keep(Exchange([user(self.situation), {"role": "assistant", "content": answer}]))

    @contextmanager
    def for_one_turn(self) -> Iterator[None]:
        """Steps within this block push nothing out of the context, and are gone from it afterwards."""
        conversation, main = self._conversation, self._conversation.context
        conversation.context = main.copy()
        conversation.context.size = sys.maxsize
        try:
            yield
        finally:
            conversation.context = main

    def reply(self, system: str, text: str, tools: Sequence[Tool] = ()) -> str | None:
        """The model's plain answer to one message, with no context. None if that is too long for it.

        It is free to call any `tools` first, for up to `rounds` replies.
        """
        live = self._check_breaker()
        asked = user("\n".join([*self._structured.reminders(text), text]))
        messages = [{"role": "system", "content": system}, asked]
        said = self._with_tools(messages, tools) if tools else self._session.words(Request(messages))
        if said is not None:
            self._breaker.note(completed=bool(said), live=live)
        return said

    def _with_tools(self, messages: list[Message], tools: Sequence[Tool]) -> str | None:
        offered, described = {tool.name: tool for tool in tools}, list(map(self.prompts.definition, tools))
        for _ in range(self.settings.rounds):
            try:
                reply = self._session.complete(Request(messages, described))
            except NoToolsError:
                raise ModelError("The server offers this model no tools, so it cannot choose to use any.") from None
            if reply is None:
                return None
            if not reply.get("tool_calls"):
                return str(reply.get("content") or "").strip()
            (played := Round(ForcedStep(()), offered, self.counts)).answer(reply, self._run)
            messages = [*messages, *played.messages]
        return self._session.words(Request([messages[0], user(transcript(messages[1:]))]))

    def _logged(self, step: ForcedStep, result: StepResult) -> StepResult:
        self._steps += 1
        if self.tape:
            said = shown(result.value)[:LOGGED_CHARACTERS] if result.tool or result.value else ""
            self.log("step", ends_with=list(step.tools), tool=result.tool, result=said)
        return result

    def _turn(self) -> str:
        """A store in memory lasts for one run, so only a file needs to be told which."""
        run = self.tape.path.stem[:100] if self.tape and self.store.path else ""
        return self.turn_name or f"{run} step {self._steps + 1}".strip()

    def _tool(self, name: str) -> Tool:
        if name == SKIP:
            return _SKIP
        if name not in self.toolbox:
            raise UserError(f"A step forces the unknown tool {name!r}. {suggest(name, self.toolbox)}")
        return self.toolbox[name]

    def _is_free_read(self, step: ForcedStep) -> bool:
        """A read whose choice of note is not bound by arguments or by a prompt of its own."""
        plain = step.prompt in ("", self.prompts("read")) and not step.arguments
        return plain and "memory_read" in step.tools and set(step.tools) <= {*READS, *self._structured.reads}

    def _injected_read(self) -> ForcedStep:
        notes, in_context = self.relevant_notes(), self.shown_notes()
        unseen = [note for note in notes if (note.id, note.modified) not in in_context]
        numbers = [note.id for note in unseen or notes] or [SEARCH_HELP_NOTE]
        return ForcedStep(("memory_read",), {"memory_id": f"memory:{numbers[0]}"})

    def _notes_by_default(self) -> Sequence[Note]:
        if self.settings.force == "inject" and self.situation:
            notes = [hit.note for hit in self.search.semantic(self.situation, CATALOGUE + len(HELP_NOTES))]
        else:
            notes = self.store.recent(CATALOGUE + len(HELP_NOTES))
        return [note for note in notes if note.id not in HELP_NOTES.values()]

    def _perform_alone(self, tool: Tool, arguments: Mapping[str, Any]) -> StepResult:
        try:
            value = self._run(tool, tool.validate(arguments))
        except ToolError as error:
            self.counts.failed_steps += 1
            return StepResult(None, str(error))
        self._tell(self.prompts("done_for_you", tool=tool.name), value)
        return StepResult(tool.name, value)

    def _perform_aside(self, step: ForcedStep, enders: Mapping[str, Tool]) -> StepResult:
        conversation = self._conversation
        main, announcements = conversation.context, list(conversation.announcements)
        conversation.context = main.copy()
        try:
            result = self._enforce(step, enders, is_memory_step=True)
        finally:
            conversation.context = main
            conversation.announcements.extendleft(reversed(announcements))
        if result.tool not in (None, SKIP):
            self._tell(self.prompts("done_aside", tool=str(result.tool)), result.value)
        return result

    def _tell(self, heading: str, value: Any) -> None:
        text = "\n".join([*self._conversation.take_announcements(), heading, tagged("result", shown(value))])
        self._conversation.keep(
            Exchange([showing(value, user(text))], notes=[value] if isinstance(value, Note) else ())
        )

    def _enforce(self, step: ForcedStep, enders: Mapping[str, Tool], *, is_memory_step: bool) -> StepResult:
        def offer() -> dict[str, Tool]:
            return {tool.name: tool for tool in self.toolbox.offered(step.tools)} | dict(enders)

        if is_memory_step:
            takes_an_id = any("memory_id" in tool.parameters["properties"] for tool in enders.values())
            enforcer = self._enforcer(step, enders, lambda: [self.situation, self._catalogue() if takes_an_id else ""])
        else:
            label = f' after_memory_steps="{self._memory_steps}"' if self._memory_steps else ""
            enforcer = self._enforcer(step, enders, lambda: [self.situation], self.situation, label)
        if step.poll:
            election = Election(enforcer, self._session, self._see_through, self._tell, self.log)
            return election.hold(step.poll, self.settings.temperature)
        return self._see_through(enforcer, offer, self._pause)

    def _see_through(
        self, enforcer: Enforcer, offer: Callable[[], Mapping[str, Tool]], pause: Callable[[], None]
    ) -> StepResult:
        live = self._check_breaker()
        native = self.settings.tool_calls == "native" and self._session.offers_tools
        try:
            result = enforcer.see_through((enforcer.step.rounds or self.settings.rounds) if native else 0, offer, pause)
        except NoToolsError:
            result = enforcer.see_through(0, offer, pause)
        self._breaker.note(completed=result.tool is not None, live=live)
        if live:
            self._breaker.check()
        return result

    def _check_breaker(self) -> bool:
        """Return whether the next call is a real one. A replay costs nothing, and must go as far as its tape did."""
        live = not (self.settings.is_scripted or self.replaying or (self.tape and self.tape.replay_only))
        if live:
            self._breaker.check()
        return live

    def _enforcer(
        self, step: ForcedStep, enders: Mapping[str, Tool], scene: Callable[[], Sequence[str]], *rest: str
    ) -> Enforcer:
        def whole_scene() -> list[str]:
            return [*self._structured.reminders(self.situation or f"{self.task}\n{step.prompt}"), *scene()]

        return Enforcer(step, enders, self._conversation, self.prompts, self.counts, self._run, whole_scene, *rest)

    def _catalogue(self) -> str:
        headings = [note.heading for note in self.relevant_notes()[:CATALOGUE]]
        return tagged("notes", "\n".join(headings)) if headings else ""

    def _run(self, tool: Tool, arguments: dict[str, Any]) -> Any:
        try:
            self.last_result = value = tool.function(**arguments)
        except ToolError:
            self.counts.tool_errors += 1
            raise
        return value

    def _pause(self) -> None:
        if self.between_rounds and not self._pausing:
            self._pausing = True
            try:
                self.between_rounds()
            finally:
                self._pausing = False

    def _budget(self, limits: Limits | Budget | None) -> Budget | None:
        if isinstance(limits, Budget):
            return limits
        if (budget := budget_for(self.settings, limits)) and self.tape:
            budget.add_tape(self.tape.path)
        return budget
