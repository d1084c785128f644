"""Poses in which a robot might stand, the likeliest first."""

import re
from collections.abc import Callable, Iterator, Mapping

import mujoco
import numpy as np
from mujoco import minimize

from skillstack.sim.legged.anatomy import ROOT, Anatomy

STANDING_NAME = re.compile(r"home|stand|default|nominal|init", re.IGNORECASE)
LIMIT_MARGIN = 0.15  # rad, for a joint that is drawn beyond its limit
CROUCH = 0.7  # of the depth that a straight leg reaches
# How far out from its hip a foot is put and how far down, as shares of the limb's length.
BALANCED = "one with its feet round its centre of mass, found by inverse kinematics"
UPRIGHT = (0.0, 0.65), (0.0, 0.78), (0.0, 0.55)
SPRAWLED = (0.6, 0.4), (0.45, 0.5), (0.75, 0.3), *UPRIGHT


def candidates(
    anatomy: Anatomy, keyframes: Mapping[str, Mapping[str, np.ndarray]]
) -> Iterator[tuple[str, np.ndarray]]:
    """Where each pose comes from, and its qpos."""
    named = [name for name in keyframes if STANDING_NAME.search(name)]
    for name in named:
        yield f"the keyframe '{name}'", keyframe(anatomy, keyframes[name])
    if (crouch := crouched(anatomy)) is not None:
        yield "a crouch, found by inverse kinematics", crouch
    if len(anatomy.limb_ends) > 2 and len(anatomy.feet(anatomy.grounded(anatomy.model.qpos0))) != 2:
        for spread, depth in SPRAWLED if _is_sprawled(anatomy) else UPRIGHT:
            yield (
                BALANCED,
                balanced(anatomy, spread, depth),
            )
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
        data = anatomy.place(np.r_[drawn[:7], _with_angles(anatomy, angles)[7:]])
        knees = backwards * ((data.xpos[feet] - hips)[:, 0] / scale + 0.5)
        return np.r_[(data.geom_xpos[soles] - targets).flat / scale, knees, 0.01 * (angles - start)]

    return _with_angles(anatomy, _solved(anatomy, residual, start))


def balanced(anatomy: Anatomy, spread: float, depth: float) -> np.ndarray:
    """For any three or more legs, sprawled ones too. Their knees point up or backwards."""
    drawn, ends = anatomy.model.qpos0, anatomy.limb_ends
    tips, length = [anatomy.tip(x) for x in ends], np.median([anatomy.limb_length(x) for x in ends])

    def places(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        data = anatomy.place(_with_angles(anatomy, angles))
        return data.xpos[ends], data.xpos[ends] + np.einsum(
            "lij,lj->li", data.xmat[ends].reshape(-1, 3, 3), tips
        )

    (low, high), feet = anatomy.ranges(), places(drawn[anatomy.angles])[1]
    hips = anatomy.data.xanchor[[anatomy.model.body_jntadr[_first_link(anatomy, x)] for x in ends]]
    reach = (feet - hips)[:, :2]
    outwards = (
        reach
        if np.linalg.norm(reach, axis=1).min() > 0.3 * length
        else (hips - hips.mean(0))[:, :2]
    )
    outwards = outwards / np.linalg.norm(outwards, axis=1, keepdims=True).clip(1e-9)
    under = hips[:, :2] + (spread * length * outwards if spread else reach * [0, 1])
    start = drawn[anatomy.angles].clip(low, high)

    def residual(angles: np.ndarray, bend: float) -> np.ndarray:
        knees, feet = places(angles)
        shift = anatomy.data.subtree_com[ROOT, :2] - under.mean(0)
        targets = np.c_[under + shift, np.full(len(ends), hips[:, 2].mean() - depth * length)]
        pointing = (
            (knees - hips)[:, 2] / length - 0.3 if spread else (knees - hips)[:, 0] / length + 0.5
        )
        return np.r_[(feet - targets).flat / length, bend * pointing, 0.01 * (angles - start)]

    return _with_angles(anatomy, _solved(anatomy, residual, start))


def _is_sprawled(anatomy: Anatomy) -> bool:
    """Whether the file draws its legs out to the sides."""
    ends = anatomy.limb_ends
    tips, lengths = [anatomy.tip(x) for x in ends], [anatomy.limb_length(x) for x in ends]
    data = anatomy.place(anatomy.model.qpos0)
    feet = [
        data.xpos[x] + data.xmat[x].reshape(3, 3) @ tip for x, tip in zip(ends, tips, strict=True)
    ]
    hips = data.xpos[[_first_link(anatomy, x) for x in ends]]
    return bool(np.abs(feet - hips)[:, 1].mean() > 0.4 * np.mean(lengths))


def _first_link(anatomy: Anatomy, end: int) -> int:
    return next(body for body in anatomy.chain(end) if anatomy.model.body_jntnum[body])


def _solved(
    anatomy: Anatomy, residual: Callable[[np.ndarray, float], np.ndarray], start: np.ndarray
) -> np.ndarray:
    """residual: of the angles, and of the weight of the way in which knees should point."""
    low, high = anatomy.ranges()
    angles, bounds = start, [np.maximum(low, start - np.pi), np.minimum(high, start + np.pi)]
    for weight in (0.3, 0.0):  # the first pass only gets a straight knee bending
        angles, _ = minimize.least_squares(
            angles,
            lambda batch, x=weight: np.stack([residual(each, x) for each in batch.T], axis=1),
            bounds,
            verbose=0,
        )
    return angles


def _with_angles(anatomy: Anatomy, angles: np.ndarray) -> np.ndarray:
    qpos = anatomy.model.qpos0.copy()
    qpos[anatomy.angles] = angles
    model = anatomy.model
    for each in np.flatnonzero(
        (model.eq_type == mujoco.mjtEq.mjEQ_JOINT.value) & (model.eq_obj2id >= 0)
    ):
        follower, leader = model.jnt_qposadr[[model.eq_obj1id[each], model.eq_obj2id[each]]]
        moved = qpos[leader] - model.qpos0[leader]
        qpos[follower] = model.qpos0[follower] + np.polyval(model.eq_data[each, 4::-1], moved)
    return qpos
