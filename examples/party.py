"""Facts that are saved in one conversation come back in a later one.

    python examples/party.py [MODEL]

Without a model's name it runs on the mock, which is taught below to split a sentence and to repeat what it recalls.
"""

import sys
import tempfile
from pathlib import Path

from bearsword.agents.llm.agent import Agent
from bearsword.agents.mock.fillers import Skill, gist
from bearsword.memory.store import NoteStore
from bearsword.workflows.steps import ForcedStep

TASK = "You are a personal assistant."
SAVE = ForcedStep(("memory_triple_new",), prompt="Save the fact that the user has just told you.")


def split_sentence(prompt, rng):
    subject, *predicate, thing = gist(prompt).removeprefix("User: ").rstrip(".").split()
    return {"subject": subject, "predicate": " ".join(predicate), "object": thing}


def assistant(model, notes):
    agent = Agent(model, TASK, store=NoteStore(notes, namespace="ann"), triples=True)
    agent.teach_mock(Skill({"memory_triple_new": split_sentence}, prose=lambda prompt, rng: prompt.section("triples")))
    return agent


def main(model="mock"):
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder) / "notes.db"
        with assistant(model, notes) as monday:
            for number, message in enumerate(["Tove is my best friend.", "Tove likes pizza."], start=1):
                monday.situation, monday.turn_name = f"User: {message}", f"Monday, turn {number}"
                monday.perform(SAVE)
        with assistant(model, notes) as friday:
            print(friday.reply(TASK, "What should I bring to my friend's party?"))


if __name__ == "__main__":
    main(*sys.argv[1:])
