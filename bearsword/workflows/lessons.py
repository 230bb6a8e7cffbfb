"""Run the shipped lesson workflow on an agent that is busy with something else."""

from bearsword.tools import Toolbox
from bearsword.workflows.expressions import MAX_TEXT
from bearsword.workflows.files import read_workflow
from bearsword.workflows.runner import Runner
from bearsword.workflows.steps import Performer

LONGEST_ACCOUNT = MAX_TEXT // 2


def draw_lesson(agent: Performer, episode: str = "") -> None:
    """Call it as an episode ends, while the context still shows it. Of a long `episode`, the end is told."""
    own = agent.toolbox
    agent.toolbox = Toolbox(own.values())  # A runner replaces the step tools, which may be another runner's.
    try:
        Runner(agent, read_workflow("workflow:lesson"), variables={"episode": episode[-LONGEST_ACCOUNT:]}).run()
    finally:
        agent.toolbox = own
