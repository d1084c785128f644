"""A user's robot, as its tasks see it: how it starts, what it senses, and when it has fallen."""

import math
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation
from torch import Tensor

from skillstack.core.constants import constant, entries
from skillstack.core.errors import SkillstackError
from skillstack.core.rotations import rotated, turned
from skillstack.envs.tasks.randomization import Randomization
from skillstack.envs.tasks.task import Start
from skillstack.sim.humanoid.humanoid import Humanoid
from skillstack.sim.legged.robot import LeggedRobot
from skillstack.sim.legged.settings import deployment
from skillstack.sim.legged.symmetry import Reflection, mirrors_of
from skillstack.sim.scene import State

PLANAR_MIRROR, DOWN = np.diag([1.0, -1.0]), np.array([0.0, 0.0, -1.0])
NEAR = 1.0  # metres. The length of `goal_direction` falls below 1 within this.
Robot = TypeVar("Robot", bound=LeggedRobot)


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

    def draw_start(self, random: np.random.Generator) -> Start:
        """Standing at the origin, just above the floor."""
        robot, qpos = self.robot, self.robot.standing.copy()
        noise = random.uniform(-self.start_noise, self.start_noise, len(robot.angles))
        qpos[robot.angles] += noise * robot.settings.action_range
        qpos[2] += self.start_drop * robot.leg_length
        draws = {"randomization": self.randomization.draw(random)} if self.randomization else {}
        return Start(qpos, np.zeros(robot.model.nv), draws)

    def steps_in(self, seconds: float) -> int:
        return max(round(seconds / self.robot.dt), 1)

    def position(self, state: State) -> Tensor:
        return self.entity.qpos(state)[..., :2]

    def height(self, state: State) -> Tensor:
        return self.scene.above_ground(self.entity.qpos(state))

    def trunk(self, state: State) -> Trunk:
        orientation = self.entity.qpos(state)[..., 3:7]
        vectors = constant(self._up, orientation), self.entity.qvel(state)[..., 3:6]
        return Trunk(*(rotated(each, orientation) for each in vectors))

    def has_fallen(self, state: State, trunk: Trunk | None = None) -> Tensor:
        settings, up = self.robot.settings, (trunk or self.trunk(state)).up
        tilted = up[..., 2] < math.cos(math.radians(settings.fall_tilt))
        return tilted | (self.height(state) < settings.fall_height)

    @abstractmethod
    def observe(self, state: State) -> dict[str, Tensor]: ...

    def observe_goal(self, groups: dict[str, Tensor], goal: Tensor) -> dict[str, Tensor]:
        """What it is told of a goal on an open floor, given its other groups."""
        return {"goal": goal}

    def mirrors(self) -> dict[str, np.ndarray] | None:
        """What a reflection in the world's x-z plane does to actions and groups."""
        if (mirrors := mirrors_of(self.robot)) is None:
            return None
        planar = dict.fromkeys(["velocity", "heading", "position", "goal"], PLANAR_MIRROR)
        return planar | {"action": mirrors.joints} | self._own_mirrors(mirrors)

    @abstractmethod
    def _own_mirrors(self, mirrors: Reflection) -> dict[str, np.ndarray]: ...

    @property
    @abstractmethod
    def metadata(self) -> dict[str, Any]: ...

    @abstractmethod
    def aim(self, camera: Any, state: State) -> None:
        """From close by."""


class Legged(Walking[LeggedRobot]):
    def observe(self, state: State) -> dict[str, Tensor]:
        """`body` is what the robot can measure on board, in the order of `deployment`'s layout."""
        robot, qpos, qvel = self.robot, self.entity.qpos(state), self.entity.qvel(state)
        body = [
            entries(qpos, robot.angles) - constant(robot.settings.pose, qpos),
            entries(qvel, robot.dofs),
            rotated(constant(DOWN, qpos), qpos[..., 3:7], inverse=True),
            qvel[..., 3:6],
            state.controls.clamp(-1, 1),
        ]
        forwards = rotated(constant(self._forwards, qpos), qpos[..., 3:7])
        yaw = torch.atan2(forwards[..., 1], forwards[..., 0])
        touching = robot.feet.touching(self.scene, state)
        return {
            "body": torch.cat(body, dim=-1),
            "position": qpos[..., :2],
            "heading": torch.stack([yaw.cos(), yaw.sin()], dim=-1),
            "velocity": turned(qvel[..., :2], yaw.cos(), -yaw.sin()),
            "ground": torch.cat([self.height(state)[..., None], qvel[..., 2:3], touching], dim=-1),
        }

    def _own_mirrors(self, mirrors: Reflection) -> dict[str, np.ndarray]:
        """An angular velocity reflects with the opposite sign to a vector's."""
        joints, trunk, feet = mirrors
        body = block_diag(joints, joints, trunk, -trunk, joints)
        return {"body": body, "ground": block_diag(np.eye(2), feet)}

    @property
    def metadata(self) -> dict[str, Any]:
        """A gait of three steps a second needs more frames than other videos get."""
        servos = deployment(asdict(self.robot.settings), humanoid=False)
        return {"film_rate": 25, "mirror": self.mirrors(), "servos": servos}

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat = [*self.position(state).tolist(), 0.7 * self.robot.standing[2]]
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

    def observe(self, state: State) -> dict[str, Tensor]:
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

    def _own_mirrors(self, mirrors: Reflection) -> dict[str, np.ndarray]:
        body = block_diag(mirrors.joints, mirrors.joints, mirrors.trunk, np.diag([1, 1, -1, 1]))
        return {"body": body, "turn": -np.eye(1), "goal_direction": PLANAR_MIRROR}

    @property
    def metadata(self) -> dict[str, Any]:
        """`humanoid` gives the robot, to retarget clips to."""
        servos = deployment(asdict(self.robot.settings), humanoid=True)
        own = {"film_rate": 15, "humanoid": lambda: self.robot}
        return own | {"mirror": self.mirrors(), "servos": servos}

    def aim(self, camera: Any, state: State) -> None:
        leg = self.robot.limbs.leg_length
        camera.lookat = [*self.position(state).tolist(), leg]
        camera.azimuth, camera.elevation, camera.distance = 115, -10, 3.6 * leg
