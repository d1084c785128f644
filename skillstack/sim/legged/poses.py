"""Poses in which a robot might stand, the likeliest first."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
from mujoco import minimize

from skillstack.sim.legged.anatomy import Anatomy

STANDING_NAME = re.compile(r"home|stand|default|nominal|init", re.IGNORECASE)
LIMIT_MARGIN = 0.15  # rad, for a joint that is drawn beyond its limit
CROUCH = 0.7  # of the depth that a straight leg reaches


def candidates(
    anatomy: Anatomy, keyframes: Mapping[str, Mapping[str, np.ndarray]]
) -> Iterator[tuple[str, np.ndarray]]:
    """Where each pose comes from, and its qpos."""
    named = [name for name in keyframes if STANDING_NAME.search(name)]
    for name in named:
        yield f"the keyframe '{name}'", keyframe(anatomy, keyframes[name])
    if (crouch := crouched(anatomy)) is not None:
        yield "a crouch, found by inverse kinematics", crouch
    low, high = anatomy.ranges()
    as_drawn = anatomy.model.qpos0[anatomy.angles]
    outside = (as_drawn < low) | (as_drawn > high)
    margin = np.minimum(LIMIT_MARGIN, (high - low) / 4)
    as_drawn = np.where(outside, as_drawn.clip(low + margin, high - margin), as_drawn)
    yield "the one that the file is drawn in", _with_angles(anatomy, as_drawn)
    for name in (name for name in keyframes if name not in named):
        yield f"the keyframe '{name}'", keyframe(anatomy, keyframes[name])


def keyframe(anatomy: Anatomy, joints: Mapping[str, np.ndarray]) -> np.ndarray:
    qpos = anatomy.model.qpos0.copy()
    for name, values in joints.items():
        start = anatomy.model.joint(name).qposadr[0]
        qpos[start : start + len(values)] = values
    return qpos


def crouched(anatomy: Anatomy) -> np.ndarray | None:
    """For three or more legs that hang down as the file draws them, often straight.

    Each foot keeps its place on the floor, and the trunk sinks until the legs have room to push.
    Where its limits let a knee bend either way, it points backwards.
    """
    drawn = anatomy.grounded(anatomy.model.qpos0)
    feet = anatomy.feet(drawn)
    soles = [anatomy.sole(foot, drawn)[0] for foot in feet]
    data = anatomy.place(drawn)
    hips, targets = data.xpos[[anatomy.chain(foot)[0] for foot in feet]], data.geom_xpos[soles]
    depths = (hips - targets)[:, 2]
    if len(feet) < 3 or (np.linalg.norm((hips - targets)[:, :2], axis=1) > depths).any():
        return None
    knee_to_foot = np.linalg.norm(data.xpos[feet] - targets, axis=1)
    hip_to_knee = np.linalg.norm((hips - data.xpos[feet])[:, [0, 2]], axis=1)
    targets[:, 2] = (hips[:, 2] - np.minimum(depths, CROUCH * (hip_to_knee + knee_to_foot))).mean()
    low, high = anatomy.ranges()
    start, scale = np.clip(drawn[anatomy.angles], low, high), depths.mean()

    def residual(angles: np.ndarray, backwards: float) -> np.ndarray:
        qpos = drawn.copy()
        qpos[anatomy.angles] = angles
        data = anatomy.place(qpos)
        knees = backwards * ((data.xpos[feet] - hips)[:, 0] / scale + 0.5)
        return np.r_[(data.geom_xpos[soles] - targets).flat / scale, knees, 0.01 * (angles - start)]

    angles, bounds = start, [np.maximum(low, start - np.pi), np.minimum(high, start + np.pi)]
    for backwards in (0.3, 0.0):  # the first pass only gets a straight knee bending
        angles, _ = minimize.least_squares(
            angles,
            lambda batch, x=backwards: np.stack([residual(each, x) for each in batch.T], axis=1),
            bounds,
            verbose=0,
        )
    return _with_angles(anatomy, angles)


def _with_angles(anatomy: Anatomy, angles: np.ndarray) -> np.ndarray:
    qpos = anatomy.model.qpos0.copy()
    qpos[anatomy.angles] = angles
    return qpos
