"""A user's legged robot in a maze."""

import math
from os import PathLike
from typing import Any

import numpy as np
from torch import Tensor

from skillstack.core.errors import SkillstackError, check_positive
from skillstack.envs.tasks.floor import GOAL_TOLERANCE
from skillstack.envs.tasks.legged import LeggedTask
from skillstack.envs.tasks.maze_map import DEFAULT_MAZE, read_maze
from skillstack.envs.tasks.task import Result, Start
from skillstack.sim.legged.walls import diameter, with_walls
from skillstack.sim.simulator import State

# A stored run's maze depends on these and on `cell_diameters`, so they cannot change.
SLOW_WALK = 0.2  # of sqrt(g L), for a leg of length L: about 0.35 m/s for a Go2
EXTRA_SECONDS = 10.0
START_SPREAD = 0.1  # of a cell


class MazeTask(LeggedTask):
    """The reward is 1 on reaching the goal, and otherwise 0. That or a fall ends the episode.

    Each episode has one of the map's starts and one of its goals.
    cell: its side in metres. By default it is twice the robot's diameter.
    seconds: by default, enough for the longest route at a slow walk.
    settings: `randomize` and overrides for the robot, as for `LeggedTask`.
    """

    cell_diameters = 2.0

    def __init__(
        self,
        robot: str | PathLike[str] | None = None,
        maze: str | PathLike[str] = DEFAULT_MAZE,
        *,
        cell: float | None = None,
        seconds: float | None = None,
        **settings: Any,
    ):
        self.map = read_maze(maze)
        if idle := settings.keys() & {"goal_radius", "costs", "survival_reward"}:
            raise SkillstackError(f"{min(idle)} has no effect in a maze.")
        super().__init__(robot, **settings)
        size = diameter(self.robot)
        self.cell = round(self.cell_diameters * size, 2) if cell is None else cell
        check_positive(cell=self.cell)
        if self.cell < size:
            raise SkillstackError(f"cell must be at least the robot's diameter, {size:.2f} m.")
        if seconds is None:
            speed = SLOW_WALK * self.robot.leg_length / self.cost.time
            seconds = math.ceil(EXTRA_SECONDS + self.map.longest_route * self.cell / speed)
        check_positive(seconds=seconds)
        self.time_limit = max(round(seconds / self.robot.dt), 1)
        self.tolerance = min(GOAL_TOLERANCE, self.cell / 2)
        self.robot = with_walls(self.robot, self.cell * self.map.walls())

    def draw_start(self, random: np.random.Generator) -> Start:
        qpos, qvel, goal = super().draw_start(random)
        spread = random.uniform(-START_SPREAD, START_SPREAD, 2)
        qpos[:2] = self.cell * (random.choice(self.map.starts) + spread)
        goal[:2] = self.cell * random.choice(self.map.goals)
        return Start(qpos, qvel, goal)

    def observe(self, state: State, goal: Tensor) -> dict[str, Tensor]:
        return super().observe(state, goal) | {"goal": goal[..., :2]}

    def result(self, before: State, state: State, goal: Tensor) -> Result:
        fallen = self.has_fallen(state, self.trunk(state))
        success = ((state.qpos[..., :2] - goal[..., :2]).norm(dim=-1) <= self.tolerance) & ~fallen
        return Result(success.to(state.qpos.dtype), fallen | success, success)

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation = [*state.qpos[:2].tolist(), 0], 90, -70
        camera.distance = 4 * self.cell

    def marker(self, state: State, goal: Tensor) -> tuple[list[float], float, float] | None:
        return [*goal[:2].tolist(), 0.002], self.tolerance, 0.002
