"""A model that says what a test tells it to, with no server."""

from collections import deque

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import Reply, tool_call
from bearsword.agents.mock.model import MockModel
from bearsword.tasks.maze.model.skill import maze_skill
from bearsword.tasks.maze.player import Traits
from bearsword.tasks.research import mock as research
from bearsword.tools import Tool
from bearsword.workflows.steps import ForcedStep

ACT = ForcedStep(("act",))


def calls(*named):
    """A reply that makes these calls, each a name and its arguments."""
    made = [tool_call(f"id{index}", name, arguments) for index, (name, arguments) in enumerate(named)]
    return {"role": "assistant", "content": None, "tool_calls": made}


def prose(text):
    return {"role": "assistant", "content": text}


def all_skills(traits=None):
    """A stand-in for a real model is not told which task it is on."""
    maze = maze_skill(traits or Traits())
    return maze._replace(fillers={**maze.fillers, **research.SKILL.fillers}, habits=research.SKILL.habits)


class Script:
    """Gives its replies in order, and then plays as the mock. A reply of None is a context overflow."""

    def __init__(self, *replies):
        self.replies = deque(replies)
        self.requests = []
        self._mock = MockModel(0, maze_skill(Traits()))
        self.most = self._mock.most

    def __call__(self, request, number):
        self.requests.append(request)
        return Reply(self.replies.popleft(), 100, 10, 0.01) if self.replies else self._mock(request, number)

    def text(self, index=-1):
        return "\n".join(message["content"] or "" for message in self.requests[index].messages)

    def offered(self, index=-1):
        return {tool["name"] for tool in self.requests[index].tools}


def scripted(*replies, **settings):
    """An agent with a hidden tool `act`, its script, and the list of what it has done."""
    done, script = [], Script(*replies)

    def act(what: str) -> str:
        done.append(what)
        return f"Did {what}."

    return Agent("mock", "A task.", [Tool.of(act, hidden=True)], backend=script, **settings), script, done
