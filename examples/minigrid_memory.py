"""MiniGrid's memory task in words, and a policy for it. Run `bearsword run configs/minigrid.yaml`."""

import re

import gymnasium as gym
import numpy as np
from minigrid.core.constants import DIR_TO_VEC, IDX_TO_COLOR, IDX_TO_OBJECT

from bearsword.tasks.text.prompt import Prompt

ACTIONS = ["turn left", "turn right", "go forward"]
COMPASS = ["east", "south", "west", "north"]
TASK = (
    "There is an object in the room at the west end of the hallway. Look at it. Then go to the east end, and step "
    "towards the object of the same kind."
)


class MemoryInWords(gym.Wrapper):
    """The rules and rewards are MiniGrid's. The words say only what the agent's own view shows."""

    def __init__(self, id="MiniGrid-MemoryS13-v0"):
        super().__init__(gym.make(id))
        self.observation_space, self.action_space = gym.spaces.Text(500), gym.spaces.Text(20)

    def reset(self, *, seed=None, options=None):
        view, _ = self.env.reset(seed=seed)
        return in_words(view), {"valid_actions": ACTIONS, "instructions": TASK}

    def step(self, action):
        number = ACTIONS.index(action) if action in ACTIONS else self.unwrapped.actions.done  # Which does nothing.
        view, reward, terminated, truncated, _ = self.env.step(number)
        return in_words(view), reward, terminated, truncated, {"valid_actions": ACTIONS}


def in_words(view):
    image, facing = view["image"], view["direction"]  # The agent is at [3, 6], and looks towards [3, 0].
    lines = [f"You face {COMPASS[facing]}. The cell ahead is: {IDX_TO_OBJECT[image[3, 5, 0]]}."]
    for across, along in np.argwhere(image[..., 0] > 3):  # Lower numbers are walls, floors and the unseen.
        east, south = DIR_TO_VEC[facing] * (6 - along) + DIR_TO_VEC[(facing + 1) % 4] * (across - 3)
        steps = [(east, "east"), (-east, "west"), (south, "south"), (-south, "north")]
        place = " and ".join(f"{count} {way}" for count, way in steps if count > 0)
        kind, colour, _ = image[across, along]
        lines.append(f"You see a {IDX_TO_COLOR[colour]} {IDX_TO_OBJECT[kind]}, {place}.")
    return "\n".join(lines)


def policy(text):
    """Go west until the object is in view, and then east. Take the match if the prompt shows it, or else guess."""
    prompt = Prompt.parse(text)
    now, cue = prompt.observation, re.search(r"a green (\w+), (?:\d \w+ and )?1 north", text)
    if "face west" in now:
        return "turn left" if cue else "go forward"
    if "face east" not in now:
        return "go forward" if re.search(r", 2 (north|south)\.", now) else "turn left"
    if "ahead is: wall" in now:
        return "turn right" if cue and f"{cue[1]}, 2 south" in now else "turn left"
    return "go forward" if prompt.history or cue else "turn left"
