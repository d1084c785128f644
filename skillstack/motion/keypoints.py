"""A captured person with no trace of the file: upright, in leg lengths, at any rate."""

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
FOOT_AXES = "foot_x", "foot_y"  # points that turn with a foot, along two axes from its ankle
FLAT_SHARE = 0.15  # of the frames
# So many calibration poses may be held for so long before the motion, and move no faster.
MAX_POSES, MAX_POSE_SECONDS, STILL_SPEED = 2, 3.0, 0.02
# No person's pelvis or trunk turns this fast (radians a second), or travels so (leg lengths).
MAX_TURN_RATE, MAX_SPEED = 25.0, 20.0
MAX_GLITCH_SECONDS = 0.5  # between two jumps, for the frames between them to be wrong as well


@dataclass(frozen=True)
class KeypointClip:
    """z is up, and the person starts out facing along x."""

    points: Mapping[str, np.ndarray]  # each landmark and each foot's FOOT_AXES, [frames, 3]
    up: str  # the file's axis
    skipped_frames: int
    glitches: np.ndarray  # for each frame, whether it is at or between impossible jumps

    def __getitem__(self, landmark: str) -> np.ndarray:
        if landmark in ("hips", "shoulders"):
            return np.mean([self.points[f"{side}_{landmark[:-1]}"] for side in SIDES], axis=0)
        return self.points[landmark]

    def mirrored(self) -> "KeypointClip":
        return replace(self, points={opposite(k): v * [1, -1, 1] for k, v in self.points.items()})

    def straightened(self, dt: float) -> "KeypointClip":
        """With its turns taken out, for a body that cannot turn."""
        turn, hips = _headings(self.points, np.eye(3)[2], dt), self["hips"]
        path = np.einsum("fij,fj->fi", turn, np.diff(hips, axis=0, prepend=hips[:1])).cumsum(0)
        points = {k: path + np.einsum("fij,fj->fi", turn, x - hips) for k, x in self.points.items()}
        return replace(self, points=points)

    def at_rate(self, frame_time: float, dt: float) -> "KeypointClip":
        points = {k: resampled(x[:, None], frame_time, dt)[:, 0] for k, x in self.points.items()}
        return replace(self, points=points, glitches=_glitches(points, dt))

    def foot_rotations(self, side: str) -> np.ndarray:
        """[frames, 3, 3], which are the identity where the foot is flat and points along x.

        A file's axes for a foot are arbitrary. It counts as flat where it is lowest and slowest.
        """
        ankle, toe = self[f"{side}_ankle"], self[f"{side}_toe"]
        axes = _frames(*(self[f"{side}_{name}"] - ankle for name in FOOT_AXES))
        speed = sum(np.linalg.norm(np.gradient(x, axis=0), axis=1) for x in (ankle, toe))
        unrest = speed + 0.2 * (ankle + toe)[:, 2]
        flat = unrest <= np.quantile(unrest, FLAT_SHARE)
        up, ahead = axes[flat, 2].mean(0), np.einsum("fij,fi->j", axes[flat], (toe - ankle)[flat])
        left = np.cross(up, ahead)
        return axes @ _frames(np.cross(left, up), left)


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
    track = resampled(track[skipped:], frame_time, dt)

    named = dict(zip(points, track.swapaxes(0, 1), strict=True))
    rise = (_hips(named) - (named["left_ankle"] + named["right_ankle"]) / 2).mean(0)
    axis = int(np.abs(rise).argmax())
    up = np.sign(rise[axis]) * np.eye(3)[axis]
    turn = _headings(named, up, dt)

    for side in SIDES:  # a skeleton with no toes holds its feet at right angles to its shins
        ankle, knee = named[f"{side}_ankle"], named[f"{side}_knee"]
        ahead = unit(np.cross(turn[:, 1], knee - ankle))
        named.setdefault(f"{side}_toe", ankle + FOOT_LENGTH * ahead)

    upright = {name: (x - _hips(named)[0]) @ turn[0].T for name, x in named.items()}
    return KeypointClip(
        upright, "+-"[int(rise[axis] < 0)] + "xyz"[axis], skipped, _glitches(named, dt)
    )


def _headings(points: Mapping[str, np.ndarray], up: np.ndarray, dt: float) -> np.ndarray:
    """[frames, 3, 3]: the person's forward, left and up in each frame."""
    left = _smoothed(points["left_hip"] - points["right_hip"], round(HEADING_SECONDS / dt / 2))
    forward = unit(np.cross(left, up))
    return np.stack([forward, np.cross(up, forward), np.broadcast_to(up, forward.shape)], axis=1)


def _frames(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Rotation matrices whose first two columns are along x and about along y."""
    z = unit(np.cross(x, y))
    return np.stack([unit(x), np.cross(z, unit(x)), z], axis=-1)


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
    return around_jumps(jumps, dt)


def around_jumps(jumps: np.ndarray, dt: float) -> np.ndarray:
    """The frames at either end of each step that `jumps`, and those between two close ones."""
    wrong, at = np.zeros(len(jumps) + 1, dtype=bool), np.flatnonzero(jumps)
    wrong[at] = wrong[at + 1] = True
    for start, end in pairwise(at):
        wrong[start:end] |= (end - start) * dt <= MAX_GLITCH_SECONDS
    return wrong


def resampled(track: np.ndarray, frame_time: float, dt: float) -> np.ndarray:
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
