"""A humanoid that is shown a clip to follow, as in DeepMimic (Peng et al. 2018)."""

import copy
import math
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.core.rotations import angle_from, rotated
from skillstack.envs.tasks.robot_observations import DOWN, Upright
from skillstack.envs.tasks.task import Draws, Outcome, Start
from skillstack.envs.tasks.walking import StayUp
from skillstack.motion.humanoid.kept_clips import TrackedClips
from skillstack.motion.humanoid.looping import looped
from skillstack.motion.joint_names import ARM
from skillstack.motion.planar.retargeting import velocities
from skillstack.sim.scene import State

LOOK_AHEAD = 0.2  # seconds, to the second pose in `reference`
ARM_SHARE = 0.5  # of `action_range`, by which an action moves an arm. It needs less than a leg.
BESIDE = 1.1  # leg lengths from the robot to the clip, in a picture
FALL_DEPTH = 0.2  # of the leg's length, below the clip's root


class TrackClips(StayUp):
    """An episode starts in a random frame of a looping clip (reference state initialisation).

    Actions are offsets of the servos' targets from the clip's next pose. The episode ends if the
    root is far below the clip's, or leans `fall_tilt` from it (early termination). Until then the
    reward is 1. The `DeepMimic` objective rewards the tracking itself. It adds two groups:

        reference  the angle to the clip's heading, and the clip's joint angles, height, velocity
                   and yaw rate a little later. Adding differences from the clip slows learning.
        errors     mean squares: of the joint angles, the joint velocities, the root's orientation,
                   its velocity and its height
    """

    body: Upright

    def __init__(self, body: Upright, clips: TrackedClips, seconds: float, survival_reward: float):
        model, dt = copy.copy(body.robot.model), body.robot.dt
        model.actuator_ctrllimited = False  # the clip's pose may be far from the standing one
        self.robot, self.clips = body.robot.in_model(model), clips
        super().__init__(Upright(self.robot, body.randomization), seconds, survival_reward)
        roles = [self.robot.limbs.roles[each] for each in self.robot.anatomy.joints]
        self._shares = [ARM_SHARE if each in ARM else 1.0 for each in roles]
        self._ahead = round(LOOK_AHEAD / dt)
        extra = (self.time_limit or 0) + self._ahead + 1
        long = [looped(each, model.qpos0[3:7], dt, extra) for each in self.clips.qpos]
        self._firsts = np.cumsum([0, *map(len, long)])
        self._qpos = np.concatenate(long)
        self._qvel = np.concatenate([velocities(model, each, dt) for each in long])
        qpos, qvel = torch.tensor(self._qpos), torch.tensor(self._qvel)
        groups = self.body.groups_of(qpos, qvel)
        self._table = torch.cat([_motion(groups), groups["heading"], qpos[:, 3:7]], dim=1)

    def draw_start(self, random: np.random.Generator) -> Start:
        """`frames` is the first frame's index, and the index of its clip's last."""
        clip = random.choice(len(weights := self.clips.weights), p=weights / weights.sum())
        frame = self._firsts[clip] + random.integers(len(self.clips.qpos[clip]))
        draws = {"frames": np.array([frame, self._firsts[clip + 1] - 1], dtype=float)}
        draws |= self.body.draw_start(random).draws
        return Start(np.r_[0, 0, self._qpos[frame, 2:]], self._qvel[frame].copy(), draws)

    def ghost(self, state: State, draws: Draws) -> np.ndarray:
        place = state.qpos[:2].numpy() + np.array([BESIDE * self.robot.limbs.leg_length, 0])
        return np.r_[place, self._qpos[int(self._frame(state, draws)), 2:]]

    def aim(self, camera: Any, state: State) -> None:
        super().aim(camera, state)
        camera.lookat[0] += BESIDE * self.robot.limbs.leg_length / 2

    def controls(self, state: State, draws: Draws, actions: Tensor) -> Tensor:
        """A damped servo lags by kd / kp seconds, so its target leads the clip by as much."""
        settings, joints = self.robot.settings, len(self.robot.angles)
        kp, kd, ranges, shares = constant(
            [settings.stiffness, settings.damping, settings.action_range, self._shares], state.qpos
        )
        clip = (self._clip(state, draws, 0) + self._clip(state, draws, 1)) / 2
        targets = clip[..., :joints] + kd / kp * clip[..., joints : 2 * joints]
        return targets / ranges.clamp(min=1e-6) + shares * actions.clamp(-1, 1)

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        groups, joints = super().observe(state, draws), len(self.robot.angles)
        motion, height = _motion(groups), 2 * joints + 3
        now, later = (self._clip(state, draws, each) for each in (0, self._ahead))
        off_course = angle_from(groups["heading"], now[..., -6:-4])
        reference = [
            off_course[..., None],
            later[..., :joints],
            later[..., height, None],
            later[..., -9:-6],
        ]
        squares = (now[..., :-6] - motion).square()
        alignment = (now[..., -4:] * state.qpos[..., 3:7]).sum(-1).abs().clamp(max=1)
        errors = [
            squares[..., :joints].mean(-1),
            squares[..., joints : 2 * joints].mean(-1),
            (2 * alignment.acos()).square(),
            squares[..., -3:-1].sum(-1) + squares[..., height + 1],
            squares[..., height],
        ]
        return groups | {
            "reference": torch.cat(reference, dim=-1),
            "errors": torch.stack(errors, dim=-1),
        }

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        start = 2 * len(self.robot.angles)
        gravity, height = self._clip(state, draws, 0)[..., start : start + 4].split([3, 1], dim=-1)
        own = rotated(constant(DOWN, gravity), state.qpos[..., 3:7], inverse=True)
        fallen = (gravity * own).sum(-1) < math.cos(math.radians(self.robot.settings.fall_tilt))
        fallen |= (
            self.body.height(state) < height[..., 0] - FALL_DEPTH * self.robot.limbs.leg_length
        )
        return Outcome({"alive": ~fallen}, fallen)

    @property
    def metadata(self) -> dict[str, Any]:
        """Its actions are offsets from the clips, so the servos' law does not hold."""
        if (mirror := self.body.mirrors()) is not None:
            mirror["reference"] = block_diag(-1, mirror["action"], np.diag([1, 1, -1, -1]))
        return self.body.metadata | {"servos": {}, "mirror": mirror}

    def _frame(self, state: State, draws: Draws, ahead: int = 0) -> Tensor:
        first, last = draws["frames"].unbind(-1)
        return (first + (state.seconds / self.robot.dt).round() + ahead).minimum(last).long()

    def _clip(self, state: State, draws: Draws, ahead: int) -> Tensor:
        """`_motion`, the heading and the root's quaternion, so many steps from now."""
        self._table = self._table.to(state.qpos)
        return self._table[self._frame(state, draws, ahead)]


def _motion(groups: dict[str, Tensor]) -> Tensor:
    return torch.cat([groups[name] for name in ("body", "velocity", "turn")], dim=-1)
