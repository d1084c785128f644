"""What makes a gait poor, as costs of one step.

Each is free of units, through the leg length L, the time T = sqrt(L / g) and the speed L / T, so
one set of weights serves robots of any size. None prescribes a rhythm or names a foot, but
`stance` and `imbalance` together favour a trot on four legs, and a tripod gait on six.
"""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from skillstack.core.constants import constant, entries
from skillstack.core.errors import check_keys
from skillstack.envs.tasks.robot_observations import Legged, Trunk
from skillstack.sim.scene import State

WEIGHTS = {
    "tilt": 4.0,  # the squared sine of the trunk's lean
    "rocking": 1.5,  # its squared rates of roll and pitch
    "turning": 45.0,  # its squared rate of yaw
    "veering": 0.0,  # the size of that rate, which counts even when it is small
    "speeding": 20.0,  # its squared speed beyond TROT, or the fastest skills crowd the others out
    "bouncing": 4.0,  # its squared vertical speed
    "height": 15.0,  # its squared distance from the standing height
    "action_rate": 0.06,  # the mean squared rate of change of the actions
    "posture": 0.4,  # the mean squared distance of the joints from the pose, in action ranges
    "torque": 1.0,  # the mean squared share of the torque limits
    "dragging": 1.5,  # the feet's mean speed along the floor, fading out as they lift to CLEARANCE
    "touchdowns": 0.4,  # the rate at which a foot lands, which favours long steps
    "imbalance": 1.0,  # the squared distance from the trunk to the middle of the supporting feet
    "stance": 1.0,  # how far the share of feet on the floor is from a half, to keep it stepping
    "knees": 2.0,  # whether anything but a foot is on the floor
}
CLEARANCE = 0.18  # of L
TROT = 0.45  # of L / T


def gait_weights(
    costs: Mapping[str, float], usual: Mapping[str, float] = WEIGHTS
) -> dict[str, float]:
    """costs: replacements for some of the `usual` weights."""
    check_keys("costs.", costs, WEIGHTS)
    return {**usual, **costs}


class GaitCosts:
    def __init__(self, body: Legged):
        self.body, robot = body, body.robot
        self.time = robot.time_scale
        self._height = (robot.standing[2] + robot.settings.qpos[2]) / 2  # with half of its sag
        own = robot.settings
        kp, kd, reach = (np.array(each) for each in (own.stiffness, own.damping, own.action_range))
        gains = np.where(body.has_angle, kp, kd) * reach
        self._servos = np.array([reach, gains, kp, kd, own.torque_limit])
        wheels = [robot.model.body(robot.model.joint(x).bodyid[0]).name for x in own.wheels]
        self._steps = ~np.isin(own.feet, wheels)  # a wheel may move along the floor
        footprint = robot.feet.at_rest[:, :2] - robot.feet.at_rest[:, :2].mean(0)
        self._footprint = footprint / max(np.sqrt(np.square(footprint).sum(1).mean()), 1e-6)

    def __call__(
        self, before: State, state: State, trunk: Trunk, clearance: Tensor | None = None
    ) -> dict[str, Tensor]:
        """clearance: for each copy, in place of CLEARANCE."""
        body, robot, scene, time = self.body, self.body.robot, self.body.scene, self.time
        qpos, qvel = body.entity.qpos(state), body.entity.qvel(state)
        length, steps = robot.leg_length, time / robot.dt

        ranges, gains, kp, kd, limits = constant(self._servos, qpos)
        offsets, actions = body.angles(state), state.controls.clamp(-1, 1)
        torques = gains * actions - kp * offsets - kd * entries(qvel, robot.dofs)
        feet, touched = robot.feet.read(scene, state), robot.feet.touching(scene, before)
        lift = robot.feet.lifts(scene, feet) / length
        speeds = feet.velocities[..., :2].norm(dim=-1) * constant(self._steps * time / length, qpos)
        count = feet.touching.sum(-1)
        support = feet.touching @ constant(self._footprint, qpos) / count.clamp(min=1)[..., None]
        enough = CLEARANCE if clearance is None else clearance[..., None]
        spin = (trunk.angular_velocity * time).square()
        return {
            "tilt": trunk.up[..., :2].square().sum(-1),
            "rocking": spin[..., :2].sum(-1),
            "turning": spin[..., 2],
            "veering": spin[..., 2].sqrt(),
            "speeding": (qvel[..., :2].norm(dim=-1) * time / length - TROT).relu().square(),
            "bouncing": (qvel[..., 2] * time / length).square(),
            "height": ((body.height(state) - self._height) / length).square(),
            "action_rate": (steps * (actions - before.controls.clamp(-1, 1))).square().mean(-1),
            "posture": (offsets / ranges.clamp(min=0.1)).square().mean(-1),
            "torque": (torques / limits).clamp(-1, 1).square().mean(-1),
            "dragging": (speeds * (1 - lift / enough).clamp(0, 1)).mean(-1),
            "touchdowns": steps * (feet.touching * (1 - touched)).mean(-1),
            "imbalance": support.square().sum(-1),
            "stance": (2 * feet.touching.mean(-1) - 1).abs(),
            "knees": feet.others_touch,
        }
