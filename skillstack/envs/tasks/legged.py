"""A user's legged robot on an open floor."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from skillstack.core.constants import constant, entries
from skillstack.core.errors import SkillstackError, check_limits, check_numbers, check_positive
from skillstack.core.rotations import rotated, turned
from skillstack.envs.tasks.floor import Floor
from skillstack.envs.tasks.gait import GaitCost, Trunk
from skillstack.envs.tasks.randomization import Randomization
from skillstack.envs.tasks.task import Result, RobotTask, Start
from skillstack.sim.legged.robot import DEFAULT_ROBOT, LeggedRobot, load_robot
from skillstack.sim.legged.settings import deployment
from skillstack.sim.legged.symmetry import Mirrors, mirrors_of
from skillstack.sim.simulator import State

PLANAR_MIRROR, DOWN = np.diag([1.0, -1.0]), np.array([0.0, 0.0, -1.0])
MAX_COST = 10.0  # above the cost of flailing, so that a clumsy learner still sees what is better


class LeggedTask(RobotTask):
    """A fall ends the episode. The reward is max(10 - the gait's costs, 0), so falling never pays.
    It says nothing of where to go. With a `goal_radius` it is the progress towards a goal instead.

    costs: weights that replace those in gait.py.
    survival_reward: makes the reward that much less the costs, with no floor. It is for a level
    whose other objective already pays for staying up.
    randomize, absolute_friction: see randomization.py.
    overrides: of what is inferred from the robot's file, in sim/legged/settings.py.
    """

    robot: LeggedRobot
    default_robot = DEFAULT_ROBOT
    start_noise, start_drop = 0.2, 0.06  # shares of the action range, and of the leg length

    def __init__(
        self,
        robot: str | PathLike[str] | None = None,
        *,
        seconds: float = 10.0,
        goal_radius: float | None = None,
        randomize: bool | Mapping[str, Any] = False,
        costs: Mapping[str, float] | None = None,
        survival_reward: float | None = None,
        absolute_friction: bool = False,
        **overrides: Any,
    ):
        check_positive(seconds=seconds)
        check_limits(seconds=seconds)
        if goal_radius is not None and (costs or survival_reward is not None):
            raise SkillstackError(
                f"{'costs' if costs else 'survival_reward'} has no effect beside goal_radius, "
                "where the reward is the progress towards the goal."
            )
        if survival_reward is not None:
            check_numbers(survival_reward=survival_reward)
        self.survival_reward = survival_reward
        self.floor = Floor(goal_radius)
        self.randomization = (
            None if randomize is False else Randomization(randomize, absolute_friction)
        )
        max_delay = self.randomization.max_delay if self.randomization else 0.0
        self.robot = self._load(
            self.default_robot if robot is None else robot, overrides, max_delay
        )
        if self.robot.settings.fall_height >= self.robot.standing[2]:
            raise SkillstackError(
                f"fall_height must be under the standing height, {self.robot.standing[2]:.3f} m."
            )
        self.cost = GaitCost(self.robot, costs or {})
        self.time_limit = max(round(seconds / self.robot.dt), 1)
        # The trunk's axes that point along the world's x and z when it stands.
        upright = torch.tensor(self.robot.settings.qpos[3:7], dtype=torch.float64).expand(2, 4)
        axes = upright.new_tensor([[1, 0, 0], [0, 0, 1]])
        self._forwards, self._up = rotated(axes, upright, inverse=True).numpy()

    def _load(
        self, robot: str | PathLike[str], overrides: Mapping[str, Any], max_delay: float
    ) -> LeggedRobot:
        return load_robot(robot, overrides, max_delay)

    def draw_start(self, random: np.random.Generator) -> Start:
        """Just above the floor. `goal` is a place, and then what randomisation has drawn."""
        robot, qpos = self.robot, self.robot.standing.copy()
        noise = random.uniform(-self.start_noise, self.start_noise, len(robot.angles))
        qpos[robot.angles] += noise * robot.settings.action_range
        qpos[2] += self.start_drop * robot.leg_length
        drawn = self.randomization.draw(random) if self.randomization else np.zeros(0)
        goal = np.r_[self.floor.draw_goal(qpos[:2], random), drawn]
        return Start(qpos, np.zeros(robot.model.nv), goal)

    def observe(self, state: State, goal: Tensor) -> dict[str, Tensor]:
        """`body` is what the robot can measure on board, in the order of its `body_layout`."""
        robot, (qpos, qvel, _, actions, sensors) = self.robot, state
        body = [
            entries(qpos, robot.angles) - constant(robot.settings.pose, qpos),
            entries(qvel, robot.dofs),
            rotated(constant(DOWN, qpos), qpos[..., 3:7], inverse=True),
            qvel[..., 3:6],
            actions.clamp(-1, 1),
        ]
        forwards = rotated(constant(self._forwards, qpos), qpos[..., 3:7])
        yaw = torch.atan2(forwards[..., 1], forwards[..., 0])
        touching = robot.sensors.read(sensors).touching
        return self.floor.observe(torch.cat(body, dim=-1), qpos[..., :2], goal[..., :2]) | {
            "heading": torch.stack([yaw.cos(), yaw.sin()], dim=-1),
            "velocity": turned(qvel[..., :2], yaw.cos(), -yaw.sin()),
            "ground": torch.cat([qpos[..., 2:3], qvel[..., 2:3], touching], dim=-1),
        }

    def result(self, before: State, state: State, goal: Tensor) -> Result:
        fallen = self.has_fallen(state, trunk := self.trunk(state))
        places = before.qpos[..., :2], state.qpos[..., :2], goal[..., :2]
        progress, success = self.floor.progress(*places)
        if success is not None:
            return Result(progress, fallen | success, success & ~fallen)
        cost = self.cost(before, state, trunk)
        if self.survival_reward is None:
            return Result((MAX_COST - cost).relu(), fallen, None)
        return Result(self.survival_reward - cost, fallen, None)

    def has_fallen(self, state: State, trunk: Trunk) -> Tensor:
        settings = self.robot.settings
        tilted = trunk.up[..., 2] < math.cos(math.radians(settings.fall_tilt))
        return tilted | (state.qpos[..., 2] < settings.fall_height)

    def trunk(self, state: State) -> Trunk:
        orientation = state.qpos[..., 3:7]
        vectors = constant(self._up, orientation), state.qvel[..., 3:6]
        return Trunk(*(rotated(each, orientation) for each in vectors))

    def variation(self, goal: np.ndarray) -> dict[str, np.ndarray]:
        return self.randomization.fields(self.robot, goal[2:]) if self.randomization else {}

    def push(self, state: State, goal: Tensor) -> Tensor | None:
        if self.randomization is None:
            return None
        return self.randomization.push(self.robot, state.seconds, goal[..., 2:])

    @property
    def metadata(self) -> dict[str, Any]:
        """A gait of three steps a second needs more frames than other videos get."""
        servos = deployment(asdict(self.robot.settings), humanoid=False)
        return super().metadata | {"film_rate": 25, "mirror": self._mirrors(), "servos": servos}

    def _mirrors(self) -> dict[str, np.ndarray] | None:
        """What a reflection in the world's x-z plane does to actions and groups."""
        if (mirrors := mirrors_of(self.robot)) is None:
            return None
        planar = dict.fromkeys(["velocity", "heading", "position", "goal"], PLANAR_MIRROR)
        return planar | {"action": mirrors.joints} | self._body_mirrors(mirrors)

    def _body_mirrors(self, mirrors: Mirrors) -> dict[str, np.ndarray]:
        """An angular velocity reflects with the opposite sign to a vector's."""
        joints, trunk, feet = mirrors
        body = block_diag(joints, joints, trunk, -trunk, joints)
        return {"body": body, "ground": block_diag(np.eye(2), feet)}

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat = [*state.qpos[:2].tolist(), 0.7 * self.robot.standing[2]]
        near = self.floor.goal_radius is None
        camera.azimuth, camera.elevation = 115, -18 if near else -35
        camera.distance = self.robot.leg_length * (4 if near else 12)

    def marker(self, state: State, goal: Tensor) -> tuple[list[float], float, float] | None:
        if self.floor.goal_radius is None:
            return None
        return [*goal[:2].tolist(), 0.002], self.tolerance, 0.002
