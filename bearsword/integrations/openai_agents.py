"""A `call_model_input_filter` for the OpenAI Agents SDK."""

from bearsword.support.errors import require_extra

require_extra("openai-agents", "agents")

from functools import partial
from typing import Any

from agents import Agent, Handoff, RunHooks, Trace, get_current_trace
from agents.run import CallModelData, ModelInputData

from bearsword.agents.llm import messages as chat
from bearsword.integrations.memory import Name, ScheduledMemory, Turn
from bearsword.integrations.openai_guardrails import checks_of, latest_message, read_message
from bearsword.integrations.prompt import CHAT, USER, Format, Prompt, from_chat
from bearsword.integrations.serving import Features


class MemoryFilter(RunHooks[Any]):
    """Notes go into the model's input, and never into the run's items or its session.

    Given as the run's `hooks` too, it passes the reply on to the memory.
    """

    def __init__(
        self, memory: ScheduledMemory, *, user: Name, conversation: Name | None = None, features: Features = None
    ) -> None:
        self.memory, self._user, self._conversation, self._features = memory, user, conversation, features
        self.turn_id: str | None = None
        """That of the latest run, for `memory.reward`."""
        self._trace: Trace | None = None
        self._first: Agent[Any] | None = None
        self._served: set[str] = set()
        self._notes = ""

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        prompt, agent = data.model_data.input, data.agent
        if self._first is None or self._trace is not get_current_trace():
            self._trace, self._first, self._served = get_current_trace(), agent, {agent.name}
            self._notes = ""
        if agent.name not in self._served:  # It is used as a tool, so its "user" is a model.
            return data.model_data
        self._served |= {to.agent_name if isinstance(to, Handoff) else to.name for to in agent.handoffs}
        if self._notes and _is_resent(prompt):
            return ModelInputData(prompt[1:], data.model_data.instructions)
        if agent is not self._first:  # A handoff may have rewritten the history, which brings no new words.
            return ModelInputData(Prompt(prompt, CHAT).with_notes(self._notes), data.model_data.instructions)
        turn = await self._turn(prompt)
        self.turn_id, self._notes = turn.id, turn.notes_text
        return ModelInputData(turn.messages, data.model_data.instructions)

    async def on_agent_end(self, context: Any, agent: Agent[Any], output: Any) -> None:
        if agent.name in self._served and output is not None:
            await self.memory.areplied(self.turn_id, str(output))

    async def _turn(self, prompt: list[Any]) -> Turn:
        """The message is saved once the guardrails have passed it, though the model does not wait for them."""
        keys: dict[str, Any] = {"user": self._user, "conversation": self._conversation, "features": self._features}
        take_turn = partial(self.memory.aturn, prompt, format=Format(read_message, chat.user), **keys)
        turn, checks = await take_turn(save=False), checks_of(get_current_trace(), latest_message(prompt))
        if checks.running:
            checks.when_passed.append(take_turn)
        elif not checks.failed:
            await take_turn()
        return turn


def _is_resent(prompt: list[Any]) -> bool:
    """Where the server keeps the history, the SDK takes a message that went with notes for one that never went.

    It then comes again, followed by the results of calls that are not in the prompt.
    """
    is_result = len(prompt) > 1 and str(prompt[1].get("type")).endswith(("_output", "_response"))
    return is_result and from_chat(prompt[0]).role == USER
