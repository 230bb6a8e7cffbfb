"""A model saves a picture of the maze with a note, and is shown it again after it has forgotten all else.

    python examples/snapshot.py [MODEL]

Without a model's name it runs on the mock, which is sent the picture but cannot see it.
"""

import sys

import gymnasium

import bearsword  # noqa: F401 - registers the maze
from bearsword.agents.llm.agent import Agent
from bearsword.workflows.steps import ForcedStep


def answer(text: str) -> str:
    """Answer the user."""
    return text


def main(model="mock"):
    maze = gymnasium.make("BearSword/Maze-v0", render_mode="rgb_array")
    maze.reset(seed=0)
    with Agent(model, "You keep a record of a maze.", [answer], snapshots=True) as agent:
        agent.use_camera(maze.render)
        agent.perform(ForcedStep(("memory_snapshot_and_new",), {"title": "The maze at dawn"}, "Keep a picture."))
        agent.forget()

        note = agent.search.words("dawn")[0].note
        print(f"{note}\n({len(agent.snapshots.pictures(note.id)[1].data):,} bytes)")
        agent.perform(ForcedStep(("memory_read",), {"memory_id": note.name}))
        print(agent.perform(ForcedStep(("answer",), prompt="Where in the picture is the green square?")).value)


if __name__ == "__main__":
    main(*sys.argv[1:])
