"""Between a humanoid and a person's landmarks, by the robot's shape."""

from os import PathLike

import numpy as np

from skillstack.motion.joint_map import JointMap, read_joint_map
from skillstack.motion.joint_names import SIDES
from skillstack.motion.keypoints import FOOT_AXES, FOOT_LENGTH, KeypointClip
from skillstack.sim.humanoid.humanoid import Humanoid


def joint_map_for(robot: Humanoid, path: str | PathLike[str] | None) -> JointMap:
    """path: a joint map whose entries replace those that the robot's shape gives."""
    limbs, names = robot.limbs, [robot.model.body(x).name for x in range(robot.model.nbody)]
    (pelvis, left), (_, right) = (limbs.points[f"{side}_hip"] for side in SIDES)
    bones = [
        {"body": names[x.body], "along": x.along.tolist(), "from": x.start, "to": x.end}
        for x in limbs.bones
    ]
    soles = [
        {
            "body": names[foot],
            "along": [1, 0, 0],
            "from": f"{x}_ankle",
            "to": f"{x}_toe",
            "sole": True,
        }
        for x, foot in zip(SIDES, limbs.feet, strict=True)
        if foot != limbs.points[f"{x}_knee"][0]  # or it has no ankle
    ]
    inferred = {
        "names": {},
        "leg_length": float(limbs.leg_length),
        "hips": {"body": names[pelvis], "at": ((left + right) / 2).tolist()},
        "segments": bones + soles,
    }
    return read_joint_map(path, inferred)


def landmarks_of(qpos: np.ndarray, robot: Humanoid) -> KeypointClip:
    """The robot as a person, to be drawn or to be retargeted to another robot."""
    limbs, places = robot.limbs, dict(robot.limbs.points)
    level = robot.anatomy.place(robot.model.qpos0).xmat.reshape(-1, 3, 3)
    for side in SIDES:
        foot, ankle = places[f"{side}_ankle"]
        for name, axis in zip(FOOT_AXES, level[foot], strict=False):
            places[f"{side}_{name}"] = foot, ankle + FOOT_LENGTH * limbs.leg_length * axis
    trunk = [each for each in limbs.bones if each.start == "hips"][-1]
    neck = [x for name, (_, x) in places.items() if name.endswith("shoulder")] or [
        0.5 * trunk.along
    ]
    places["head"] = trunk.body, np.mean(neck, axis=0) + 0.25 * limbs.leg_length * trunk.along
    bodies, offsets = map(np.array, zip(*places.values(), strict=True))
    track = [
        data.xpos[bodies] + np.einsum("pab,pb->pa", data.xmat[bodies].reshape(-1, 3, 3), offsets)
        for data in map(robot.anatomy.place, qpos)
    ]
    points = dict(zip(places, np.stack(track, axis=1) / limbs.leg_length, strict=True))
    return KeypointClip(points, "+z", 0, np.zeros(len(qpos), dtype=bool))
