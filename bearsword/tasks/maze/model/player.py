"""An `Agent` as the player of the maze."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field

from bearsword.agents.llm.agent import CATALOGUE, Agent
from bearsword.agents.llm.messages import tagged
from bearsword.memory.episode import Episode
from bearsword.memory.notes import MAP_NOTE, Change, Note
from bearsword.support.errors import UserError
from bearsword.tasks.maze.game.actions import parse_action
from bearsword.tasks.maze.game.drawing import draw_view
from bearsword.tasks.maze.game.maps import GLYPHS, MARK
from bearsword.tasks.maze.game.names import NO_ACTION, Action, Cell
from bearsword.tasks.maze.game.text import WORDING, Sight
from bearsword.tasks.maze.model.places import Places
from bearsword.tasks.maze.model.skill import maze_skill
from bearsword.tasks.maze.player import Briefing, Move, Traits
from bearsword.tools import Tool, ToolError
from bearsword.workflows.lessons import draw_lesson
from bearsword.workflows.steps import ForcedStep

MOVE = ForcedStep(("command",))

# The list is a hint to the model. Any wording that `parse_action` reads is accepted.
ActionText = Annotated[str, Field(json_schema_extra={"enum": [action.name.lower() for action in Action]})]
Position = Annotated[list[int], Field(min_length=2, max_length=2)]
Schedule = Callable[["ModelPlayer", int], None]


def arm_schedule(player: "ModelPlayer", arm: int) -> None:
    player.agent.force(arm)
    player.agent.perform(MOVE)


class ModelPlayer:
    def __init__(self, agent: Agent, schedule: Schedule = arm_schedule, traits: Traits | None = None) -> None:
        """`schedule` takes a turn's steps, of which one must be `MOVE`. Only the mock takes on `traits`."""
        agent.teach_mock(maze_skill(traits or Traits()))
        self.agent = agent
        self.turn = 0
        """Turns finished in this run."""
        self._began_at = 0
        self._schedule = schedule
        self._prompts = agent.prompts
        self._language = agent.settings.language
        self._position = (0, 0)
        self.action: int | None = None
        """This turn's action, once it is chosen."""
        self._charged = (0, 0)
        for hint in ("bear_hint", "sword_hint"):
            agent.store.new(self._prompts(f"{hint}_title"), self._prompts(hint))
        self._episode, self._places = Episode(agent.store), Places(agent.store)
        self._is_acting = False
        agent.store.listeners.append(self._see)
        agent.relevant_notes = self._notes_for_here
        agent.toolbox.add(self.get_surroundings, self.check_goal, Tool.of(self.command, hidden=True))
        if agent.settings.snapshots:
            agent.use_camera(lambda: draw_view(self._sight.view, self._sight.armed))
        if agent.settings.quiz:
            agent.toolbox.add(Tool.of(self.answer_quiz, hidden=True))

    def begin(self, briefing: Briefing) -> None:
        agent, self._briefing = self.agent, briefing
        if briefing.force not in (None, force := agent.settings.force):
            raise UserError(f"The scenario has force: {briefing.force}, but this agent has force: {force}.")
        if briefing.lesson_due and self.turn > self._began_at and agent.settings.force != "none":
            self._draw_lesson(briefing.last_won)
        self._began_at = self.turn
        legend = WORDING[self._language].legend
        agent.task = self._prompts("maze_task", legend=legend, note_size=briefing.note_size)
        if briefing.notes_kept:
            agent.task += f"\n{self._prompts('maze_again')}"
        if briefing.lesson_due:
            agent.task += f"\n{self._prompts('maze_lessons')}"
        agent.forget(briefing.context)
        agent.boards.update(dict.fromkeys(agent.boards, ""))
        agent.memory.last_read.clear()
        self._quiz_is_due = agent.settings.quiz
        if not briefing.notes_kept:
            self._start_notes(briefing)

    def _start_notes(self, briefing: Briefing) -> None:
        agent = self.agent
        self._episode.take_back()
        self._episode = Episode(agent.store)
        if briefing.map_note:
            with self._acting():
                agent.store.install(MAP_NOTE, self._prompts("map_title"), self._prompts("map", map=briefing.full_map))
        self._places = Places(agent.store)

    def forget(self, context: int) -> None:
        self.agent.forget(context)

    def play(self, sight: Sight, arm: int) -> Move:
        agent, self._position, self.action = self.agent, sight.position, None
        self._sight, agent.turn_name = sight, f"turn {self.turn + 1}"
        with self._acting():
            if self._quiz_is_due:
                self._give_quiz()
            agent.situation = tagged("view", sight.text(self._language))
            self._schedule(self, arm)
        self.turn += 1
        self._places.update(sight.position)
        (reads, writes), self._charged = self._charged, (agent.counts.reads, agent.counts.writes)
        action = NO_ACTION if self.action is None else self.action
        return Move(action, agent.counts.reads - reads, agent.counts.writes - writes, len(self._places))

    def spreads(self) -> tuple[float, float]:
        return self.agent.search.spread(self.agent.memory.last_read), self.agent.search.spread()

    def command(self, action: ActionText) -> str:
        """Take this turn's one action."""
        if self.action is not None:
            raise ToolError("You have already acted this turn.")
        self.action = parse_action(action)
        return self._prompts("maze_sent")

    def get_surroundings(self) -> str:
        """See the current view again."""
        return self.agent.situation

    def check_goal(self) -> str:
        """Find out whether you have reached the goal."""
        return self._prompts("maze_goal")  # Reaching it ends the episode, so the answer is always no.

    def answer_quiz(self, goal: Position, marks: list[Position]) -> str:
        """Give the positions of the goal and of every ？, each as [x, y]."""
        goals, true_marks = self._find(GLYPHS[Cell.GOAL]), self._find(MARK)
        if tuple(goal) in goals and sorted(map(tuple, marks)) == true_marks:
            self.agent.counts.quizzes_right += 1
            return self._prompts("quiz_right")
        return self._prompts("quiz_wrong", goal=str(goals[0]), marks=", ".join(map(str, true_marks)))

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """Changes to the store within this block are the episode's own."""
        self._is_acting = True
        try:
            yield
        finally:
            self._is_acting = False

    def _see(self, change: Change) -> None:
        self._places.add(change)
        if self._is_acting:
            self._episode.add(change)

    def _draw_lesson(self, won: bool) -> None:
        """What is written here is not the episode's own, so no reset takes it back."""
        self.agent.situation = ""
        draw_lesson(self.agent, self._prompts("maze_won" if won else "maze_not_won", turns=self.turn - self._began_at))
        self._places.generalise()

    def _give_quiz(self) -> None:
        self._quiz_is_due, self.agent.situation = False, ""
        self.agent.counts.quizzes += 1
        self.agent.perform(ForcedStep(("answer_quiz",), prompt=self._prompts("quiz", map=self._briefing.full_map)))

    def _find(self, glyph: str) -> list[tuple[int, int]]:
        rows = self._briefing.full_map.split()
        return sorted((x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == glyph)

    def _notes_for_here(self) -> list[Note]:
        return self._places.best(self._position, self._briefing.note_size, self.agent.shown_notes(), CATALOGUE)
