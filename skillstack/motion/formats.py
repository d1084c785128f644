"""Opening a motion file of any format. It holds either a person or a robot's own joint angles."""

import re
import zipfile
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.motion.amass import amass_capture
from skillstack.motion.bvh import MAX_BYTES, MAX_SECONDS, Capture, read_bvh

RATE_KEYS = "mocap_framerate", "mocap_frame_rate", "fps", "rate", "frequency"
RATES = 5, 2000  # Hz, the least and the most
NUMBER_CELL = re.compile(r'(^|,)[\s"]*[-+]?\.?\d[\d.eE+-]*[\s"]*(,|$)')


class NoMotion(SkillstackError):
    """A file of some other kind, such as a folder of clips may well hold beside them."""


class RobotFrames(NamedTuple):
    qpos: np.ndarray  # [frames, nq], with the root's quaternion in the file's order
    rate: float


def read_motion(
    path: Path, nq: int | None = None, rate: float | None = None
) -> Capture | RobotFrames:
    """nq: the robot's, if it takes joint angles. rate: in Hz, for a CSV or an npz."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".npz"):
        return read_bvh(path)
    if (size := path.stat().st_size) > MAX_BYTES:
        raise SkillstackError(
            f"It has {size / 1e6:.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f}. Split the clip."
        )
    arrays = {"qpos": _table(path)} if suffix == ".csv" else _arrays(path)
    frames = np.atleast_2d(arrays.get("poses", arrays.get("qpos", [])))
    if not frames.size:
        raise NoMotion("It has neither `poses` and `trans`, as in AMASS, nor a robot's `qpos`.")
    if "poses" not in arrays and frames.shape[1:] != (nq,):
        needed = f"this robot's qpos has {nq}" if nq else "only a humanoid takes joint angles"
        raise NoMotion(
            f"It has {frames[0].size} numbers for each frame, and {needed}. Is it another robot's?"
        )
    if not all(np.isfinite(each).all() for each in arrays.values()):
        raise SkillstackError("It holds a value that is not a finite number.")
    rate = _rate(arrays, rate, len(frames))
    return amass_capture(arrays, rate) if "poses" in arrays else RobotFrames(frames, rate)


def _table(path: Path) -> np.ndarray:
    """Leading lines in which no cell is a number are headers."""
    text = re.sub(r"(?<![,;])[;\t]|;", ",", path.read_text("utf-8-sig", errors="replace"))
    filled = (x.rstrip(", \t") for x in text.splitlines() if x.strip(", \t"))
    lines = list(dropwhile(lambda line: not NUMBER_CELL.search(line), filled))
    try:
        if lines:  # a spreadsheet's #DIV/0! is no comment
            return np.loadtxt(lines, delimiter=",", quotechar='"', comments=None, ndmin=2)
    except ValueError as error:
        raise NoMotion(
            f"It must be UTF-8 text, with a line of numbers between commas for each frame: "
            f"{str(error)[:200]}"
        ) from error
    raise NoMotion("It has no frames.")


def _arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > 4 * MAX_BYTES:
                raise SkillstackError(
                    f"It unpacks to over {4 * MAX_BYTES / 1e6:.0f} MB. Split the clip."
                )
        with np.load(path) as stored:
            keys = {"poses", "trans", "qpos", *RATE_KEYS} & stored.keys()
            return {key: stored[key].astype(float) for key in keys}
    except (ValueError, zipfile.BadZipFile, EOFError) as error:
        raise SkillstackError(f"This is no npz file of numbers: {error}") from error


def _rate(arrays: dict[str, np.ndarray], given: float | None, frames: int) -> float:
    stated = [arrays[key].item() for key in RATE_KEYS if key in arrays and arrays[key].size == 1]
    if given is None and not stated:
        raise SkillstackError(
            "It does not state its frame rate. Give that in Hz, as in "
            "'motions=[{path:FILE,rate:30}]' for train, or --rate 30 for motion."
        )
    rate = given or stated[0]
    if not RATES[0] <= rate <= RATES[1] or frames / rate > MAX_SECONDS:
        raise SkillstackError(
            f"It has {frames} frames at {rate:g} Hz. A clip's rate must be from {RATES[0]} to "
            f"{RATES[1]} Hz, and it may last {MAX_SECONDS} s."
        )
    return rate
