"""LLM+P in the maze, with the whole map in view. Run it with: python -m examples.planning.maze [MODEL]"""

import re
import sys

import gymnasium

from bearsword.agents.llm.agent import Agent
from examples.planning.stand_in import plan_and_act, skill

STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
FACTS = {"▼": "at", "◎": "bear", "△": "sword"}


class Game:
    def __init__(self, seed, **arguments):
        self.env = gymnasium.make("BearSword/TextMaze-v0", render_mode="ansi", **arguments)
        self.legend = self.env.reset(seed=seed)[1]["legend"]
        self.actions, self.won = 0, False

    def act(self, action: str) -> str:
        """Take one action: up, down, left, right, take or fight."""
        sight, _, self.won, *_ = self.env.step(action)
        self.actions += 1
        return sight


def write_problem(prompt):
    rows = re.findall(r"^[■□ＳＧ◎△▼]+$", prompt, re.MULTILINE)
    cells = {(x, y): glyph for y, row in enumerate(rows) for x, glyph in enumerate(row) if glyph != "■"}
    name = {(x, y): f"c{x}-{y}" for x, y in cells}
    facts = [f"({FACTS[glyph]} {name[cell]})" for cell, glyph in cells.items() if glyph in FACTS]
    for way, (dx, dy) in STEPS.items():
        facts += [f"(leads {way} {name[x, y]} {name[x + dx, y + dy]})" for x, y in cells if (x + dx, y + dy) in cells]
    goal = next(name[cell] for cell, glyph in cells.items() if glyph == "Ｇ")
    return f"""(define (problem escape) (:domain bear-and-sword) (:objects {" ".join(name.values())} - cell)
      (:init {" ".join(facts)}) (:goal (at {goal})))"""


def call_for(action, way, *cells):
    return "act", {"action": way if action == "move" else action}


SKILL = skill(write_problem, call_for)


def play(model="mock", seed=0, maze=None, **settings):
    game = Game(seed, **maze or {})
    with Agent(model, "You are in a maze.", [game.act], **settings) as agent:
        agent.teach_mock(SKILL)
        ending = plan_and_act(agent, "maze.pddl", f"Reach the goal.\n{game.env.render()}{game.legend}")
    return ending, game


if __name__ == "__main__":
    ending, game = play(*sys.argv[1:])
    print(ending["solution"] or "No plan.", f"{'Won' if game.won else 'Lost'} after {game.actions} actions.", sep="\n")
