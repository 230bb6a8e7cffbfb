"""A forced step that several samples answer apart. Only the majority's call is made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import to_json

from bearsword.agents.llm.context import Exchange
from bearsword.agents.llm.conversation import ChatHistory
from bearsword.agents.llm.enforcer import Enforcer
from bearsword.agents.llm.messages import user
from bearsword.agents.llm.session import Session
from bearsword.tools import Tool, ToolError
from bearsword.workflows.steps import StepResult
from bearsword.workflows.votes import Ballot, Majority, Poll, Voter

SAMPLING_TEMPERATURE = 0.7

SeeThrough = Callable[[Enforcer, Callable[[], Mapping[str, Tool]], Callable[[], None]], StepResult]


class _Booth(ChatHistory):
    """The conversation as one voter sees it. Nothing that is said here stays."""

    def __init__(self, conversation: ChatHistory) -> None:
        vars(self).update(vars(conversation))
        self.context, self.announcements = conversation.context.copy(), conversation.announcements.copy()

    def keep(self, exchange: Exchange) -> None:
        pass


@dataclass
class Election:
    enforcer: Enforcer
    """The step, as it would be taken without a vote."""
    session: Session
    see_through: SeeThrough
    tell: Callable[[str, Any], None]
    """Puts a heading and a result in the context."""
    log: Callable[..., None]

    def hold(self, poll: Poll, own_temperature: float | None) -> StepResult:
        enforcer = self.enforcer
        if own_temperature == 0:
            poll = replace(poll, voters=_warmed(poll.voters))
        failed_before = enforcer.counts.failed_steps  # A spoilt ballot is no failed step.
        majority = poll.count(self._ask)
        result = self._carry_out(majority) if majority else StepResult(None)
        enforcer.counts.failed_steps = failed_before + (result.tool is None)
        if not majority and enforcer.keep_on_ending:
            enforcer.conversation.keep(Exchange([user(enforcer.keep_on_ending)]))
        return result

    def _ask(self, voter: Voter) -> Ballot | None:
        """A voter has the step's own tools alone, and none of them runs."""
        enders = {name: replace(tool, charge=None) for name, tool in self.enforcer.enders.items()}
        booth, step = _Booth(self.enforcer.conversation), replace(self.enforcer.step, rounds=1)
        enforcer = replace(self.enforcer, step=step, enders=enders, conversation=booth, run=lambda tool, given: given)
        with self.session.answered_by(voter):
            result = self.see_through(enforcer, lambda: enders, lambda: None)
        self.log("ballot", **voter._asdict(), tool=result.tool, arguments=_written(result.value))
        return Ballot(result.tool, result.value) if result.tool else None

    def _carry_out(self, majority: Majority) -> StepResult:
        enforcer, (name, arguments) = self.enforcer, majority.ballot
        try:
            value = enforcer.run(enforcer.enders[name], dict(arguments))
            result = StepResult(name, value, majority.votes / majority.asked)
        except ToolError as error:
            result = StepResult(None, f"Error: {error}")
        call = f"{name}({_written(arguments)})"
        heading = enforcer.prompts("voted", votes=majority.votes, voters=majority.asked, call=call)
        self.tell("\n".join(filter(None, [enforcer.keep_on_ending, enforcer.step.prompt, heading])), result.value)
        return result


def _warmed(voters: tuple[Voter, ...]) -> tuple[Voter, ...]:
    """At the agent's temperature of 0, a model that is asked again would be paid for the same answer."""
    return tuple(
        voter._replace(temperature=SAMPLING_TEMPERATURE)
        if voter.temperature is None and voter in voters[:place]
        else voter
        for place, voter in enumerate(voters)
    )


def _written(arguments: Any) -> str:
    return to_json(arguments, fallback=str).decode()
