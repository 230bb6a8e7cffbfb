"""Text environments and policies, as users would write them."""

import os
import re
import time

import gymnasium as gym

from bearsword.tasks.text.prompt import Prompt

WORDS = ["amber", "birch", "cedar", "delta"]


class Password(gym.Env):
    """A word is told, and is asked for on the last turn. With `told_once`, only a seed's first visit tells it."""

    observation_space = action_space = gym.spaces.Text(100)

    def __init__(self, length=10, told_once=False):
        self.length, self.told_once, self.seeds = length, told_once, set()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.word, self.turn = WORDS[self.np_random.integers(4)], 1
        text = "Hello again." if self.told_once and seed in self.seeds else f"The password is {self.word}."
        self.seeds.add(seed)
        return text, {"instructions": "Remember the word.", "valid_actions": ["wait"]}

    def step(self, action):
        if self.turn == self.length:
            return "Goodbye.", float(action == self.word), True, False, {}
        self.turn += 1
        if self.turn == self.length:
            return "Your password, please?", 0.0, False, False, {"valid_actions": WORDS}
        return f"Minute {self.turn} passes.", 0.0, False, False, {"valid_actions": ["wait"]}


gym.register("TestPassword-v0", Password, max_episode_steps=50)


def recall(text):
    told = re.findall(r"password is (\w+)", text)
    return "wait" if "please" not in Prompt.parse(text).observation else told[-1] if told else "pass"


def spin():
    while True:
        pass


FAULTS = {
    "raises": lambda: 1 / 0,
    "exits": lambda: __import__("sys").exit(3),
    "sleeps": lambda: time.sleep(3),
    "spins": spin,
    "backtracks": lambda: re.match(r"(a+)+$", "a" * 80 + "b"),
    "crashes": lambda: os._exit(7),
    "four values": lambda: ("a", 0, False, {}),
    "numbers": lambda: ([1, 2], 0, False, False, {}),
    "long": lambda: ("a" * 200_001, 0, False, False, {}),
    "nan": lambda: ("a", float("nan"), False, False, {}),
    "text reward": lambda: ("a", "1", False, False, {}),
    "flags": lambda: ("a", 0, "no", False, {}),
    "no info": lambda: ("a", 0, False, False, None),
    "one action": lambda: ("a", 0, False, False, {"valid_actions": "wait"}),
    "action numbers": lambda: ("a", 0, False, False, {"admissible_commands": [0, 1]}),
    "features": lambda: ("a", 0, False, False, {"features": {"x": "y"}}),
}


class Faulty(Password):
    def __init__(self, fault=None, where="step"):
        super().__init__()
        self.fault, self.where = FAULTS.get(fault), where
        if where == "make":
            self.fault()

    def reset(self, **keys):
        return self.fault() if self.where == "reset" else super().reset(**keys)

    def step(self, action):
        return self.fault() if self.fault and self.where == "step" and self.turn == 3 else super().step(action)

    def close(self):
        raise OSError("already closed")
