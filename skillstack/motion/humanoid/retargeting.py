"""From a person to a humanoid's joint angles.

A first pass points each of the robot's bones as the person's points. A second bends the legs until
planted feet neither slide nor sink, and moves limbs out of each other.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from skillstack.core.errors import needs_extra
from skillstack.motion.humanoid.feet import planted, travelling
from skillstack.motion.inverse_kinematics import ITERATIONS, Solver, point_bones
from skillstack.motion.joint_map import JointMap
from skillstack.motion.joint_names import ARM
from skillstack.motion.keypoints import KeypointClip
from skillstack.motion.skeleton import unit
from skillstack.sim.humanoid.humanoid import Humanoid

with needs_extra("Retargeting to a humanoid"):
    import mink
    import mujoco

# The costs of errors, for a radian or a leg length.
POSTURE_COST = 0.06  # which keeps a straight limb from twisting
FOOT_COST, PATH_COST, ROOT_COST, OVERLAP_COST = 30.0, 10.0, 3.0, 20.0
GAP, MAX_OVERLAPS = 0.01, 8  # metres between limbs, and how many such pairs an iteration parts


def retarget(person: KeypointClip, joint_map: JointMap, robot: Humanoid) -> np.ndarray:
    """[frames, nq]."""
    standing = np.array(robot.settings.qpos)
    pointed = point_bones(_not_leaning_back(person), joint_map, robot.model, standing, POSTURE_COST)
    return _plant_feet(travelling(pointed, robot), robot)


def bone_error(
    person: KeypointClip, qpos: np.ndarray, joint_map: JointMap, robot: Humanoid
) -> float:
    """The root mean square angle between the person's bones and the robot's, in degrees."""
    person, bones = _not_leaning_back(person), [x for x in joint_map.segments if not x.sole]
    wanted = np.stack([unit(person[x.end] - person[x.start]) for x in bones], axis=1)
    reached = [
        [data.body(x.body).xmat.reshape(3, 3) @ x.along for x in bones]
        for data in map(robot.anatomy.place, qpos)
    ]
    angles = np.arccos((wanted * reached).sum(-1).clip(-1, 1))
    return float(np.degrees(np.sqrt(np.square(angles).mean())))


def _not_leaning_back(person: KeypointClip) -> KeypointClip:
    """Some skeletons have their shoulders well behind their hips. A robot that copied that would
    lean back, so the upper body is moved forward until it is upright on average."""
    upper = [name for name in person.points if name.endswith((*ARM, "head"))]
    top = person["shoulders" if "left_shoulder" in upper else "head"] if upper else person["hips"]
    forward = unit(np.cross(person["left_hip"] - person["right_hip"], [0, 0, 1]))
    behind = max(np.median(((person["hips"] - top) * forward).sum(1)), 0)
    moved = {name: person[name] + behind * forward for name in upper}
    return replace(person, points={**person.points, **moved})


def _plant_feet(clip: np.ndarray, robot: Humanoid) -> np.ndarray:
    (clip, feet), leg = planted(clip, robot), robot.limbs.leg_length
    solver, posture = Solver(robot.model, clip[0]), mink.PostureTask(robot.model, 1.0)
    solver.configuration.model.geom_margin[:] = GAP
    root = mink.FrameTask(1, "body", np.array([PATH_COST, PATH_COST, ROOT_COST]) / leg, ROOT_COST)
    soles = [mink.FrameTask(x, "body", FOOT_COST / leg, ROOT_COST) for x in robot.limbs.feet]
    tasks, poses = [posture, root, *soles, _Overlap(OVERLAP_COST / leg)], []
    for qpos, positions, rotations in zip(clip, feet.positions, feet.rotations, strict=True):
        solver.configuration.update(qpos)
        posture.set_target(qpos)
        root.set_target_from_configuration(solver.configuration)
        quaternions = Rotation.from_matrix(rotations).as_quat(scalar_first=True)
        for sole, *pose in zip(soles, quaternions, positions, strict=True):
            sole.set_target(mink.SE3(np.concatenate(pose)))
        poses.append(solver.solve(tasks, ITERATIONS))
    return np.stack(poses)


class _Overlap(mink.Task):
    """How far the robot's own geoms are within GAP of each other.

    mink's collision limit only stops an approach, and these poses may overlap from the start.
    """

    def __init__(self, cost: float):
        super().__init__(np.full(MAX_OVERLAPS, cost))

    def compute_error(self, configuration: "mink.Configuration") -> np.ndarray:
        errors = [each.dist - GAP for each in self._contacts(configuration)]
        return np.pad(errors, (0, MAX_OVERLAPS - len(errors)))

    def compute_jacobian(self, configuration: "mink.Configuration") -> np.ndarray:
        model, data = configuration.model, configuration.data
        jacobian, motions = np.zeros((MAX_OVERLAPS, model.nv)), np.zeros((2, 3, model.nv))
        for row, contact in zip(jacobian, self._contacts(configuration), strict=False):
            for motion, body in zip(motions, model.geom_bodyid[contact.geom], strict=True):
                mujoco.mj_jac(model, data, motion, None, contact.pos, body)
            row[:] = contact.frame[:3] @ (motions[1] - motions[0])
        return jacobian

    def _contacts(self, configuration: "mink.Configuration") -> list["mujoco.MjContact"]:
        model, data = configuration.model, configuration.data
        mujoco.mj_collision(model, data)
        depths = data.contact.dist
        own = np.flatnonzero(model.geom_bodyid[data.contact.geom].all(1) & (depths < GAP))
        return [data.contact[int(each)] for each in own[depths[own].argsort()][:MAX_OVERLAPS]]
