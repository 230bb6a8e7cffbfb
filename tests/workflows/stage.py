"""A real agent whose model says what a test tells it to, and otherwise plays the mock."""

from collections import deque
from pathlib import Path

import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import Reply, tool_call, transcript
from bearsword.agents.mock.model import MockModel
from bearsword.workflows.files import parse_workflow
from bearsword.workflows.runner import Runner
from tests.agents.llm.scripts import all_skills

KEYWORDS = Path(__file__).parents[3] / "shared" / "workflows" / "keywords.yaml"
needs_keywords = pytest.mark.skipif(not KEYWORDS.is_file(), reason="../shared/workflows/keywords.yaml is absent")


class Script:
    def __init__(self, *calls):
        self.calls = deque(calls)
        self.requests = []
        self.mock = MockModel(0, all_skills())

    def __call__(self, request, number):
        self.requests.append(request)
        if not self.calls:
            return self.mock(request, number)
        name, arguments = self.calls.popleft()
        return Reply({"role": "assistant", "content": None, "tool_calls": [tool_call(f"c{number}", name, arguments)]})

    def most(self, request):
        return Reply(None)

    def seen(self, index=-1):
        return transcript(self.requests[index].messages)


class Stage:
    """`marks` lists the calls of the tool `mark`, which shows the order in which steps ran."""

    def __init__(self, text, *calls, settings=None, **options):
        self.marks, self.events = [], []
        self.script = Script(*calls)
        self.agent = Agent("mock", "A task.", [self.mark, self.command], backend=self.script, **settings or {})
        self.runner = Runner(self.agent, parse_workflow(text, "w.yaml"), watch=self.events.append, **options)

    def mark(self, text: str) -> str:
        self.marks.append(text)
        return text

    def command(self) -> str:
        return self.mark("moved")

    def run(self, times=1):
        for _ in range(times):
            self.variables = self.runner.run()
        return self

    def tool(self, tool_name, /, **arguments):
        return self.agent.toolbox[tool_name].call(arguments)


def mark(text, more=""):
    return f'{{tool: mark, with: {{text: "{text}"}}{", " if more else ""}{more}}}'
