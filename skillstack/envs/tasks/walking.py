"""A user's robot in its world: to walk well, to stay up, or to reach a goal."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from skillstack.envs.tasks.floor import Floor
from skillstack.envs.tasks.gait_rewards import GaitCosts, gait_weights
from skillstack.envs.tasks.robot_observations import Legged, Walking
from skillstack.envs.tasks.task import Draws, Marker, Outcome, SceneTask, Start
from skillstack.sim.scene import State

MAX_COST = 10.0  # above the cost of flailing, so that a clumsy learner still sees what is better


class StayUp(SceneTask):
    """A fall ends the episode, and each step until then earns `survival_reward`.

    The other tasks of a walking robot take its start, its observations and its camera from here.
    """

    def __init__(self, body: Walking, seconds: float, survival_reward: float = 1.0):
        self.body, self.scene, self.randomization = body, body.scene, body.randomization
        self.time_limit, self.weights = body.steps_in(seconds), {"alive": survival_reward}

    def draw_start(self, random: np.random.Generator) -> Start:
        return self.body.draw_start(random)

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        return self.body.observe(state, draws)

    def controls(self, state: State, draws: Draws, actions: Tensor) -> Tensor:
        return self.body.controls(state, actions)

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        fallen = self.body.has_fallen(state)
        return Outcome({"alive": ~fallen}, fallen)

    @property
    def metadata(self) -> dict[str, Any]:
        return self.body.metadata

    def aim(self, camera: Any, state: State) -> None:
        self.body.aim(camera, state)

    def pose_of(self, groups: Mapping[str, np.ndarray], qpos: np.ndarray) -> np.ndarray | None:
        """Level, at its present height."""
        robot = self.body.robot
        yaw = Rotation.from_rotvec([0, 0, np.arctan2(*groups["heading"][::-1])])
        upright = Rotation.from_quat(robot.settings.qpos[3:7], scalar_first=True)
        qpos[:2], qpos[3:7] = groups["position"], (yaw * upright).as_quat(scalar_first=True)
        qpos[robot.angles] = groups["body"][: len(robot.angles)] + robot.settings.pose
        return qpos

    def marker(self, state: State, draws: Draws) -> Marker | None:
        if "goal" not in draws:
            return None
        above = torch.cat([draws["goal"], self.body.entity.qpos(state)[2:3]])
        return Marker(
            [*draws["goal"].tolist(), float(self.scene.ground.height(above)) + 0.002],
            self.tolerance,
            0.002,
        )


class WalkWell(StayUp):
    """The reward is max(10 - the gait's costs, 0), so falling never pays. It names no direction.

    costs: weights that replace those in gait_rewards.py.
    survival_reward: takes the place of the 10, and the floor goes. It is for a level whose other
    objective already pays for staying up.
    """

    def __init__(
        self,
        body: Legged,
        seconds: float,
        costs: Mapping[str, float],
        survival_reward: float | None,
    ):
        super().__init__(body, seconds, MAX_COST if survival_reward is None else survival_reward)
        self.costs, self._least = GaitCosts(body), 0.0 if survival_reward is None else -math.inf
        self.weights = {**self.weights, **{x: -each for x, each in gait_weights(costs).items()}}

    def reward(self, terms: Tensor) -> Tensor:
        return terms.sum(-1).clamp(min=self._least)

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        trunk = self.body.trunk(state)
        terms = {"alive": torch.ones_like(state.seconds)} | self.costs(before, state, trunk)
        return Outcome(terms, self.body.has_fallen(state, trunk))


class ReachGoal(StayUp):
    """The reward is the progress towards a goal, which lies up to `goal_radius` away."""

    def __init__(self, body: Walking, seconds: float, goal_radius: float):
        super().__init__(body, seconds)
        self.floor = Floor(goal_radius)

    def draw_start(self, random: np.random.Generator) -> Start:
        qpos, qvel, draws = self.body.draw_start(random)
        return Start(qpos, qvel, {"goal": self.floor.draw_goal(qpos[:2], random)} | draws)

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        groups = self.body.observe(state, draws)
        return groups | self.body.observe_goal(groups, draws["goal"])

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        was, now = map(self.body.position, (before, state))
        progress, arrived = self.floor.progress(was, now, draws["goal"])
        fallen = self.body.has_fallen(state)
        assert arrived is not None
        return Outcome({"progress": progress}, fallen | arrived, arrived & ~fallen)

    def aim(self, camera: Any, state: State) -> None:
        self.body.aim(camera, state)
        camera.elevation, camera.distance = -35, 12 * self.body.robot.leg_length
