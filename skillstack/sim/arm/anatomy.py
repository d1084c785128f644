"""Which joints of a file are an arm's, and which its gripper's."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.sim.files.actuators import SCALAR_JOINTS
from skillstack.sim.files.robot_files import URDF_MARK, explained
from skillstack.sim.files.specs import opened
from skillstack.sim.ground import geom_points

MIN_JOINTS = 4  # in a row. A walker's root has three, and so has a leg.
_FREE = mujoco.mjtJoint.mjJNT_FREE.value


class Parts(NamedTuple):
    """Indices of joints."""

    chain: list[int]  # from the base to the hand
    gripper: list[int]


def bolted(archive: bytes) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    """A URDF was set free when it was read."""
    spec, model = opened(archive)
    if spec.text(URDF_MARK) is None or not model.njnt or model.jnt_type[0] != _FREE:
        return spec, model
    spec.delete(spec.joints[0])
    with explained():
        return spec, spec.compile()


def is_arm(model: mujoco.MjModel) -> bool:
    """Whether a row of joints on a fixed base is the most that the file has to move."""
    row, roots = _longest_row(model), model.body_rootid[model.jnt_bodyid]
    free = roots[model.jnt_type == _FREE]
    ends = row and not _joints_below(model, model.jnt_bodyid[row[-1]])
    is_short_one = ends and (model.jnt_type[row] == mujoco.mjtJoint.mjJNT_HINGE.value).all()
    return bool(len(row) >= MIN_JOINTS or is_short_one) and all(
        (roots == each).sum() <= len(row) for each in free
    )


def find_parts(model: mujoco.MjModel, gripper: Sequence[str] | None) -> Parts:
    """gripper: the names of its joints, if the user has given them."""
    if not is_arm(model):
        raise SkillstackError(
            "It is no arm, which is a row of joints on a fixed base. For a robot with legs, use "
            "experiment=robot_walk."
        )
    if len(row := _longest_row(model)) < MIN_JOINTS:
        raise SkillstackError(
            f"It is an arm of {len(row)} joints. To pick things up it needs {MIN_JOINTS} or more, "
            "and a gripper."
        )
    beyond = _joints_below(model, model.jnt_bodyid[row[-1]])
    if gripper is not None:
        names = [model.joint(each).name for each in row[MIN_JOINTS:] + beyond]
        for name in set(gripper) - set(names):
            raise SkillstackError(
                f"gripper names '{name}', and the last joints are {', '.join(names) or 'none'}."
                f"{suggestion(name, names)}"
            )
        row = [each for each in row if each < min(model.joint(x).id for x in gripper)]
    elif not beyond and len(row) > MIN_JOINTS and _is_jaw(model, row[-1]):
        row = row[:-1]
    if not (beyond := _joints_below(model, model.jnt_bodyid[row[-1]])):
        raise SkillstackError(
            f"It is an arm of {len(row)} joints with no gripper, so it cannot hold anything. Add "
            "one to its file, or if its last joint is a jaw, give 'gripper=[JOINT]'."
        )
    return Parts(row, beyond)


def below(model: mujoco.MjModel, body: int) -> np.ndarray:
    """A mask of the bodies in its subtree."""
    inside = np.arange(model.nbody) == body
    for each in range(body + 1, model.nbody):
        inside[each] = inside[model.body_parentid[each]]
    return inside


def solid_points(model: mujoco.MjModel, data: mujoco.MjData, bodies: np.ndarray) -> np.ndarray:
    """In the world, of the shapes that collide. bodies: a mask."""
    geoms = np.flatnonzero(
        bodies[model.geom_bodyid] & (model.geom_contype | model.geom_conaffinity > 0)
    )
    each = [
        geom_points(model, int(x)) @ data.geom_xmat[x].reshape(3, 3).T + data.geom_xpos[x]
        for x in geoms
    ]
    return np.vstack([np.zeros((0, 3)), *each])


def links_on(model: mujoco.MjModel, link: int) -> np.ndarray:
    """The bodies that are joined by a joint to `link`, or to what is welded to it."""
    return np.flatnonzero(
        (model.body_weldid[model.body_parentid] == link) & (model.body_jntnum > 0)
    )


def _joints_below(model: mujoco.MjModel, body: int) -> list[int]:
    return np.flatnonzero(
        below(model, body)[model.jnt_bodyid] & (model.jnt_bodyid != body)
    ).tolist()


def _longest_row(model: mujoco.MjModel) -> list[int]:
    """Of hinges and slides, from a fixed base to where the tree branches or ends."""
    rows, firsts = [], links_on(model, 0)
    for first in firsts:
        row: list[int] = []
        links = firsts[model.body_rootid[firsts] == model.body_rootid[first]]
        while len(links) == 1:
            own = np.flatnonzero(model.jnt_bodyid == links[0])
            if not np.isin(model.jnt_type[own], SCALAR_JOINTS).all():
                break
            row, links = row + own.tolist(), links_on(model, links[0])
        rows.append(row)
    return max(rows, key=len, default=[])


def _is_jaw(model: mujoco.MjModel, joint: int) -> bool:
    """A slide, or a hinge that swings its link's tip close to the link before it."""
    if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE.value:
        return True
    data, link = mujoco.MjData(model), model.jnt_bodyid[joint]
    hand = model.body_weldid == model.body_weldid[model.body_parentid[link]]
    low, high = model.jnt_range[joint]
    for angle in np.linspace(low, high, 12):
        data.qpos[model.jnt_qposadr[joint]] = angle
        mujoco.mj_kinematics(model, data)
        own, others = (solid_points(model, data, x) for x in (below(model, link), hand))
        if not (len(own) and len(others)):
            return False
        off_axis = np.cross(own - data.xanchor[joint], data.xaxis[joint])
        radius = (radii := np.linalg.norm(off_axis, axis=1)).max()
        is_lever = np.linalg.norm(off_axis.min(0) + off_axis.max(0)) > 0.5 * radius
        if is_lever and np.linalg.norm(others - own[radii.argmax()], axis=1).min() < 0.3 * radius:
            return True
    return False
