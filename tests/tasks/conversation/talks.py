"""Small conversations for tests, and a way to play them turn by turn."""

import json

import numpy as np

from bearsword.scheduling.play import RESET
from bearsword.tasks.registry import make_scenario

NOTHING, APPEND, SUMMARY = 0, 1, 2
SEARCH = 3
"""Added to a write, as often as the search is deep: 2, 5 or 10 notes."""

HOME = {
    "messages": [
        {"id": "home", "text": "I moved to Leeds."},
        {"id": "pet", "text": "My cat is called Biscuit."},
        {"id": "rain", "text": "It rains again."},
        {"id": "last", "text": "Good night."},
    ],
    "facts": [
        {"text": "The user moved to Leeds.", "evidence": "home"},
        {"text": "Their cat is Biscuit.", "evidence": "pet"},
    ],
    "questions": [{"text": "Where have I moved?", "answer": "Leeds", "evidence": "home", "after": "last"}],
}


def saved(folder, *conversations):
    path = folder / "chats.jsonl"
    path.write_text("".join(f"{json.dumps(conversation)}\n" for conversation in conversations), encoding="utf-8")
    return path


def scenario_of(folder, conversation=HOME, **keys):
    return make_scenario(None, task="conversation", data=str(saved(folder, conversation)), **keys)


def played(play, arms, seed=0):
    """Each turn's info, with its reward and whether it was the last."""
    observation = np.zeros(play.width, np.float32)
    play.start(seed)
    play.advance(RESET, observation)
    results = [play.advance(arm, observation) for arm in arms]
    return [play.info(result[5]) | {"reward": result[0], "ended": result[1]} for result in results]
