"""Which way a robot faces."""

import re

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError

AXES = {
    sign + name: np.eye(3)[index] * (-1 if sign else 1)
    for index, name in enumerate("xyz")
    for sign in ("", "-")
}
_FRONT = dict.fromkeys(["front", "fore", "fl", "fr", "lf", "rf"], 1)
_FRONT |= dict.fromkeys(["rear", "hind", "back", *"hl hr lh rh rl rr bl br lb rb lr".split()], -1)  # noqa: SIM905
_LEFT = dict.fromkeys(["left", "l"], 1) | dict.fromkeys(["right", "r"], -1)


def forwards(model: mujoco.MjModel, root: int, given: str | None) -> tuple[str, float, str]:
    """An axis of the trunk, the yaw at which the file draws that, and the reason for the choice."""
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    drawn = {name: (data.xmat[root].reshape(3, 3) @ axis)[:2] for name, axis in AXES.items()}
    level = {name: way for name, way in drawn.items() if np.linalg.norm(way) > 0.7}
    if given is not None and given not in level:
        raise SkillstackError(f"forwards must be a level axis of its trunk: {', '.join(level)}.")
    name, reason = (given, "as given") if given else _inferred(model, data, root, level)
    return name, float(np.arctan2(level[name][1], level[name][0])), reason


def _inferred(
    model: mujoco.MjModel, data: mujoco.MjData, root: int, level: dict[str, np.ndarray]
) -> tuple[str, str]:
    def nearest(way: np.ndarray) -> str:
        return max(level, key=lambda name: level[name] @ way)

    joints = np.flatnonzero(model.body_rootid[model.jnt_bodyid] == root)[1:]
    places = data.xanchor[joints] - data.xanchor[joints].mean(0)
    names = [f"{model.joint(x).name} {model.body(model.jnt_bodyid[x]).name}" for x in joints]
    words = [[x.lower() for x in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", y)] for y in names]
    for meanings, turn in ((_FRONT, np.eye(2)), (_LEFT, np.array([[0, 1], [-1, 0]]))):
        signs = np.sign([sum(meanings.get(word, 0) for word in each) for each in words])
        if {-1, 1} <= set(signs) and np.linalg.norm(way := signs @ places[:, :2]) > 1e-3:
            return nearest(turn @ way), "by the names of its limbs"
    first = "x" if "x" in level else nearest(np.array([1.0, 0]))
    along = level[first]
    across = np.array([-along[1], along[0]])
    hips = places[model.body_weldid[model.body_parentid[model.jnt_bodyid[joints]]] == root]
    if np.ptp(places[:, 2]) > 0.25 * np.ptp(places[:, :2], axis=0).max():  # legs that hang down
        sideways, ahead = (np.abs(data.xaxis[joints, :2] @ x).sum() for x in (along, across))
        reason = "by how its legs swing"
    else:
        sideways, ahead = (np.ptp(hips[:, :2] @ x) if len(hips) else 0 for x in (across, along))
        reason = "as the longer side of its body"
    if sideways < 1.15 * ahead or not sideways:
        return first, "as is usual"
    return nearest(across if across @ [1, 0.5] > 0 else -across), reason


def turned(quaternion: np.ndarray, yaw: float) -> np.ndarray:
    """About the world's z."""
    result = np.zeros(4)
    mujoco.mju_mulQuat(result, np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)]), quaternion)
    return result
