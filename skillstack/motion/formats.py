"""Opening a motion file of any format. It holds either a person or a robot's own joint angles."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.core.reading import check_file, check_size
from skillstack.motion.amass import amass_capture
from skillstack.motion.arrays import read_arrays
from skillstack.motion.bvh import MAX_BYTES, MAX_SECONDS, Capture, read_bvh
from skillstack.motion.sources import PICKLES, refuse_pickle
from skillstack.motion.tables import read_table

RATES = 5, 2000  # Hz, the least and the most
# What the usual tools call each array of an npz file. The first name is the one used below.
_KEYS = [
    ("rate", "mocap_framerate", "mocap_frame_rate", "fps", "frequency"),
    *(
        ("poses",),
        ("trans", "transl"),
        ("root_orient", "global_orient"),
        ("pose_body", "body_pose"),
    ),
    *(("qpos",), ("joint_pos", "dof_pos", "dof_positions"), ("root_pos",), ("root_rot",)),
    *(("body_pos_w", "body_positions"), ("body_quat_w", "body_rotations")),
    *(("joint_names", "dof_names"), ("split_points",)),
]


class NoMotion(SkillstackError):
    """A file of some other kind, such as a folder of clips may well hold beside them."""


class RobotTable(NamedTuple):
    """A robot's frames as its file has them. `humanoid/columns.py` finds what each column is."""

    values: np.ndarray  # [frames, columns]
    names: list[str] | None  # of the columns
    rate: float | None = None  # if the file states it
    usual_order: str | None = None  # of a quaternion, in the tool that writes such files
    bodies: np.ndarray | None = None  # [frames, bodies, 3], which show the order of unnamed joints
    starts: Sequence[int] = ()  # the first frame of each take


def read_motion(path: Path, rate: float | None = None) -> Capture | RobotTable:
    """rate: in Hz, for a person's file that does not state its own."""
    if (suffix := path.suffix.lower()) in PICKLES:
        refuse_pickle()
    check_size("It", path.stat().st_size, MAX_BYTES)
    check_file(path, MAX_BYTES)
    if suffix == ".npz":
        return _from_npz(path, rate)
    if suffix not in (".csv", ".tsv"):
        return read_bvh(path)
    try:
        values, names = read_table(path)
    except SkillstackError as error:
        raise NoMotion(str(error)) from error
    if not np.isfinite(values).all():
        raise SkillstackError("It holds a value that is not a finite number.")
    return RobotTable(values, names)


def frame_rate(stated: float | None, given: float | None, frames: int) -> float:
    """A file's own rate comes first, since one `rate` may be given for a whole folder."""
    if (rate := given if stated is None else stated) is None:
        raise SkillstackError(
            "It does not state its frame rate. Give that in Hz, as in "
            "'motions=[{path:FILE,rate:30}]' for train, or --rate 30 for motion."
        )
    if not RATES[0] <= rate <= RATES[1] or frames / rate > MAX_SECONDS:
        raise SkillstackError(
            f"It has {frames} frames at {rate:g} Hz. A clip's rate must be from {RATES[0]} to "
            f"{RATES[1]} Hz, and it may last {MAX_SECONDS} s."
        )
    return rate


def _from_npz(path: Path, given_rate: float | None) -> Capture | RobotTable:
    found = read_arrays(path, [key for names in _KEYS for key in names])
    arrays = {names[0]: found[key] for names in _KEYS for key in reversed(names) if key in found}
    rate = arrays["rate"].item() if "rate" in arrays and arrays["rate"].size == 1 else None
    if "poses" not in arrays and {"root_orient", "pose_body"} <= arrays.keys():
        arrays["poses"] = _joined(arrays, "root_orient", "pose_body")
    if "poses" in arrays:
        frames = len(np.atleast_2d(arrays["poses"]))
        return amass_capture(arrays, frame_rate(rate, given_rate, frames))

    order, bodies = None, None
    if "qpos" in arrays:
        values = _joined(arrays, "qpos")
    elif {"root_pos", "root_rot", "joint_pos"} <= arrays.keys():  # as GMR's
        values, order = _joined(arrays, "root_pos", "root_rot", "joint_pos"), "xyzw"
    elif {"body_pos_w", "body_quat_w", "joint_pos"} <= arrays.keys():  # as BeyondMimic's
        bodies, turns, order = arrays["body_pos_w"], arrays["body_quat_w"], "wxyz"
        if bodies.shape[2:] != (3,) or turns.shape != (*bodies.shape[:2], 4) or not bodies.size:
            raise SkillstackError("It needs a position and a quaternion for each frame and body.")
        arrays |= {"root_pos": bodies[:, 0], "root_rot": turns[:, 0]}
        values = _joined(arrays, "root_pos", "root_rot", "joint_pos")
    else:
        raise NoMotion(
            "It has neither a person's `poses` and `trans`, nor a robot's `qpos`, nor its "
            "`joint_pos` with the pose of its root."
        )
    starts = arrays.get("split_points", np.zeros(0)).astype(int).flatten().tolist()
    return RobotTable(values, _column_names(arrays, values), rate, order, bodies, starts)


def _joined(arrays: dict[str, np.ndarray], *keys: str) -> np.ndarray:
    """[frames, all of their numbers]."""
    parts = [np.atleast_2d(arrays[key]) for key in keys]
    if len({len(each) for each in parts}) > 1 or not all(each.size for each in parts):
        shapes = ", ".join(f"{key} {arrays[key].shape}" for key in keys)
        raise SkillstackError(f"Its arrays must each have one entry for every frame: {shapes}.")
    return np.concatenate([each.reshape(len(each), -1) for each in parts], axis=1)


def _column_names(arrays: dict[str, np.ndarray], values: np.ndarray) -> list[str] | None:
    """`joint_names` may have the root's free joint first, or a name for every column."""
    if "joint_names" not in arrays:
        return None
    names, angles = arrays["joint_names"].tolist(), values.shape[1] - 7
    if len(names) == values.shape[1]:
        return names
    if len(names) - angles not in (0, 1) or angles < 1:
        raise SkillstackError(f"It has {len(names)} joint_names for {angles} joint angles.")
    return [""] * 7 + names[-angles:]
