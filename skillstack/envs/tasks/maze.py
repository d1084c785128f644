"""A user's robot in a maze, or in a scene with a goal."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.envs.tasks.floor import GOAL_TOLERANCE
from skillstack.envs.tasks.maze_map import MazeMap
from skillstack.envs.tasks.robot_observations import Upright, Walking
from skillstack.envs.tasks.task import Draws, Outcome, Start
from skillstack.envs.tasks.walking import StayUp
from skillstack.sim.ground import HeightMap
from skillstack.sim.legged.walls import diameter, with_walls
from skillstack.sim.legged.worlds import fixed_sites
from skillstack.sim.scene import State

# A stored run's maze depends on these, so they cannot change.
SLOW_WALK = 0.2  # of sqrt(g L), for a leg of length L: about 0.35 m/s for a Go2
EXTRA_SECONDS = 10.0
MAX_SECONDS = 600.0  # in a scene
START_SPREAD = 0.1  # of a cell


class Arrive(StayUp):
    """The reward is 1 on reaching the goal, and otherwise 0. That or a fall ends the episode."""

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        return self.body.observe(state, draws) | {"goal": draws["goal"]}

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        fallen, way = self.body.has_fallen(state), self.body.position(state) - draws["goal"]
        success = (way.norm(dim=-1) <= self.tolerance) & ~fallen
        return Outcome({"arrival": success}, fallen | success, success)


class CrossScene(Arrive):
    """To the site `goal` of its world.

    seconds: by default, enough to walk slowly once round all that is in it.
    """

    def __init__(self, body: Walking, seconds: float | None):
        robot, sites = body.robot, fixed_sites(body.robot.model)
        if "goal" not in sites or not isinstance(ground := robot.scene.ground, HeightMap):
            raise SkillstackError(
                'The scene needs <site name="goal" pos="X Y Z"/> in its <worldbody>, and '
                "may have a "
                "site named start."
            )
        self.goal = sites["goal"][:2]
        way = 2 * np.ptp(np.vstack([ground.bounds, self.goal, robot.start[:2]]), axis=0).sum()
        slow = way * robot.time_scale / (SLOW_WALK * robot.leg_length)
        super().__init__(body, seconds or math.ceil(EXTRA_SECONDS + min(slow, MAX_SECONDS)))

    def draw_start(self, random: np.random.Generator) -> Start:
        spread = START_SPREAD * diameter(self.body.robot) * random.uniform(-1, 1, 2)
        qpos, qvel, draws = self.body.draw_start(
            random, self.body.robot.start + np.r_[spread, 0, 0]
        )
        return Start(qpos, qvel, {"goal": self.goal} | draws)

    def aim(self, camera: Any, state: State) -> None:
        self.body.aim(camera, state)
        camera.elevation, camera.distance = -40, 10 * self.body.robot.leg_length


class SolveMaze(Arrive):
    """Each episode has one of the map's starts and one of its goals.
    cell: its side in metres. By default it is `diameters` times the robot's.
    seconds: by default, enough for the longest route at a slow walk.
    """

    def __init__(
        self,
        body: Walking,
        maze: MazeMap,
        cell: float | None,
        diameters: float,
        seconds: float | None,
    ):
        robot, size = body.robot, diameter(body.robot)
        self.map, self.cell = maze, cell or round(diameters * size, 2)
        if self.cell < size:
            raise SkillstackError(f"cell must be at least the robot's diameter, {size:.2f} m.")
        speed = SLOW_WALK * robot.leg_length / robot.time_scale
        seconds = seconds or math.ceil(EXTRA_SECONDS + maze.longest_route * self.cell / speed)
        super().__init__(replace(body, robot=with_walls(robot, self.cell * maze.walls())), seconds)
        self.tolerance = min(GOAL_TOLERANCE, self.cell / 2)

    def draw_start(self, random: np.random.Generator) -> Start:
        qpos, qvel, draws = self.body.draw_start(random)
        spread = random.uniform(-START_SPREAD, START_SPREAD, 2)
        qpos[:2] = self.cell * (random.choice(self.map.starts) + spread)
        return Start(qpos, qvel, {"goal": self.cell * random.choice(self.map.goals)} | draws)

    def aim(self, camera: Any, state: State) -> None:
        """Steeply enough to see a low robot between the walls."""
        self.body.aim(camera, state)
        is_tall = isinstance(self.body, Upright)
        camera.azimuth, camera.elevation = 90, -45 if is_tall else -70
        camera.distance = (3 if is_tall else 4) * self.cell
