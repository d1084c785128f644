"""Which column of a robot's motion file is which: by name where it has names, and else by place."""

import re
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skillstack.core.errors import SkillstackError
from skillstack.motion.formats import RATES, NoMotion, RobotTable
from skillstack.sim.humanoid.humanoid import Humanoid

_ROOT = "(?:root|base|pelvis|trunk|body|floatingbase)?"
_POSITION = _ROOT + "(?:p|pos|position|t|trans|translation|translate)?([xyz])(?:m)?"
_QUATERNION = _ROOT + "(?:q|quat|quaternion|rot|rotation|ori|orientation)([wxyz])"
_INDEX = r"|frames?|frame(id|idx|index|no|number)|index|idx|i|id|n|step|row|unnamed\d+"
_TIME = "(t|time|times|timestamp|stamp)(s|sec|seconds|ms|us|ns)?|seconds"
SAME_PLACE = 0.03  # leg lengths between a file's bodies and the robot's


class Columns(NamedTuple):
    qpos: np.ndarray  # [frames, nq], with the root's quaternion as the file has it
    order: str | None  # of that quaternion, if the names say
    times: np.ndarray | None  # in seconds, if a column has them


def robot_columns(table: RobotTable, robot: Humanoid) -> Columns:
    """Raises `NoMotion` if they are not this robot's."""
    values, keys = table.values, [_key(each) for each in table.names or ()]
    free = list(range(values.shape[1]))  # the columns that have no meaning yet
    joints = _named_joints(table.names, robot) if table.names else None
    free = [each for each in free if each not in (joints or ())]
    counters = [each for each in free if keys and re.fullmatch(f"{_INDEX}|{_TIME}", keys[each])]
    counters = [each for each in counters if keys[each] or _counts(values, each)]
    if not counters and _counts(values, 0) and not _is_quaternion(values[:, 3:7]):
        counters = [0] if _is_quaternion(values[:, 4:8]) else []
    timed = [x for x in counters if not (keys and keys[x]) or re.fullmatch(_TIME, keys[x])]
    free = [each for each in free if each not in counters]

    position, quaternion = (_lettered(x, keys, free) for x in (_POSITION, _QUATERNION))
    named = [position.get(x) for x in "xyz"], [quaternion.get(x) for x in "wxyz"]
    root: list[int] = []
    for columns in named:
        unnamed = [x for x in free if x not in root and (None in named[1] or x not in named[1])]
        root += unnamed[: len(columns)] if None in columns else columns  # type: ignore[arg-type]
    if len(root) < 7:
        raise NoMotion("It lacks the root's position and quaternion.")
    rest = [each for each in free if each not in root]
    if joints is None and table.names and len({keys[x].strip("0123456789") for x in rest}) > 1:
        raise NoMotion(
            f"Its header names none of this robot's joints, such as {_joint_names(robot)[0]}, but "
            f"has {table.names[rest[0]]!r}. Rename the columns or, if they are in the order of the "
            "robot's file, remove the header."
        )
    qpos = values[:, root + joints] if joints else _by_place(values[:, root + rest], robot)
    if joints is None and table.bodies is not None:
        qpos = _in_the_order_of(table.bodies, qpos, robot)
    times = next((x for each in timed if (x := _seconds(values[:, each])) is not None), None)
    return Columns(qpos, None if None in named[1] else "wxyz", times)


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _joint_key(name: str) -> str:
    """Without what tools put round a joint's name."""
    core = re.sub(r"^(robot|jointpos|qpos|dofpos|dof|joint|q)(?=[a-z]{3})", "", _key(name))
    return re.sub(r"(?<=\w\w\w)(joint)?(dof|pos|position|angle|q)?(rad|deg)?$", "", core)


def _joint_names(robot: Humanoid) -> list[str]:
    return [robot.model.joint(index).name for index in range(1, robot.model.njnt)]


def _named_joints(names: list[str], robot: Humanoid) -> list[int] | None:
    """The column of each joint. None if no column has a joint's name."""
    found: dict[str, int] = {}
    joints = _joint_names(robot)
    for joint in joints:
        exact = [index for index, name in enumerate(names) if name == joint]
        alike = exact or [n for n, x in enumerate(names) if _joint_key(x) == _joint_key(joint)]
        if len(alike) > 1:
            raise SkillstackError(f"It has {len(alike)} columns for the joint {joint}.")
        found |= {joint: alike[0]} if alike else {}
    if found and (missing := [each for each in joints if each not in found]):
        raise NoMotion(
            f"It names {len(found)} of this robot's {len(joints)} joints, and lacks "
            f"{', '.join(missing[:4])}{', ...' * (len(missing) > 4)}. Is it another robot's?"
        )
    return list(found.values()) or None


def _lettered(pattern: str, keys: list[str], columns: list[int]) -> dict[str, int]:
    """The first column for each letter that `pattern` captures."""
    matches = ((re.fullmatch(pattern, keys[each]), each) for each in reversed(columns) if keys)
    return {match[1]: each for match, each in matches if match}


def _counts(values: np.ndarray, column: int) -> bool:
    """Whether the first column rises, but for where a new take may begin."""
    return (
        column == 0 < len(values) - 1
        and (np.diff(values[:, 0]) > 0).mean() > 0.9
        and (not _is_quaternion(values[:, 3:7]))
    )


def _is_quaternion(values: np.ndarray) -> bool:
    return values.shape[1] == 4 and np.allclose(np.linalg.norm(values, axis=1), 1, atol=0.002)


def _seconds(column: np.ndarray) -> np.ndarray | None:
    """In the one unit that gives a possible rate. None if it only numbers the frames."""
    step = np.median(np.diff(column)) if len(column) > 1 else 1
    units = (x for x in (1, 1e-3, 1e-6, 1e-9) if RATES[0] * 0.99 <= 1 / (step * x) <= RATES[1])
    unit = next(units, None) if step > 0 and step != 1 else None
    return None if unit is None else unit * (column - column[0])


def _by_place(values: np.ndarray, robot: Humanoid) -> np.ndarray:
    """The robot's own qpos, or that of its whole file, which may hold more than the robot."""
    size, file = values.shape[1], robot.file
    if size == robot.model.nq:
        return values
    if size == file.file_size:
        return values[:, file.file_entries]
    raise NoMotion(
        f"It has {size} numbers for each frame, and this robot's qpos has {robot.model.nq}. Is it "
        "another robot's?"
    )


def _in_the_order_of(bodies: np.ndarray, qpos: np.ndarray, robot: Humanoid) -> np.ndarray:
    """MuJoCo lists joints depth first, and Isaac Lab breadth first. `bodies` shows which it is."""
    model, frames = robot.model, np.linspace(0, len(qpos) - 1, 12).astype(int)
    depths = [
        sum(model.body_jntnum[each] for each in robot.anatomy.chain(body)[:-1])
        + (joint - model.body_jntadr[body])
        for joint, body in list(enumerate(model.jnt_bodyid))[1:]
    ]
    breadth_first = np.c_[qpos[:, :7], qpos[:, 7 + np.argsort(np.argsort(depths, kind="stable"))]]

    def error(candidate: np.ndarray) -> float:
        """From the bodies to the nearest of the robot's, in either order of the quaternion."""
        gaps = []
        for frame in frames:
            for turn in (candidate[frame, 3:7], np.roll(candidate[frame, 3:7], 1)):
                own = robot.anatomy.place(np.r_[candidate[frame, :3], turn, candidate[frame, 7:]])
                gaps.append(KDTree(own.xpos[1:]).query(bodies[frame])[0].mean())
        return np.reshape(gaps, (-1, 2)).mean(0).min() / robot.limbs.leg_length

    def beyond(candidate: np.ndarray) -> float:
        (low, high), angles = robot.anatomy.ranges(), candidate[:, robot.angles]
        return np.maximum(low - angles, angles - high).max()

    best, other = sorted([qpos, breadth_first], key=lambda x: (round(error(x), 4), beyond(x)))
    is_clear = error(best) < min(SAME_PLACE, error(other) / 2) or beyond(best) < 0.05 < beyond(
        other
    )
    if not (is_clear or np.allclose(best, other)):
        raise SkillstackError(
            "It does not name its joints, and its bodies' positions fit neither MuJoCo's order of "
            "them nor Isaac Lab's. Add an array `joint_names`."
        )
    return best
