"""From a person to the states of a body that cannot turn, such as the Walker."""

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.motion.joint_map import JointMap
from skillstack.motion.joints import HINGE
from skillstack.motion.keypoints import KeypointClip

POSTURE_COST = 0.02  # little, since in a plane the segments settle every joint
# A person has a foot flat on the floor for at least this share of a clip.
STANCE_SHARE = 0.25


def retarget(person: KeypointClip, joint_map: JointMap, model: "mujoco.MjModel") -> np.ndarray:
    """qpos for each frame, standing on the plane z = 0 and never sunk into it."""
    from skillstack.motion.inverse_kinematics import point_bones, translations  # mink is an extra

    qpos, data = (
        point_bones(person, joint_map, model, model.qpos0, POSTURE_COST),
        mujoco.MjData(model),
    )
    hips = model.body(joint_map.hips_body).id
    if not len(floors := np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)):
        raise SkillstackError("The body's model has no plane to stand on.")
    geoms = np.flatnonzero(model.body_rootid[model.geom_bodyid] == model.body_rootid[hips])

    def lowest(pose: np.ndarray) -> float:
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        return min(mujoco.mj_geomDistance(model, data, floors[0], x, 1e3, None) for x in geoms)

    height = -lowest(model.qpos0) + data.xpos[hips, 2] + data.xmat[hips, 6:] @ joint_map.hips_at
    if not 0.4 * height < joint_map.leg_length < 2.5 * height:
        raise SkillstackError(
            f"The joint map's leg_length is {joint_map.leg_length:g} m, but this body's hips are "
            f"{height:.2f} m above its feet."
        )
    mujoco.mj_comPos(model, data)
    rise, bottoms = translations(model, data, hips)[2], np.array([*map(lowest, qpos)])
    floor = np.quantile(bottoms[~person.glitches | person.glitches.all()], STANCE_SHARE)
    for pose, bottom in zip(qpos, bottoms, strict=True):
        mujoco.mj_integratePos(model, pose, rise, -min(floor, bottom))
    # A whole turn is the same pose, but not the same observation.
    turning = model.jnt_qposadr[(model.jnt_type == HINGE) & ~model.jnt_limited.astype(bool)]
    qpos[:, turning] -= 2 * np.pi * ((qpos - model.qpos0)[:, turning] / (2 * np.pi)).round()
    return qpos


def velocities(model: "mujoco.MjModel", qpos: np.ndarray, dt: float) -> np.ndarray:
    """Central differences of frames `dt` apart, one-sided at the ends."""
    qvel = np.zeros((len(qpos), model.nv))
    for frame, row in enumerate(qvel):
        before, after = max(frame - 1, 0), min(frame + 1, len(qpos) - 1)
        mujoco.mj_differentiatePos(model, row, (after - before) * dt, qpos[before], qpos[after])
    return qvel


def bones(
    person: KeypointClip | None, qpos: np.ndarray, joint_map: JointMap, model: "mujoco.MjModel"
) -> tuple[np.ndarray | None, np.ndarray]:
    """The ends of each segment, of the person and of the body: [frames, segments, 2, 3] in metres.

    The body's start at its own joints, and have the person's lengths, or else those of its geoms.
    """
    segments, person, data = joint_map.segments, None, mujoco.MjData(model)
    lengths = np.array([2 * model.geom_size[model.body(x.body).geomadr].max() for x in segments])
    if person is not None:
        ends = [np.stack([person[x.start], person[x.end]], axis=1) for x in segments]
        person = joint_map.leg_length * np.stack(ends, axis=1)
        lengths = np.linalg.norm(person[0, :, 1] - person[0, :, 0], axis=-1)
    body, hips = np.zeros((len(qpos), len(segments), 2, 3)), data.body(joint_map.hips_body)
    for pose, frame in zip(qpos, body, strict=True):
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        for bone, segment, length in zip(frame, joint_map.segments, lengths, strict=True):
            part, joint = data.body(segment.body), model.body(segment.body).jntadr[0]
            start = part.xpos if joint < 0 else data.xanchor[joint]
            if segment.start == "hips":
                start = hips.xpos + hips.xmat.reshape(3, 3) @ joint_map.hips_at
            bone[:] = start, start + length * part.xmat.reshape(3, 3) @ segment.along
    return person, body
