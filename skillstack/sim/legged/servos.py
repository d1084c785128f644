"""Servos: torque = clip(kp (pose + range * action - q) - kd dq/dt, limits). A wheel has kp = 0,
and its torque is clip(kd (range * action - dq/dt), limits).

Their defaults scale with m g L, the robot's weight times its leg length, so that robots of any size
sag alike and push alike.
"""

from typing import NamedTuple

import mujoco
import numpy as np

from skillstack.sim.legged.anatomy import Anatomy
from skillstack.sim.legged.settings import RobotSettings

GUESSED_TORQUE = 0.6  # of m g L, where the file gives no limit. A Go1's hips have about that.
FULL_TORQUE_ERROR = 0.8  # rad
LEG_STIFFNESS = 0.3, 0.8  # of m g L: enough to carry the body, and no more than a leg needs
MAX_FREQUENCY = 10  # Hz, at which a light joint outside the legs may ring
DAMPING_RATIO, MIN_DAMPING_TIME = 0.5, 0.02  # the second is kd / kp, in seconds
ACTION_RANGE = 0.45  # rad
PLACEHOLDER_TORQUE = 20  # of m g L. No leg's motor has a tenth of that.
ROLLING_SPEED = 0.9  # of sqrt(g L), at a wheel's full action
WHEEL_ERROR = 0.3  # the share of that speed by which it lags at full torque


class Servos(NamedTuple):
    """Each has one value for each driven joint."""

    stiffness: np.ndarray
    damping: np.ndarray
    torque_limit: np.ndarray
    action_range: np.ndarray
    min_torque: np.ndarray
    min_target: np.ndarray
    max_target: np.ndarray

    @classmethod
    def of(cls, settings: RobotSettings) -> "Servos":
        return cls(*(np.array(getattr(settings, name)) for name in cls._fields))


def believable(anatomy: Anatomy, limits: np.ndarray, length: float) -> np.ndarray:
    """Which of a file's torque limits are there, and are no placeholder such as 1,000."""
    return (limits > 0) & (limits < PLACEHOLDER_TORQUE * _weight_torque(anatomy, length))


def torque_limits(anatomy: Anatomy, of_file: np.ndarray, length: float) -> np.ndarray:
    guess = GUESSED_TORQUE * _weight_torque(anatomy, length)
    return np.where(believable(anatomy, of_file, length), of_file, guess)


def _weight_torque(anatomy: Anatomy, length: float) -> np.ndarray:
    return anatomy.mass * anatomy.gravity * length / _units(anatomy, length)


def stiffnesses(
    anatomy: Anatomy, limits: np.ndarray, inertias: np.ndarray, feet: list[int], length: float
) -> np.ndarray:
    units = _units(anatomy, length)
    by_limit = limits / (FULL_TORQUE_ERROR * units)
    least, most = (x * anatomy.mass * anatomy.gravity * length / units**2 for x in LEG_STIFFNESS)
    by_inertia = inertias * (2 * np.pi * MAX_FREQUENCY) ** 2
    elsewhere = np.min([by_limit, by_inertia, most], axis=0)
    return np.where(anatomy.in_legs(feet), by_limit.clip(least, most), elsewhere)


def dampings(anatomy: Anatomy, stiffness: np.ndarray, inertias: np.ndarray) -> np.ndarray:
    """kd = 2 ζ sqrt(kp I), less the damping that the file gives the joint itself."""
    total = np.maximum(
        2 * DAMPING_RATIO * np.sqrt(stiffness * inertias), MIN_DAMPING_TIME * stiffness
    )
    return (total - anatomy.model.dof_damping[anatomy.dofs]).clip(min=0)


def action_ranges(
    anatomy: Anatomy, qpos: np.ndarray, length: float, swing: float | None
) -> np.ndarray:
    """swing: in place of ACTION_RANGE. A joint that turns about x keeps to two thirds of it."""
    low, high = anatomy.ranges()
    sideways = abs(anatomy.place(qpos).xaxis[anatomy.joints, 0]) > 0.9
    angles = ACTION_RANGE if swing is None else swing * np.where(sideways, 2 / 3, 1)
    return np.minimum(angles * _units(anatomy, length), (high - low) / 2)


def install(model: mujoco.MjModel, pose: np.ndarray, servos: Servos) -> None:
    """Afterwards the model's controls are actions, from -1 to 1."""
    kp, kd = servos.stiffness, servos.damping
    reach = servos.action_range
    model.actuator_gainprm[:, 0] = np.where(kp > 0, kp, kd) * reach
    model.actuator_biasprm[:, :3] = np.stack([kp * pose, -kp, -kd], axis=1)
    model.actuator_forcerange[:] = np.c_[servos.min_torque, servos.torque_limit]
    for end, (targets, full) in enumerate([(servos.min_target, -1), (servos.max_target, 1)]):
        is_cut = (kp > 0) & (full * (pose + full * reach - targets) > 1e-9)
        model.actuator_ctrlrange[:, end] = np.where(
            is_cut, (targets - pose) / reach.clip(1e-9), full
        )
    model.jnt_actfrclimited[:] = False  # the servo's limit stands for the joint's too


def _units(anatomy: Anatomy, length: float) -> np.ndarray:
    """A leg's length is to a slide what a radian is to a hinge."""
    slides = anatomy.model.jnt_type[anatomy.joints] == mujoco.mjtJoint.mjJNT_SLIDE.value
    return np.where(slides, length, 1.0)
