"""A `call_model_input_filter` for the OpenAI Agents SDK."""

from bearsword.support.errors import require_extra

require_extra("openai-agents", "agents")

from typing import Any

from agents import Agent, Handoff
from agents.run import CallModelData, ModelInputData

from bearsword.integrations.memory import Features, Name, ScheduledMemory


class MemoryFilter:
    """Notes go into the model's input, and never into the run's items or its session."""

    def __init__(
        self, memory: ScheduledMemory, *, user: Name, conversation: Name | None = None, features: Features = None
    ) -> None:
        self.memory, self._user, self._conversation, self._features = memory, user, conversation, features
        self.turn_id: str | None = None
        """That of the latest run, for `memory.reward`."""
        self._served: set[str] = set()

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        if not self._serves(data.agent):
            return data.model_data
        turn = await self.memory.aturn(
            data.model_data.input, user=self._user, conversation=self._conversation, features=self._features
        )
        self.turn_id = turn.id
        return ModelInputData(turn.messages, data.model_data.instructions)

    def _serves(self, agent: Agent[Any]) -> bool:
        """An agent that is used as a tool inherits the filter, but its "user" is a model, whose words are no notes."""
        if self._served and agent.name not in self._served:
            return False
        self._served |= {agent.name, *(to.agent_name if isinstance(to, Handoff) else to.name for to in agent.handoffs)}
        return True
