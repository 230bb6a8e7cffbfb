"""A model fills in a record under a JSON schema, and every later prompt shows it.

    python examples/guest_records.py [MODEL]

Without a model's name it runs on the mock, which fills a schema with its plainest values.
"""

import sys

from bearsword.agents.llm.agent import Agent
from bearsword.agents.mock.fillers import Skill
from bearsword.workflows.steps import ForcedStep

TASK = "You plan meals."
GUEST = {
    "type": "object",
    "properties": {"diet": {"enum": ["vegan", "vegetarian", "any"]}, "age": {"type": "integer", "minimum": 0}},
    "required": ["diet"],
    "additionalProperties": False,
}


def main(model="mock"):
    with Agent(model, TASK, records={"guest": GUEST}) as agent:
        agent.teach_mock(Skill(prose=lambda prompt, rng: prompt.section("records")))
        agent.situation = "User: Tove is coming on Friday. She has gone vegan."
        agent.perform(ForcedStep(("memory_record_save_guest",), {"name": "Tove"}, "Save what you know of her."))
        agent.records.pin("guest", "Tove")
        print(agent.reply(TASK, "May I serve omelettes?"))


if __name__ == "__main__":
    main(*sys.argv[1:])
