"""TextWorld's coin collector, and a policy for it. Run `bearsword run configs/coin-collector.yaml`."""

import re
from itertools import pairwise

import gymnasium as gym
import textworld
from filelock import FileLock
from platformdirs import user_cache_path
from textworld.challenges import coin_collector

from bearsword.tasks.text.prompt import Prompt

WAYS = ["north", "east", "south", "west"]
ACTIONS = [*(f"go {way}" for way in WAYS), "take coin"]


class CoinCollector(gym.Env):
    """Find the coin in a chain of rooms with dead ends, and take it. Each seed picks one of `games`."""

    observation_space, action_space = gym.spaces.Text(2000), gym.spaces.Text(20)

    def __init__(self, level=110, games=8):
        self.games = [textworld.start(game_file(level, number)) for number in range(games)]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.game = self.games[self.np_random.integers(len(self.games))]
        # The opening spells out the whole route, so we start from the first room's name.
        room = "-= " + plain(self.game.reset().feedback).partition("-= ")[2]
        return room, {"valid_actions": ACTIONS, "instructions": "Find the coin and take it."}

    def step(self, action):
        state, score, done = self.game.step(action if action in ACTIONS else "look")
        return plain(state.feedback), score, done, False, {"valid_actions": ACTIONS}

    def close(self):
        for game in self.games:
            game.close()


def game_file(level, number):
    """A game takes some seconds to make, so it is kept."""
    path = user_cache_path("bearsword", ensure_exists=True) / f"coins-{textworld.__version__}/{level}-{number}.z8"
    with FileLock(f"{path.parent}.lock"):
        if not path.exists():
            options = textworld.GameOptions()
            options.seeds, options.path = number, str(path)
            textworld.generator.compile_game(coin_collector.make({"level": level}, options), options)
    return str(path)


def plain(feedback):
    """Without the blank lines and the status line."""
    return re.sub(r"\n+", "\n", feedback.partition("\n>")[0]).strip()


def exits(room):
    return [way for way in WAYS if re.search(rf"\b{way}\b", room)]


def policy(text):
    """Keep a hand on the right wall, but pass any exit that a note shows to be a dead end."""
    prompt = Prompt.parse(text)
    here, dead_ends = prompt.observation, set()
    if "coin" in here:
        return "take coin"
    for note in prompt.notes:
        for before, after in pairwise(f"\n{note}".split("\n> go ")):
            way, _, room = after.partition("\n")
            if here in before and len(exits(room)) == 1 and "coin" not in room:
                dead_ends.add(way)
    heading = WAYS.index(prompt.history[-1][1].removeprefix("go ")) if prompt.history else 0
    ways = [WAYS[(heading + turn) % 4] for turn in (1, 0, 3, 2)]
    return f"go {min((way for way in ways if way in exits(here)), key=dead_ends.__contains__)}"
