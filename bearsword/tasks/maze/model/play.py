"""A model's run in the maze, with each turn on its tape."""

from bearsword.agents.llm.agent import Agent
from bearsword.scheduling.play import RESET, Result
from bearsword.support.kernels import Array
from bearsword.tasks.maze.game.maps import glyph_rows
from bearsword.tasks.maze.game.names import OUTCOMES
from bearsword.tasks.maze.game.rules import grid_of
from bearsword.tasks.maze.game.text import WORDING
from bearsword.tasks.maze.model.player import MOVE, ModelPlayer, arm_schedule
from bearsword.tasks.maze.player_play import PlayerPlay
from bearsword.tasks.maze.settings import WorldSettings
from bearsword.tasks.protocol import ModelPlay


class ModelMaze(PlayerPlay, ModelPlay):
    def __init__(self, scenario: WorldSettings, agent: Agent) -> None:
        self.agent, self._player = agent, ModelPlayer(agent, self._schedule, scenario.traits)
        self.subtools = {"/maze": [agent.toolbox["get_surroundings"], agent.toolbox["check_goal"]]}
        self._logged_maze = b""
        super().__init__(scenario, lambda seed: self._player)

    def advance(self, arm: int, observation: Array) -> Result:
        if arm == RESET or self.agent.tape is None:
            return super().advance(arm, observation)
        player, game = self._player, self.seeding[0]
        grid = grid_of(game["maze"])
        before = {"episode": int(game["episodes"]) - 1, "position": [int(game["maze"]["x"]), int(game["maze"]["y"])]}
        changed = {} if grid.tobytes() == self._logged_maze else {"maze": glyph_rows(grid)}
        self._logged_maze = grid.tobytes()
        reward, *_, (_, _, outcome) = result = super().advance(arm, observation)
        action = WORDING["en"].actions[-1 if player.action is None else player.action]
        told = {
            "arm": arm,
            "action": action,
            "outcome": OUTCOMES[int(outcome)].name.lower(),
            "reward": round(reward, 9),
        }
        self.agent.log("turn", turn=player.turn, **before, **told, **changed)
        return result

    def _schedule(self, player: ModelPlayer, arm: int) -> None:
        if self.run_workflow is None:
            arm_schedule(player, arm)
        elif not self.run_workflow():
            self.agent.perform(MOVE)
