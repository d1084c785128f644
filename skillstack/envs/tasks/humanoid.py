"""A humanoid on an open floor, or in a maze."""

from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation
from torch import Tensor

from skillstack.core.constants import constant, entries
from skillstack.core.errors import SkillstackError
from skillstack.core.rotations import rotated, turned
from skillstack.envs.tasks.legged import DOWN, PLANAR_MIRROR, LeggedTask
from skillstack.envs.tasks.maze import MazeTask
from skillstack.envs.tasks.task import Result
from skillstack.sim.humanoid.robot import DEFAULT_HUMANOID, Humanoid, load_humanoid
from skillstack.sim.legged.settings import deployment
from skillstack.sim.legged.symmetry import Mirrors
from skillstack.sim.simulator import State

NEAR = 1.0  # metres. The length of `goal_direction` falls below 1 within this.


class HumanoidTask(LeggedTask):
    """A fall ends the episode, and the reward is 1 for each step until then. With a `goal_radius`
    it is the progress towards a goal instead. It takes the settings of `LeggedTask`, but `costs`.

    Every group follows from qpos and qvel, so a clip's frames have them too:

        body      joint angles from the standing pose, joint velocities, the direction of gravity in
                  the root's frame, the root's height and vertical speed, its roll and pitch rates
        velocity  the root's, forwards and to its left
        speed     the first of those
        turn      its yaw rate
        posture   the joints' root mean square distance from the standing pose
        heading   the cosine and sine of its yaw
        position  x and y
    """

    robot: Humanoid
    default_robot = DEFAULT_HUMANOID
    start_noise, start_drop = 0.02, 0.01

    def _load(
        self, robot: str | PathLike[str], overrides: Mapping[str, Any], max_delay: float
    ) -> Humanoid:
        humanoid = load_humanoid(robot, overrides, max_delay)
        undo = Rotation.from_quat(humanoid.model.qpos0[3:7], scalar_first=True).inv()
        basis = Rotation.from_quat(np.eye(4), scalar_first=True) * undo
        # A quaternion times this is the root's rotation from the way that its file draws it.
        self._from_drawn = basis.as_quat(scalar_first=True)
        return humanoid

    def __init__(self, robot: str | PathLike[str] | None = None, **settings: Any):
        if "costs" in settings:
            raise SkillstackError("costs has no effect on a humanoid, whose gait comes from clips.")
        super().__init__(robot, **settings)

    def observe(self, state: State, goal: Tensor) -> dict[str, Tensor]:
        groups = self._of_the_body(state.qpos, state.qvel)
        if self.floor.goal_radius is None:
            return groups
        cosine, sine = groups["heading"].unbind(-1)
        way = turned(goal[..., :2] - groups["position"], cosine, -sine)
        direction = way / way.norm(dim=-1, keepdim=True).clamp(min=NEAR)
        return groups | {"goal": goal[..., :2], "goal_direction": direction}

    def _of_the_body(self, qpos: Tensor, qvel: Tensor) -> dict[str, Tensor]:
        robot, orientation = self.robot, qpos[..., 3:7]
        w, _, _, z = (orientation @ constant(self._from_drawn, qpos)).unbind(-1)
        yaw = 2 * torch.atan2(z, w)  # unlike a forward axis's, this holds when it bends far over
        cosine, sine, spin = yaw.cos(), yaw.sin(), rotated(qvel[..., 3:6], orientation)
        angles = entries(qpos, robot.angles) - constant(robot.settings.pose, qpos)
        body = [
            angles,
            entries(qvel, robot.dofs),
            rotated(constant(DOWN, qpos), orientation, inverse=True),
            qpos[..., 2:3],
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

    def result(self, before: State, state: State, goal: Tensor) -> Result:
        if self.floor.goal_radius is not None:
            return super().result(before, state, goal)
        fallen = self.has_fallen(state, self.trunk(state))
        return self._survival(fallen, state)

    def _survival(self, fallen: Tensor, state: State) -> Result:
        reward = 1.0 if self.survival_reward is None else self.survival_reward
        return Result(reward * (~fallen).to(state.qpos.dtype), fallen, None)

    @property
    def metadata(self) -> dict[str, Any]:
        """`humanoid` gives the robot, to retarget clips to."""
        servos = deployment(asdict(self.robot.settings), humanoid=True)
        own = {"film_rate": 15, "humanoid": lambda: self.robot, "servos": servos}
        return super().metadata | own

    def _body_mirrors(self, mirrors: Mirrors) -> dict[str, np.ndarray]:
        body = block_diag(mirrors.joints, mirrors.joints, mirrors.trunk, np.diag([1, 1, -1, 1]))
        return {"body": body, "turn": -np.eye(1), "goal_direction": PLANAR_MIRROR}

    def aim(self, camera: Any, state: State) -> None:
        super().aim(camera, state)
        if self.floor.goal_radius is None:
            camera.lookat[2], camera.elevation = self.robot.limbs.leg_length, -10
            camera.distance = 3.6 * self.robot.limbs.leg_length


class HumanoidMazeTask(MazeTask, HumanoidTask):
    cell_diameters = 3.0  # a person walks round a corner, and does not turn on the spot

    def aim(self, camera: Any, state: State) -> None:
        super().aim(camera, state)
        camera.lookat[2], camera.elevation = self.robot.limbs.leg_length, -45
        camera.distance = 3 * self.cell
