"""A captured person with no trace of the file: upright, facing +x, in leg lengths, at any rate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from skillstack.errors import SkillstackError
from skillstack.motion.landmarks import SIDES, opposite

HEADING_SECONDS = 1.0  # the hips swing with each step, and the heading is their mean over this long
MIN_FRAMES = 3


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


@dataclass(frozen=True)
class Figure:
    """x is forward, y is left and z is up, and turns are straightened out."""

    points: Mapping[str, np.ndarray]  # each landmark, [frames, 3]
    up: str  # the file's axis
    skipped_frames: int

    def __getitem__(self, landmark: str) -> np.ndarray:
        return _hips(self.points) if landmark == "hips" else self.points[landmark]

    def mirrored(self) -> "Figure":
        return replace(self, points={opposite(k): v * [1, -1, 1] for k, v in self.points.items()})


def make_figure(points: Mapping[str, np.ndarray], frame_time: float, dt: float) -> Figure:
    """points: landmarks in a file's axes and units, `frame_time` apart. The figure's are `dt`."""
    leg = np.mean(
        [
            np.median(np.linalg.norm(points[f"{side}_{a}"] - points[f"{side}_{b}"], axis=1))
            for side in SIDES
            for a, b in [("hip", "knee"), ("knee", "ankle")]
        ]
    )
    if leg == 0:
        raise SkillstackError("Its legs have no length.")
    track = np.stack(list(points.values()), axis=1) / (2 * leg)
    skipped = int(_starts_with_a_pose(track))
    track = _resampled(track[skipped:], frame_time, dt)

    named = dict(zip(points, track.swapaxes(0, 1), strict=True))
    rise = (_hips(named) - (named["left_ankle"] + named["right_ankle"]) / 2).mean(0)
    axis = int(np.abs(rise).argmax())
    up = np.sign(rise[axis]) * np.eye(3)[axis]
    left = _smoothed(named["left_hip"] - named["right_hip"], round(HEADING_SECONDS / dt / 2))
    forward = unit(np.cross(left, up))
    turn = np.stack([forward, np.cross(up, forward), np.broadcast_to(up, forward.shape)], axis=1)

    hips = _hips(named)
    path = np.einsum("fij,fj->fi", turn, np.diff(hips, axis=0, prepend=hips[:1])).cumsum(0)
    straight = {name: path + np.einsum("fij,fj->fi", turn, x - hips) for name, x in named.items()}
    return Figure(straight, "+-"[int(rise[axis] < 0)] + "xyz"[axis], skipped)


def _hips(points: Mapping[str, np.ndarray]) -> np.ndarray:
    return (points["left_hip"] + points["right_hip"]) / 2


def _starts_with_a_pose(track: np.ndarray) -> bool:
    """Converters put a T-pose before the motion, from which the second frame is a leap."""
    leaps = np.linalg.norm(np.diff(track[:12], axis=0), axis=-1).max(-1)
    return len(leaps) > 1 and leaps[0] > max(3 * leaps[1:].max(), 0.05)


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
