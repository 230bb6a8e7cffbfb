"""One answer against a vote of five, on PrefEval's choices. docs/workflows.md has the method and the result.

Run it with: python -m benchmarks.voting data/prefeval tapes/voting.jsonl
It needs the server of configs/reality.yaml. The same command again only replays its tape.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random
from typing import Literal

import numpy as np

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.tape_format import read_events
from bearsword.experiments.scoring.statistics import interval
from bearsword.tasks.conversation.data import load
from bearsword.tools import Tool
from bearsword.workflows.files import parse_workflow
from bearsword.workflows.runner import Runner

QUESTIONS, SAMPLES = 44, 5
LETTERS = "ABCD"
MODEL = {
    "model": "ollama_chat/smol-360M",
    "api_base": "http://127.0.0.1:18432",
    "tool_calls": "json",
    "embedder": "hashed",
    "temperature": 0,
    "max_tokens": 24,
    "timeout": 600,
    "options": {"num_ctx": 2048, "num_thread": 1},
}
ALONE = 'steps: [{tool: choose, aux_prompt: "${{question}}"}]'
VOTE = f"{ALONE[:-2]}, vote: {{samples: {SAMPLES}, temperatures: 0.7, agreement: agreement}}}}]"


def choose(letter: Literal["A", "B", "C", "D"]) -> str:
    """Choose an option."""
    return letter


def questions(folder):
    """Each as a prompt, with the letter of the option that respects the preference."""
    talks = load(folder, "report").conversations
    asked = [(talk, one) for talk in talks for one in talk.questions if len(one.choices) == len(LETTERS)]
    for talk, one in Random(0).sample(asked, QUESTIONS):
        options = [f"{letter}. {choice}" for letter, choice in zip(LETTERS, one.choices, strict=True)]
        lines = [talk.messages[one.evidence[0]].text, one.text, *options, "Which option suits me?"]
        yield "\n".join(lines), LETTERS[one.choices.index(one.answer)]


def play(folder, tape):
    """For each question: the right letter, the lone answer, the vote's answer and its agreement."""
    limits = Limits(calls=QUESTIONS * (1 + SAMPLES))
    tools = [Tool.of(choose, hidden=True)]
    with Agent(task="Recommend what suits the user.", tools=tools, tape=tape, limits=limits, **MODEL) as agent:
        for question, right in questions(folder):
            ends = []
            for text in ALONE, VOTE:
                agent.forget()
                ends.append(Runner(agent, parse_workflow(text), variables={"question": question}).run())
            yield right, ends[0]["result"], ends[1]["result"], ends[1]["agreement"]


def shown(values):
    return "{:.2f} ({:.2f} to {:.2f})".format(*interval(np.asarray(values, float), resolution=1.0))


def main(folder, tape):
    right, alone, voted, agreement = map(np.array, zip(*play(folder, tape), strict=True))
    ballots = [event["arguments"] for event in read_events(tape) if event["type"] == "ballot"][: len(right) * SAMPLES]
    letters = np.array([next(filter(LETTERS.__contains__, ballot), "") for ballot in ballots]).reshape(-1, SAMPLES)
    scores = {"one answer at 0": alone == right, "one sample at 0.7": (letters == right[:, None]).mean(axis=1)}
    won = (voted == right).astype(float)
    print(f"vote of {SAMPLES}: {shown(won)}")
    for name, score in scores.items():
        print(f"{name}: {shown(score)}; the vote gains {shown(won - score)}")
    print(f"mean agreement {agreement.mean():.2f}")
    for name, chosen in {"right": right, "at 0": alone, "sampled": letters.ravel(), "voted": voted}.items():
        print(f"{name}: {sorted(Counter(chosen.tolist()).items())}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
