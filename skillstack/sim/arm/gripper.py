"""How a gripper opens, and where it holds things, measured by moving it."""

import copy
from itertools import pairwise
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, QhullError

from skillstack.core.errors import SkillstackError
from skillstack.sim.arm.anatomy import Parts, below, links_on, solid_points

STATES, SECONDS = 13, 0.2  # from closed to open, and how long it must keep still in each
TIP = 0.012  # m of each jaw's end, between which the gap is measured
OPEN, HOLDING, FINGERTIP = 2.0, 1.3, 0.35  # in sides of a cube
SLABS = 0.5, 1.1, 2.0  # from the tips, in sides of a cube


class Travel(NamedTuple):
    """From closed to wide open. Vectors are in the frame of the hand's body."""

    controls: np.ndarray  # [STATES, actuators]
    qpos: np.ndarray  # [STATES, all entries]
    gaps: np.ndarray  # between the jaws' tips
    middles: np.ndarray  # [STATES, 3]: of those tips
    approach: np.ndarray  # the direction in which the fingers point
    across: np.ndarray  # and that from one jaw to the other
    jaws: list[int]  # bodies. A fixed one is the hand itself.

    def at(self, gap: float, values: np.ndarray) -> np.ndarray:
        """One of the fields above, where the jaws are so far apart, or as far as they go."""
        gaps = np.maximum.accumulate(self.gaps) + 1e-9 * np.arange(STATES)
        return np.array([np.interp(gap, gaps, each) for each in values.T])

    def point(self, cube: float) -> np.ndarray:
        return self.at(HOLDING * cube, self.middles) - FINGERTIP * cube * self.approach


def measure(model: mujoco.MjModel, parts: Parts) -> Travel:
    """model: with the gripper's actuators first."""
    count, hand = model.nu - len(parts.chain), model.jnt_bodyid[parts.chain[-1]]
    if not count or not model.actuator_ctrllimited[:count].all():
        raise SkillstackError(
            "Its gripper's travel is not known. Give its joints a range, and its actuators a "
            "ctrlrange."
        )
    model = copy.copy(model)
    model.opt.gravity, model.opt.timestep = 0, 0.002
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT.value
    model.dof_armature[model.jnt_dofadr[parts.chain]] = 1e6  # which holds the arm still
    low, high = model.actuator_ctrlrange[:count].T
    half_open = _settled(model, (low + high) / 2)
    approach, jaws = _fingers(model, half_open, parts)

    def tips(data: mujoco.MjData) -> list[np.ndarray]:
        masks = [model.body_weldid == hand if x == hand else below(model, x) for x in jaws]
        points = [_in_hand(data, hand, solid_points(model, data, each)) for each in masks]
        return [x[x @ approach > (x @ approach).max() - TIP] for x in points]

    def way(controls: np.ndarray) -> np.ndarray:
        return np.subtract(*map(_centre, tips(_settled(model, controls))))

    closed = (low + high) / 2
    for index, one in enumerate(np.eye(count, dtype=bool)):
        ends = [np.linalg.norm(way(np.where(one, x, (low + high) / 2))) for x in (low, high)]
        closed[index] = (low, high)[np.argmin(ends)][index]
    controls = np.linspace(closed, low + high - closed, STATES)
    across = way(controls[STATES // 3]) + 1e-3 * way(controls[-1])
    across -= across @ approach * approach
    across /= np.linalg.norm(across) + 1e-12
    states, gaps, middles = [_settled(model, each) for each in controls], [], []
    for first, second in map(tips, states):
        near, far = (first @ across).min(), (second @ across).max()
        side, depth = np.cross(approach, across), (np.vstack([first, second]) @ approach).max()
        gaps.append(near - far)
        middles.append((near + far) / 2 * across + depth * approach + _centre(second @ side) * side)
    if max(gaps) - gaps[0] < 0.004:
        raise SkillstackError("Its gripper's jaws do not part. Give 'gripper=[JOINT]' its joints.")
    qpos = np.array([each.qpos for each in states])
    return Travel(controls, qpos, np.array(gaps), np.array(middles), approach, across, jaws)


def slice_jaws(
    spec: mujoco.MjSpec, model: mujoco.MjModel, hand: int, travel: Travel, cube: float
) -> bool:
    """MuJoCo collides a mesh as its convex hull, which fills the space between L-shaped jaws.

    So each mesh there is cut into slabs across the fingers, whose hulls collide in its place.
    """
    data = mujoco.MjData(model)
    data.qpos = travel.qpos[0]
    mujoco.mj_kinematics(model, data)
    approach = data.xmat[hand].reshape(3, 3) @ travel.approach
    tip = data.xpos[hand] @ approach + travel.middles[0] @ travel.approach
    cuts, count = [np.inf, *(tip - cube * np.array(SLABS)), -np.inf], len(spec.meshes)
    for geom in map(model.geom, np.flatnonzero(below(model, hand)[model.geom_bodyid])):
        if geom.type != mujoco.mjtGeom.mjGEOM_MESH.value or not (geom.contype or geom.conaffinity):
            continue
        mesh, body, own = (
            model.mesh(geom.dataid[0]),
            model.body(geom.bodyid[0]),
            spec.geom(geom.name),
        )
        vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        vertices = vertices @ data.geom_xmat[geom.id].reshape(3, 3).T + data.geom_xpos[geom.id]
        faces = model.mesh_face[mesh.faceadr[0] :][: model.mesh_facenum[mesh.id]]
        if (vertices @ approach).max() < cuts[-2]:
            continue
        for top, bottom in pairwise(cuts):
            if (hull := _slab(vertices, faces, approach, bottom, top)) is None:
                continue
            name, local = f"skillstack_slab_{len(spec.meshes)}", _in_hand(data, body.id, hull)
            spec.add_mesh(name=name, uservert=local.flatten()).maxhullvert = 32
            slab = own.parent.add_geom(name=name, type=own.type, meshname=name)
            slab.pos, slab.quat, slab.group, slab.mass = [0, 0, 0], [1, 0, 0, 0], 4, 0
            for key in (
                "contype",
                "conaffinity",
                "condim",
                "priority",
                "friction",
                "solref",
                "solimp",
            ):
                setattr(slab, key, getattr(own, key))
        own.contype = own.conaffinity = 0
    return len(spec.meshes) > count


def _slab(
    vertices: np.ndarray, faces: np.ndarray, axis: np.ndarray, bottom: float, top: float
) -> np.ndarray | None:
    """The corners of the hull of a mesh's part between two heights along `axis`, if it has one."""
    heights = vertices @ axis
    points, (a, b) = (
        [vertices[(bottom <= heights) & (heights <= top)]],
        (faces.flatten(), np.roll(faces, 1, 1).flatten()),
    )
    for level in (bottom, top):
        cut = (heights[a] < level) != (heights[b] < level)
        share = (level - heights[a[cut]]) / (heights[b[cut]] - heights[a[cut]])
        points.append(vertices[a[cut]] + share[:, None] * (vertices[b[cut]] - vertices[a[cut]]))
    try:
        hull = ConvexHull(np.vstack(points))
    except (QhullError, ValueError):
        return None
    return hull.points[hull.vertices] if hull.volume > 1e-9 else None


def _settled(model: mujoco.MjModel, controls: np.ndarray) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.ctrl[: len(controls)] = controls
    for _ in range(20):
        before = data.qpos.copy()
        mujoco.mj_step(model, data, round(SECONDS / model.opt.timestep))
        if abs(data.qpos - before)[model.jnt_qposadr[model.jnt_type != 0]].max() < 1e-4:
            break
    mujoco.mj_kinematics(model, data)
    return data


def _fingers(
    model: mujoco.MjModel, data: mujoco.MjData, parts: Parts
) -> tuple[np.ndarray, list[int]]:
    """They point along the last joint's axis, or else the hand's nearest. Two reach farthest."""
    hand = model.jnt_bodyid[last := parts.chain[-1]]
    points = {
        int(link): _in_hand(data, hand, found) - model.jnt_pos[last]
        for link in links_on(model, hand)
        if len(found := solid_points(model, data, below(model, link)))
    }
    if len(points) == 1 and len(found := solid_points(model, data, model.body_weldid == hand)):
        points[int(hand)] = _in_hand(data, hand, found) - model.jnt_pos[last]
    if len(points) < 2:
        raise SkillstackError("Its gripper's jaws have no collision shapes, so they hold nothing.")
    way = _centre(np.vstack(list(points.values())))
    way, axis = way / np.linalg.norm(way), model.jnt_axis[last]
    axis = axis if abs(axis @ way) > 0.6 else np.eye(3)[abs(way).argmax()]
    approach = axis * np.sign(axis @ way)
    jaws = sorted(points, key=lambda link: (link == hand, -(points[link] @ approach).max()))
    return approach, jaws[:2]


def _in_hand(data: mujoco.MjData, body: int, points: np.ndarray) -> np.ndarray:
    return (points - data.xpos[body]) @ data.xmat[body].reshape(3, 3)


def _centre(points: np.ndarray) -> np.ndarray:
    return (points.min(0) + points.max(0)) / 2
