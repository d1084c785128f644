"""A captured person with no trace of the file: upright, facing +x, in leg lengths, at any rate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.motion.joint_names import SIDES, opposite
from skillstack.motion.skeleton import unit

HEADING_SECONDS = 1.0  # the hips swing with each step, and the heading is their mean over this long
MIN_FRAMES = 3
FOOT_LENGTH = 0.15  # in leg lengths
# So many calibration poses may be held for so long before the motion, and move no faster.
MAX_POSES, MAX_POSE_SECONDS, STILL_SPEED = 2, 3.0, 0.02
# No person's pelvis or trunk turns this fast (radians a second), or travels so (leg lengths).
MAX_TURN_RATE, MAX_SPEED = 25.0, 20.0
MAX_GLITCH_SECONDS = 0.5  # between two jumps, for the frames between them to be wrong as well


@dataclass(frozen=True)
class KeypointClip:
    """x is forward, y is left and z is up, and turns are straightened out."""

    points: Mapping[str, np.ndarray]  # each landmark, [frames, 3]
    up: str  # the file's axis
    skipped_frames: int
    glitches: np.ndarray  # for each frame, whether it is at or between impossible jumps

    def __getitem__(self, landmark: str) -> np.ndarray:
        return _hips(self.points) if landmark == "hips" else self.points[landmark]

    def mirrored(self) -> "KeypointClip":
        return replace(self, points={opposite(k): v * [1, -1, 1] for k, v in self.points.items()})


def keypoint_clip(points: Mapping[str, np.ndarray], frame_time: float, dt: float) -> KeypointClip:
    """points: landmarks in a file's axes and units, `frame_time` apart. The clip's are `dt`."""
    leg = np.mean(
        [
            np.median(np.linalg.norm(points[f"{side}_{a}"] - points[f"{side}_{b}"], axis=1))
            for side in SIDES
            for a, b in [("hip", "knee"), ("knee", "ankle")]
        ]
    )
    track = np.stack(list(points.values()), axis=1) / (2 * leg)
    skipped = _calibration_frames(track, frame_time)
    track = _resampled(track[skipped:], frame_time, dt)

    named = dict(zip(points, track.swapaxes(0, 1), strict=True))
    rise = (_hips(named) - (named["left_ankle"] + named["right_ankle"]) / 2).mean(0)
    axis = int(np.abs(rise).argmax())
    up = np.sign(rise[axis]) * np.eye(3)[axis]
    left = _smoothed(named["left_hip"] - named["right_hip"], round(HEADING_SECONDS / dt / 2))
    forward = unit(np.cross(left, up))
    turn = np.stack([forward, np.cross(up, forward), np.broadcast_to(up, forward.shape)], axis=1)

    for side in SIDES:  # a skeleton with no toes holds its feet at right angles to its shins
        ankle, knee = named[f"{side}_ankle"], named[f"{side}_knee"]
        named.setdefault(f"{side}_toe", ankle + FOOT_LENGTH * unit(np.cross(left, knee - ankle)))

    hips = _hips(named)
    path = np.einsum("fij,fj->fi", turn, np.diff(hips, axis=0, prepend=hips[:1])).cumsum(0)
    straight = {name: path + np.einsum("fij,fj->fi", turn, x - hips) for name, x in named.items()}
    return KeypointClip(
        straight, "+-"[int(rise[axis] < 0)] + "xyz"[axis], skipped, _glitches(named, dt)
    )


def _hips(points: Mapping[str, np.ndarray]) -> np.ndarray:
    return (points["left_hip"] + points["right_hip"]) / 2


def _calibration_frames(track: np.ndarray, frame_time: float) -> int:
    """Converters hold a T-pose before the motion, whose first frame is then a leap."""
    last = round(MAX_POSE_SECONDS / frame_time)
    leaps = np.linalg.norm(np.diff(track[: last + 12], axis=0), axis=-1).max(-1)
    skipped = 0
    for index, leap in enumerate(leaps[:-1][:last]):
        least = max(3 * leaps[index + 1 : index + 11].max(), 0.05)
        moves = leaps[: index + 1][leaps[: index + 1] > STILL_SPEED * frame_time]
        if leap > least and len(moves) <= MAX_POSES and (moves > least).all():
            skipped = index + 1
    return skipped


def _glitches(points: Mapping[str, np.ndarray], dt: float) -> np.ndarray:
    hips = _hips(points)
    jumps = np.linalg.norm(np.diff(hips, axis=0), axis=1) > MAX_SPEED * dt
    trunk = [points["head"] - hips] if "head" in points else []
    for axis in map(unit, [points["left_hip"] - points["right_hip"], *trunk]):
        jumps |= np.arccos((axis[1:] * axis[:-1]).sum(1).clip(-1, 1)) > MAX_TURN_RATE * dt
    wrong, at = np.zeros(len(hips), dtype=bool), np.flatnonzero(jumps)
    wrong[at] = wrong[at + 1] = True
    for start, end in pairwise(at):
        wrong[start:end] |= (end - start) * dt <= MAX_GLITCH_SECONDS
    return wrong


def _resampled(track: np.ndarray, frame_time: float, dt: float) -> np.ndarray:
    seconds = (len(track) - 1) * frame_time
    moments = np.arange(int(seconds / dt + 1e-3) + 1) * dt / frame_time
    if len(moments) < MIN_FRAMES:
        raise SkillstackError(f"It lasts {seconds:.3g} s, under {MIN_FRAMES - 1} control steps.")
    before = np.minimum(moments.astype(int), len(track) - 2)
    share = (moments - before)[:, None, None]
    return (1 - share) * track[before] + share * track[before + 1]


def _smoothed(values: np.ndarray, reach: int) -> np.ndarray:
    """The sum over `reach` frames on each side."""
    sums = np.pad(values, [(reach + 1, reach), (0, 0)]).cumsum(0)
    return sums[2 * reach + 1 :] - sums[: len(values)]
