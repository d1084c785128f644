"""A user's robot, as its tasks see it: how it starts, what it senses, and when it has fallen."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation
from torch import Tensor

from skillstack.core.constants import constant, entries
from skillstack.core.errors import SkillstackError
from skillstack.core.rotations import rotated, turned
from skillstack.envs.tasks.gait_clock import GaitClock
from skillstack.envs.tasks.randomization import Randomization, sensor_noise
from skillstack.envs.tasks.task import Draws, Start
from skillstack.sim.humanoid.humanoid import Humanoid
from skillstack.sim.legged.description import describe
from skillstack.sim.legged.robot import LeggedRobot
from skillstack.sim.legged.settings import deployment
from skillstack.sim.legged.symmetry import Reflection, mirrors_of
from skillstack.sim.legged.worlds import lifted_clear, standing_at
from skillstack.sim.scene import FlatGround, State

PLANAR_MIRROR, DOWN = np.diag([1.0, -1.0]), np.array([0.0, 0.0, -1.0])
OWN_GROUPS = {
    *("body", "position", "heading", "velocity", "yaw_rate", "height", "pitch", "ground", "scan"),
    *("goal", "parts", "task", "critic", "clock", "gait_error", "upright"),
}
NEAR = 1.0  # metres. The length of `goal_direction` falls below 1 within this.
# The most that noise adds to a joint's angle and velocity, gravity's direction, the angular
# velocity and, in leg lengths, the scan.
NOISE = 0.01, 1.0, 0.05, 0.2, 0.05
Robot = TypeVar("Robot", bound=LeggedRobot)


def _heading(forwards: Tensor) -> Tensor:
    yaw = torch.atan2(forwards[..., 1], forwards[..., 0])
    return torch.stack([yaw.cos(), yaw.sin()], dim=-1)


class Trunk(NamedTuple):
    """In the world's frame."""

    up: Tensor  # the axis that is vertical when it stands
    angular_velocity: Tensor


@dataclass
class Walking(ABC, Generic[Robot]):
    """Any robot that stands on legs. Its tasks take one of the two kinds below."""

    robot: Robot
    randomization: Randomization | None = None

    start_noise, start_drop = 0.2, 0.06  # shares of the action range, and of the leg's length

    def __post_init__(self) -> None:
        robot = self.robot
        if robot.settings.fall_height >= robot.standing[2]:
            raise SkillstackError(
                f"fall_height must be under the standing height, {robot.standing[2]:.3f} m."
            )
        self.scene, self.entity = robot.scene, robot.scene.entities["robot"]
        # The trunk's axes that point along the world's x and z when it stands.
        upright = torch.tensor(robot.settings.qpos[3:7], dtype=torch.float64).expand(2, 4)
        axes = upright.new_tensor([[1, 0, 0], [0, 0, 1]])
        self._forwards, self._up = rotated(axes, upright, inverse=True).numpy()
        settings = robot.settings
        self.has_angle = ~np.isin(settings.joints, settings.wheels)  # a wheel's means nothing
        steps = (
            np.array(settings.speed_limit) * robot.dt / np.clip(settings.action_range, 1e-9, None)
        )
        self._most_change = np.where((steps > 0) & self.has_angle, steps, np.inf)

    def draw_start(self, random: np.random.Generator, place: np.ndarray | None = None) -> Start:
        """Standing just above the ground, at an x, y, z and yaw, or else at its world's start."""
        robot, qpos = self.robot, self.robot.standing.copy()
        noise = random.uniform(-self.start_noise, self.start_noise, len(robot.angles))
        qpos[robot.angles] += noise * robot.settings.action_range * self.has_angle
        qpos[2] += self.start_drop * robot.leg_length
        draws = {}
        if self.randomization:
            draws = {"randomization": self.randomization.draw(random)}
            draws |= self.randomization.draw_noise(random)
        return Start(self.placed(qpos, place), np.zeros(robot.model.nv), draws)

    def placed(self, qpos: np.ndarray, place: np.ndarray | None) -> np.ndarray:
        """From its own pose over the origin of a flat floor, to the qpos of its whole world."""
        place = self.robot.start if place is None else place
        others = self.robot.model.qpos0[len(qpos) :]
        if not place.any() and isinstance(self.scene.ground, FlatGround):
            return np.r_[qpos, others]
        qpos = np.r_[standing_at(self.robot, qpos, place), others]
        return lifted_clear(self.robot, qpos)

    def controls(self, state: State, actions: Tensor) -> Tensor:
        """No target moves faster than its joint's speed limit."""
        if np.isinf(self._most_change).all():
            return actions
        most, last = constant(self._most_change, state.controls), state.controls
        return actions.to(last).clamp(-1, 1).clamp(last - most, last + most)

    def steps_in(self, seconds: float) -> int:
        return max(round(seconds / self.robot.dt), 1)

    def position(self, state: State) -> Tensor:
        return self.entity.qpos(state)[..., :2]

    def height(self, state: State) -> Tensor:
        return self.scene.above_ground(self.entity.qpos(state))

    def heading(self, state: State) -> Tensor:
        """The cosine and sine of its yaw."""
        return _heading(self._nose(state))

    def _nose(self, state: State) -> Tensor:
        """The trunk's forward axis, in the world's frame."""
        orientation = self.entity.qpos(state)[..., 3:7]
        return rotated(constant(self._forwards, orientation), orientation)

    def trunk(self, state: State) -> Trunk:
        orientation = self.entity.qpos(state)[..., 3:7]
        vectors = constant(self._up, orientation), self.entity.qvel(state)[..., 3:6]
        return Trunk(*(rotated(each, orientation) for each in vectors))

    def has_fallen(self, state: State, trunk: Trunk | None = None) -> Tensor:
        settings, up = self.robot.settings, (trunk or self.trunk(state)).up
        tilted = up[..., 2] < math.cos(math.radians(settings.fall_tilt))
        return tilted | (self.height(state) < settings.fall_height)

    @abstractmethod
    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]: ...

    def observe_goal(self, groups: dict[str, Tensor], goal: Tensor) -> dict[str, Tensor]:
        """What it is told of a goal on an open floor, given its other groups."""
        return {"goal": goal}

    def mirrors(self) -> dict[str, np.ndarray | None] | None:
        """What a reflection in the world's x-z plane does to actions and groups."""
        if (mirrors := mirrors_of(self.robot)) is None:
            return None
        planar = dict.fromkeys(["velocity", "heading", "position", "goal"], PLANAR_MIRROR)
        return planar | {"action": mirrors.joints} | self._own_mirrors(mirrors)

    @abstractmethod
    def _own_mirrors(self, mirrors: Reflection) -> dict[str, np.ndarray | None]: ...

    @property
    @abstractmethod
    def metadata(self) -> dict[str, Any]: ...

    @abstractmethod
    def aim(self, camera: Any, state: State) -> None:
        """From close by."""


class Legged(Walking[LeggedRobot]):
    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        """`body` is what the robot can measure on board, in the order of `deployment`'s layout."""
        robot, qpos, qvel = self.robot, self.entity.qpos(state), self.entity.qvel(state)
        body = [
            self.angles(state),
            entries(qvel, robot.dofs),
            rotated(constant(DOWN, qpos), qpos[..., 3:7], inverse=True),
            qvel[..., 3:6],
            state.controls.clamp(-1, 1),
        ]
        heading = _heading(forwards := self._nose(state))
        touching = robot.feet.touching(self.scene, state)
        (cosine, sine), height = heading.unbind(-1), self.height(state)[..., None]
        groups = {
            "body": torch.cat(body, dim=-1),
            "position": qpos[..., :2],
            "heading": heading,
            "velocity": turned(qvel[..., :2], cosine, -sine),
            "yaw_rate": rotated(qvel[..., 3:6], qpos[..., 3:7])[..., 2:],
            "height": height,
            "pitch": forwards[..., 2:].clamp(-1, 1).asin(),  # nose up
            "ground": torch.cat([height, qvel[..., 2:3], touching], dim=-1),
        }
        if robot.settings.scan is not None:
            groups["scan"] = self._scan(qpos, cosine, sine)
        if self._clock:
            groups |= self._clock.observe(state)
        if "noise" in draws:
            groups |= self._with_noise(groups, draws["noise"], (state.seconds / robot.dt).round())
        return groups | {group: self.scene.sense(state, x) for group, x in self.sensors.items()}

    @cached_property
    def sensors(self) -> dict[str, str]:
        """The names of its files' sensors, by those of their groups."""
        words = {re.sub(r"\W", "_", name): name for name in self.scene.own_sensors}
        return {f"sensor_{x}" if x in OWN_GROUPS else x: name for x, name in words.items()}

    def angles(self, state: State) -> Tensor:
        """Of the driven joints, from the pose."""
        qpos, robot = self.entity.qpos(state), self.robot
        angles = entries(qpos, robot.angles) - constant(robot.settings.pose, qpos)
        return angles * constant(self.has_angle, qpos) if robot.settings.wheels else angles

    def _scan(self, qpos: Tensor, cosine: Tensor, sine: Tensor) -> Tensor:
        """The trunk's height above the ground at points round it."""
        offsets = turned(constant(self._scan_points, qpos), cosine[..., None], sine[..., None])
        heights = self.scene.above_ground(qpos[..., None, :3] + F.pad(offsets, (0, 1)))
        return heights.clamp(0, 2 * self.robot.leg_length)

    @cached_property
    def _clock(self) -> GaitClock | None:
        frequency = self.robot.settings.clock
        return GaitClock(self.robot, frequency) if frequency else None

    @cached_property
    def _scan_points(self) -> np.ndarray:
        return np.array(self.robot.settings.scan).reshape(-1, 2)

    def _with_noise(
        self, groups: dict[str, Tensor], drawn: Tensor, step: Tensor
    ) -> dict[str, Tensor]:
        *of_body, of_scan = NOISE
        joints, points = len(self.robot.angles), len(self.robot.settings.scan or ())
        sizes = np.repeat(
            [*of_body, 0, of_scan * self.robot.leg_length], [joints, joints, 3, 3, joints, points]
        )
        noise = sensor_noise(drawn, step, len(sizes)) * constant(sizes, drawn)
        parts = dict(
            zip(("body", "scan"), noise.split([len(sizes) - points, points], -1), strict=True)
        )
        return {name: groups[name] + part for name, part in parts.items() if name in groups}

    def _own_mirrors(self, mirrors: Reflection) -> dict[str, np.ndarray | None]:
        """An angular velocity reflects with the opposite sign to a vector's. A sensor's image is
        not known."""
        joints, trunk, feet = mirrors
        found = {"body": block_diag(joints, joints, trunk, -trunk, joints), "yaw_rate": -np.eye(1)}
        found |= {"ground": block_diag(np.eye(2), feet), "upright": np.eye(1)}
        found |= {"height": np.eye(1), "pitch": np.eye(1)}
        if self.robot.settings.scan is not None:
            points = self._scan_points
            found["scan"] = np.isclose(points[:, None], points * [1, -1]).all(-1).astype(float)
        if self._clock:  # the other feet step half a stride later
            found |= {"clock": -np.eye(2), "gait_error": np.eye(1)}
        return found | dict.fromkeys(self.sensors)

    @property
    def metadata(self) -> dict[str, Any]:
        """A gait of three steps a second needs more frames than other videos get."""
        servos = deployment(asdict(self.robot.settings), humanoid=False)
        servos["leg_length"] = round(self.robot.leg_length, 6)
        own = {"film_rate": 25, "description": partial(describe, self.robot)}
        return own | {"mirror": self.mirrors(), "servos": servos}

    def aim(self, camera: Any, state: State) -> None:
        ground = float(self.entity.qpos(state)[2] - self.height(state))
        camera.lookat = [*self.position(state).tolist(), ground + 0.7 * self.robot.standing[2]]
        camera.azimuth, camera.elevation, camera.distance = 115, -18, 4 * self.robot.leg_length


class Upright(Walking[Humanoid]):
    """A humanoid. Every group follows from qpos and qvel, so a clip's frames have them too:

    body      joint angles from the standing pose, joint velocities, the direction of gravity in
              the root's frame, the root's height and vertical speed, its roll and pitch rates
    velocity  the root's, forwards and to its left
    speed     the first of those
    turn      its yaw rate
    posture   the joints' root mean square distance from the standing pose
    heading   the cosine and sine of its yaw
    position  x and y
    """

    start_noise, start_drop = 0.02, 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        undo = Rotation.from_quat(self.robot.model.qpos0[3:7], scalar_first=True).inv()
        basis = Rotation.from_quat(np.eye(4), scalar_first=True) * undo
        # A quaternion times this is the root's rotation from the way that its file draws it.
        self._from_drawn = basis.as_quat(scalar_first=True)

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        return self.groups_of(self.entity.qpos(state), self.entity.qvel(state))

    def groups_of(self, qpos: Tensor, qvel: Tensor) -> dict[str, Tensor]:
        robot, orientation = self.robot, qpos[..., 3:7]
        w, _, _, z = (orientation @ constant(self._from_drawn, qpos)).unbind(-1)
        yaw = 2 * torch.atan2(z, w)  # unlike a forward axis's, this holds when it bends far over
        cosine, sine, spin = yaw.cos(), yaw.sin(), rotated(qvel[..., 3:6], orientation)
        angles = entries(qpos, robot.angles) - constant(robot.settings.pose, qpos)
        body = [
            angles,
            entries(qvel, robot.dofs),
            rotated(constant(DOWN, qpos), orientation, inverse=True),
            self.scene.above_ground(qpos)[..., None],
            qvel[..., 2:3],
            turned(spin[..., :2], cosine, -sine),
        ]
        velocity = turned(qvel[..., :2], cosine, -sine)
        return {
            "body": torch.cat(body, dim=-1),
            "velocity": velocity,
            "speed": velocity[..., :1],
            "turn": spin[..., 2:],
            "posture": angles.square().mean(-1, keepdim=True).sqrt(),
            "heading": torch.stack([cosine, sine], dim=-1),
            "position": qpos[..., :2],
        }

    def observe_goal(self, groups: dict[str, Tensor], goal: Tensor) -> dict[str, Tensor]:
        cosine, sine = groups["heading"].unbind(-1)
        way = turned(goal - groups["position"], cosine, -sine)
        return {
            "goal": goal,
            "goal_direction": way / way.norm(dim=-1, keepdim=True).clamp(min=NEAR),
        }

    def _own_mirrors(self, mirrors: Reflection) -> dict[str, np.ndarray | None]:
        body = block_diag(mirrors.joints, mirrors.joints, mirrors.trunk, np.diag([1, 1, -1, 1]))
        return {"body": body, "turn": -np.eye(1), "goal_direction": PLANAR_MIRROR}

    @property
    def metadata(self) -> dict[str, Any]:
        """`humanoid` gives the robot, to retarget clips to."""
        servos = deployment(asdict(self.robot.settings), humanoid=True)
        own = {
            "film_rate": 15,
            "humanoid": lambda: self.robot,
            "description": partial(describe, self.robot),
        }
        return own | {"mirror": self.mirrors(), "servos": servos}

    def aim(self, camera: Any, state: State) -> None:
        leg = self.robot.limbs.leg_length
        camera.lookat = [*self.position(state).tolist(), leg]
        camera.azimuth, camera.elevation, camera.distance = 115, -10, 3.6 * leg
