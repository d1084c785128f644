"""The joint angles with which any MuJoCo body points its segments as a person does, by mink.

Only directions are matched, so the two need no likeness in their proportions.
"""

import copy
from collections.abc import Sequence

import numpy as np

from skillstack.core.errors import SkillstackError, needs_extra, suggestion
from skillstack.motion.joint_map import JointMap
from skillstack.motion.keypoints import KeypointClip
from skillstack.motion.skeleton import unit

with needs_extra("Retargeting"):
    import mink
    import mujoco

FIRST_ITERATIONS, ITERATIONS = 40, 3  # for a clip's first frame, and for each later one
SOLE_COST, DAMPING = 0.6, 0.02  # for a radian, where an error in a bone's direction costs 1


class Solver:
    """Within the joints' limits, each frame from the one before."""

    def __init__(self, model: "mujoco.MjModel", qpos: np.ndarray):
        self.configuration = mink.Configuration(copy.copy(model), qpos)
        self.limits = [mink.ConfigurationLimit(self.configuration.model)]

    def solve(self, tasks: Sequence["mink.tasks.BaseTask"], iterations: int) -> np.ndarray:
        for _ in range(iterations):
            step = mink.solve_ik(self.configuration, tasks, 1, "daqp", DAMPING, limits=self.limits)
            self.configuration.integrate_inplace(step, 1)
        return self.configuration.q


def point_bones(
    person: KeypointClip,
    joint_map: JointMap,
    model: "mujoco.MjModel",
    rest: np.ndarray,
    posture_cost: float,
) -> np.ndarray:
    """[frames, nq], with the body's hips at the person's.

    rest: the qpos that settles joints which no segment does. The soles are level in it.
    posture_cost: of a joint's distance from it, for a radian.
    """
    check_bodies(model, joint_map)
    solver, posture = Solver(model, rest), mink.PostureTask(model, posture_cost)
    data = solver.configuration.data
    posture.set_target(rest)
    bones = [
        (mink.AxisAlignTask(x.body, "body", x.along), unit(person[x.end] - person[x.start]))
        for x in joint_map.segments
        if not x.sole
    ]
    soles = [
        (
            mink.FrameTask(x.body, "body", 0, SOLE_COST),
            person.foot_rotations(x.end.partition("_")[0]) @ data.body(x.body).xmat.reshape(3, 3),
        )
        for x in joint_map.segments
        if x.sole
    ]
    tasks, hips = [posture, *(task for task, _ in [*bones, *soles])], data.body(joint_map.hips_body)
    poses, slides = [], translations(model, data, hips.id)
    for frame, place in enumerate(joint_map.leg_length * person["hips"]):
        for bone, directions in bones:
            bone.set_target(directions[frame])
        for sole, rotations in soles:
            sole.set_target(mink.SE3.from_rotation(mink.SO3.from_matrix(rotations[frame])))
        poses.append(qpos := solver.solve(tasks, ITERATIONS if frame else FIRST_ITERATIONS))
        way = place - hips.xpos - hips.xmat.reshape(3, 3) @ joint_map.hips_at
        mujoco.mj_integratePos(model, qpos, way @ slides, 1)
    return np.stack(poses)


def translations(model: "mujoco.MjModel", data: "mujoco.MjData", body: int) -> np.ndarray:
    """[3, nv]: the velocities that move `body` along x, y and z at 1 m/s, and leave it unturned."""
    moves, turns = np.zeros((2, 3, model.nv))
    mujoco.mj_jacBody(model, data, moves, turns, body)
    return moves * ~turns.any(0)


def check_bodies(model: "mujoco.MjModel", joint_map: JointMap) -> None:
    names = [model.body(index).name for index in range(model.nbody)]
    for name in [joint_map.hips_body, *(each.body for each in joint_map.segments)]:
        if name not in names:
            raise SkillstackError(
                f"The joint map names the body '{name}', but this environment's are "
                f"{', '.join(filter(None, names[1:]))}.{suggestion(name, names)} A body other than "
                "the Walker needs a joint map of its own."
            )
