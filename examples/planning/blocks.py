"""LLM+P on blocks world. Run it with: python -m examples.planning.blocks [MODEL]"""

import re
import sys

from bearsword.agents.llm.agent import Agent
from bearsword.tools import ToolError
from examples.planning.stand_in import plan_and_act, skill

START = {"a": "table", "b": "table", "c": "a", "d": "c", "e": "b"}
WANTED = {"a": "b", "b": "c", "c": "d", "d": "e"}


class Table:
    def __init__(self):
        self.under = dict(START)

    def lift(self, block: str) -> str:
        """Pick up or unstack a block."""
        if block not in self.under or block in self.under.values() or "hand" in self.under.values():
            raise ToolError(f"{block} cannot be lifted now.")
        self.under[block] = "hand"
        return f"You hold {block}."

    def place(self, block: str, onto: str = "table") -> str:
        """Put down the block that you hold, or stack it."""
        is_free = onto == "table" or (onto in self.under and onto != block and onto not in self.under.values())
        if self.under.get(block) != "hand" or not is_free:
            raise ToolError(f"{block} cannot go on {onto} now.")
        self.under[block] = onto
        return f"{block} is on {onto}."


def in_words(under):
    return " ".join(f"{top} is on {below}." for top, below in under.items()).replace("table", "the table")


def write_problem(prompt):
    now, wanted = (re.findall(r"(\w+) is on (?:the )?(\w+)\.", part) for part in prompt.split("Wanted:"))
    facts = [f"(on-table {top})" if below == "table" else f"(on {top} {below})" for top, below in now]
    facts += [f"(clear {top})" for top in dict(now) if top not in dict(now).values()]
    return f"""(define (problem tower) (:domain blocks) (:objects {" ".join(dict(now))})
      (:init (hand-empty) {" ".join(facts)})
      (:goal (and {" ".join(f"(on {top} {below})" for top, below in wanted)})))"""


def call_for(action, block, other="table"):
    return ("place", {"block": block, "onto": other}) if action in ("put-down", "stack") else ("lift", {"block": block})


SKILL = skill(write_problem, call_for)


def play(model="mock", **settings):
    table = Table()
    with Agent(model, "You move blocks, one at a time.", [table.lift, table.place], **settings) as agent:
        agent.teach_mock(SKILL)
        ending = plan_and_act(agent, "blocks.pddl", f"Now: {in_words(START)}\nWanted: {in_words(WANTED)}")
    return ending, table.under


if __name__ == "__main__":
    ending, under = play(*sys.argv[1:])
    print(ending["solution"] or "No plan.", in_words(under), sep="\n")
