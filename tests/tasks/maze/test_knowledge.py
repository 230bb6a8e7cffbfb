"""The scripted agent and the mock know exactly the cells that a model's prompt shows."""

import json
import re
from functools import partial

import numpy as np
import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import Reply
from bearsword.agents.mock.model import MockModel
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.bandits.arms import ARM_COUNT
from bearsword.envs.memory_env import MemoryEnv
from bearsword.memory.notes import MAX_TEXT
from bearsword.support.kernels import entry
from bearsword.tasks.maze.game.maps import glyph_rows
from bearsword.tasks.maze.game.names import Action
from bearsword.tasks.maze.game.rules import act, grid_of
from bearsword.tasks.maze.model import mock as mock_maze
from bearsword.tasks.maze.model.cells import UNSEEN, as_rows, positions
from bearsword.tasks.maze.model.player import ModelPlayer
from bearsword.tasks.maze.model.skill import maze_skill
from bearsword.tasks.maze.scripted.agent import MOST_APPENDS
from bearsword.tasks.maze.scripted.summary import summarise
from bearsword.tasks.registry import make_scenario
from tests.agents.llm.scripts import calls, prose

GLYPH_ROWS = re.compile(
    rf"(?:@\((-?\d+), (-?\d+)\)\n)?((?:[■□ＳＧ◎△▼？{UNSEEN}]{{2,}}(?:\n|$))+)(?:[^\n@]+\((\d+), (\d+)\))?"
)
_act = entry(lambda mazes, action: act(mazes[0], action))


def shown_cells(request):
    """Read from every word that is sent, with none of the mock's code."""
    texts = [message["content"] or "" for message in request.messages[1:]]
    texts += [call["function"]["arguments"] for message in request.messages for call in message.get("tool_calls", ())]
    cells = set()
    for text in texts:
        for left, top, block, x, y in GLYPH_ROWS.findall(text.replace("\\n", "\n").replace('"', "\n")):
            left, top = (int(left), int(top)) if left else (int(x) - 2, int(y) - 2) if "▼" in block else (0, 0)
            for down, row in enumerate(block.split()):
                cells |= {(left + across, top + down) for across, glyph in enumerate(row) if glyph != UNSEEN}
    return cells


def cells_of(rows):
    return {(x - 1, y - 1) for y, row in enumerate(rows.tolist()) for x in range(64) if row >> x & 1}


class Twin:
    """The mock, but for what chance decides: there it does as the scripted agent has just done."""

    def __init__(self, scenario):
        self.scripted = MemoryEnv(scenario)
        self.mock = MockModel(0, maze_skill(scenario.traits))
        self.most, self.lossy = self.mock.most, scenario.summary_loss > 0

    def step(self, arm):
        before = self.scripted.play.worlds["game"]["maze"].copy()
        result = self.scripted.step(arm)
        self.grid, self.armed = glyph_rows(grid_of(before[0])), before["armed"][0]
        for self.action in Action:
            maze = before.copy()
            ending = _act(maze, int(self.action)), (maze["x"][0], maze["y"][0])
            if ending == (result[4]["outcome"], result[4]["position"]):
                return result

    def __call__(self, request, number):
        tools = ParsedPrompt(request).ends_with
        if tools == ["command"]:
            self.move_request = request
            return self.reply(request, "command", {"action": self.action.name.lower()})
        if tools == ["memory_new"] and self.lossy:
            agents = self.scripted.play.state.agents
            newest = agents.agent[0]["note_count"] - 1
            kept, (x, y, *_) = cells_of(agents.pages[0, newest]), agents.notes[0, newest]
            assert kept <= shown_cells(request)
            rows = ["".join(map(partial(self.glyph, kept, y=y), range(-1, 17))) for y in range(-1, 17)]
            note = {"title": f"Around ({x}, {y})", "text": "\n".join(["@(-1, -1)", *rows])}
            return self.reply(request, "memory_new", note)
        return self.mock(request, number)

    def glyph(self, kept, x, y):
        inside = 0 <= y < len(self.grid) and 0 <= x < len(self.grid[0])
        return UNSEEN if (x, y) not in kept else self.grid[y][x] if inside else "■"

    def reply(self, request, tool, arguments):
        return Reply(prose(json.dumps(arguments, ensure_ascii=False)) if request.schema else calls((tool, arguments)))


def scripted_chart(twin):
    return twin.scripted.play.state.agents.agent[0]["planner"]["chart"]


def assert_same_knowledge(keys, settings, arms):
    scenario = make_scenario("large", wrong_note=0, **keys)
    twin = Twin(scenario)
    model = MemoryEnv(scenario, ModelPlayer(Agent("mock", "", backend=twin, force=scenario.force, **settings)))
    twin.scripted.reset(seed=3), model.reset(seed=3)
    maze = {(x, y) for x in range(scenario.size) for y in range(scenario.size)}
    for arm in arms(twin) if callable(arms) else arms:
        expected, played = twin.step(arm), model.step(arm)
        assert (played[0].tolist(), *played[1:]) == (expected[0].tolist(), *expected[1:])
        shown = shown_cells(twin.move_request) & maze
        assert cells_of(scripted_chart(twin)["known"]) & maze == shown
        prompt = ParsedPrompt(twin.move_request)
        assert cells_of(as_rows(*mock_maze.chart_of(prompt, mock_maze.view_of(prompt)))[0]) & maze == shown
        if scenario.keep_notes and not twin.armed:
            chart, in_prompt = scripted_chart(twin), mock_maze.chart_of(prompt, view := mock_maze.view_of(prompt))[0]
            for kind in ("bears", "swords"):
                planned_with = cells_of(chart[kind]) - {(view.x, view.y)}
                assert planned_with == set(map(tuple, positions(getattr(in_prompt, kind))))
        if expected[2] or expected[3]:
            twin.scripted.reset(), model.reset()


def some_arms(turns):
    random = np.random.default_rng(0)
    return random.integers(ARM_COUNT, size=turns) * (random.random(turns) < 0.5)


@pytest.mark.parametrize("force", ["prompt", "inject", "branch", "none"])
@pytest.mark.parametrize(
    "keys",
    [
        {"summary_loss": 0, "summary_cells": 60, "context": 6, "episode_turns": 70},
        {"summary_loss": 0.3, "note_size": 9, "context": 12, "interrupt": 0.05},
        {"summary_loss": 0, "map_note": True, "size": 11, "context": 2, "change_turn": 50, "later_context": 5},
    ],
    ids=["bounded", "lossy", "map"],
)
def test_both_know_what_the_prompt_shows(keys, force):
    assert_same_knowledge(keys | {"force": force}, {}, some_arms(100))


@pytest.mark.parametrize("force", ["prompt", "inject"])
def test_kept_notes_show_a_bear_or_a_sword_only_if_it_was_there_when_they_were_made(force):
    missed = []

    def writing_only_when_armed(twin):
        for arm in some_arms(150):
            armed = twin.scripted.play.worlds["game"]["maze"]["armed"][0]
            yield 1 + arm % 2 if armed else 6
            chart, truth = scripted_chart(twin), twin.scripted.play.state.agents.agent[0]["truth"]
            near = twin.scripted.play.state.agents.agent[0]["in_view"][: len(chart["known"])]
            if twin.scripted.play.worlds["game"]["turn"][0]:
                missed.append((truth["swords"] & chart["known"] & ~chart["swords"] & ~near).any())

    keys = {"visits": 4, "keep_notes": True, "size": 11, "context": 8, "episode_turns": 60, "summary_loss": 0}
    assert_same_knowledge(keys | {"force": force}, {}, writing_only_when_armed)
    assert any(missed)


@pytest.mark.parametrize("settings", [{"tool_calls": "json"}, {"language": "ja"}], ids=str)
def test_however_the_prompt_is_worded(settings):
    assert_same_knowledge({"force": "prompt", "summary_loss": 0}, settings, [2, 0, 0, 3, 0, 8, 0, 0, 0, 6] * 8)


def test_appends_start_a_new_note_about_when_a_models_note_is_full():
    env = MemoryEnv("large", size=41, slip=1, episode_turns=1000)
    env.reset(seed=0)
    for _ in range(MOST_APPENDS + 2):
        env.step(1)
    assert env.play.state.agents.agent[0]["note_count"] == 2
    appended_view = "\n@(10, 10)" + "\n■■■■■" * 5
    assert MAX_TEXT // len(appended_view) == MOST_APPENDS


@pytest.mark.parametrize(("most", "loss", "kept"), [(441, 0, 441), (200, 0, 169), (441, 0.2, 353), (441, 1, 1)])
def test_a_summary_keeps_the_nearest_cells_and_loses_each_by_chance(most, loss, kept):
    stream, counts, compiled = np.zeros(1, np.uint64), [], entry(summarise)
    for _ in range(100):
        cells = np.array([0, *[2**22 - 2] * 21, 0], np.uint64)
        compiled(cells, 23, 10, 10, 63, most, float(loss), stream)
        counts.append(len(cells_of(cells)))
        assert (10, 10) in cells_of(cells)
    assert np.mean(counts) == pytest.approx(kept, rel=0.01)
