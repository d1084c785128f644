"""A humanoid's settings, where neither the user nor a stored run gives them.

Torques scale with m g L, its weight times the length of its leg.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from mujoco import minimize

from skillstack.sim.humanoid.limbs import SIDES, Limbs, find_limbs
from skillstack.sim.legged.anatomy import Anatomy
from skillstack.sim.legged.trials import fitted_step


class Role(NamedTuple):
    torque_limit: float  # of m g L, if the file gives none. A Unitree G1 has a little more of each.
    stiffness: float  # of m g L. With a third of these, PPO does not learn to walk.
    action_range: float  # rad


ROLES = {
    "hip": Role(0.4, 0.8, 0.8),
    "knee": Role(0.6, 0.7, 1.3),
    "ankle": Role(0.23, 0.45, 0.7),
    "waist": Role(0.23, 0.9, 0.4),
    "shoulder": Role(0.11, 0.12, 0.8),
    "elbow": Role(0.11, 0.1, 1.2),
    "wrist": Role(0.023, 0.1, 0.4),
}
# Factors for a leg's joints that do not swing it forward. A stiff ankle would stand on its edge.
SIDEWAYS_RANGE, SIDEWAYS_STIFFNESS = 0.8, 0.45
RATE = 30.0
FALL_TILT = 45.0  # degrees
STEPS_PER_SWING = 25  # time steps in sqrt(L / g)
FULL_TORQUE_ERROR = 0.3  # rad, at the least
DAMPING_TIME = 1 / 15  # kd / kp, in seconds
ROTOR = 2e-4  # kg m² for each N m of a motor, where the file gives a joint no armature
# MuJoCo damps a saturated servo explicitly, so it chatters if kd * timestep / inertia is above 2.
MAX_DAMPING_STEP = 1.5
# Where bones point in the standing pose, on the left side, by the landmark that they end at.
STANDING = {
    "knee": [0.08, 0, -1],
    "ankle": [-0.1, 0, -1],
    "elbow": [0, 0.2, -1],
    "wrist": [0.3, 0.15, -1],
}


def humanoid_settings(anatomy: Anatomy, torque_limits: np.ndarray) -> dict[str, Any]:
    """As in legged/settings.py. torque_limits: of the driven joints, infinite where unknown."""
    limbs, model = find_limbs(anatomy), anatomy.model
    weight = anatomy.mass * anatomy.gravity * limbs.leg_length
    guessed, stiffness, ranges = np.array([ROLES[limbs.roles[x]] for x in anatomy.joints]).T
    roles = np.array([limbs.roles[x] for x in anatomy.joints])
    sideways = abs(anatomy.place(model.qpos0).xaxis[anatomy.joints, 1]) < 0.7
    ranges[sideways & np.isin(roles, ["hip", "ankle"])] *= SIDEWAYS_RANGE
    stiffness[sideways & (roles == "ankle")] *= SIDEWAYS_STIFFNESS
    limits = np.where(np.isfinite(torque_limits), torque_limits, weight * guessed)
    own_armature = model.dof_armature[anatomy.dofs]
    armature = np.where(own_armature > 0, own_armature, ROTOR * limits)
    timestep = fitted_step(math.sqrt(limbs.leg_length / anatomy.gravity) / STEPS_PER_SWING, RATE)
    inertia = 1 / model.dof_invweight0[anatomy.dofs] + armature - own_armature
    kp = np.minimum(weight * stiffness, limits / FULL_TORQUE_ERROR)
    kd = np.minimum(DAMPING_TIME * kp, MAX_DAMPING_STEP * inertia / timestep)
    low, high = anatomy.ranges()
    return {
        "qpos": _standing(anatomy, limbs).tolist(),
        "stiffness": np.minimum(kp, kd / timestep).tolist(),
        "damping": (kd - model.dof_damping[anatomy.dofs]).clip(min=0).tolist(),
        "torque_limit": limits.tolist(),
        "armature": armature.tolist(),
        "action_range": np.minimum(ranges, high - low).tolist(),
        "fall_tilt": FALL_TILT,
        "rate": RATE,
        "timestep": timestep,
    }


def _standing(anatomy: Anatomy, limbs: Limbs) -> np.ndarray:
    """With its knees a little bent, its feet level and its arms at its sides."""
    drawn, (low, high) = anatomy.model.qpos0, anatomy.ranges()
    bodies = [*limbs.feet, *(x.body for x in limbs.bones if x.start == "hips")]
    level = anatomy.place(drawn).xmat[bodies].copy()
    aimed = [(x, *x.end.partition("_")[::2]) for x in limbs.bones]
    aims = [
        (x, np.multiply(STANDING[end], [1, SIDES[side], 1]))
        for x, side, end in aimed
        if end in STANDING
    ]

    def pose(angles: np.ndarray) -> np.ndarray:
        qpos = drawn.copy()
        qpos[anatomy.angles] = angles
        return qpos

    def residual(angles: np.ndarray) -> np.ndarray:
        frames = anatomy.place(pose(angles)).xmat
        errors = [
            frames[x.body].reshape(3, 3) @ x.along - aim / np.linalg.norm(aim) for x, aim in aims
        ]
        return np.r_[np.ravel(errors), (frames[bodies] - level).flat, 0.1 * (angles - start)]

    start = drawn[anatomy.angles].clip(low, high)
    angles, _ = minimize.least_squares(
        start,
        lambda batch: np.stack([residual(each) for each in batch.T], axis=1),
        [np.maximum(low, start - np.pi), np.minimum(high, start + np.pi)],
        verbose=0,
    )
    return anatomy.grounded(pose(angles))
