"""The file in which a run keeps the clips that it tracks. They have been screened already."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skillstack.core.errors import SkillstackError, located
from skillstack.core.reading import check_size
from skillstack.motion.arrays import MAX_UNPACKED_BYTES, read_arrays
from skillstack.motion.formats import frame_rate
from skillstack.motion.humanoid.robot_frames import at_control_rate
from skillstack.motion.keypoints import MIN_FRAMES
from skillstack.sim.files.robot_files import KEPT_ROBOT
from skillstack.sim.humanoid.humanoid import Humanoid
from skillstack.sim.legged.settings import stored_settings


class TrackedClips(NamedTuple):
    qpos: list[np.ndarray]  # [frames, nq] of each, at the robot's control rate
    weights: np.ndarray

    def packed(self, robot: Humanoid) -> bytes:
        np.savez(
            file := io.BytesIO(),
            frames=np.concatenate(self.qpos),
            lengths=[len(each) for each in self.qpos],
            weights=self.weights,
            rate=robot.settings.rate,
            joint_names=robot.settings.joints,
        )
        check_size("The file of the clips", file.tell(), MAX_UNPACKED_BYTES)
        return file.getvalue()


def read_kept_clips(path: Path, given_rate: float | None, robot: Humanoid) -> TrackedClips:
    """At this robot's rate. In format 2, only the robot beside the file says what theirs is."""
    with located(str(path)):
        kept = read_arrays(path, ["frames", "lengths", "weights", "rate", "joint_names"])
        if not _is_whole(kept):
            raise SkillstackError("It is damaged: its frames, lengths and weights do not agree.")
        theirs = {}
        if "rate" in kept and "joint_names" in kept:
            theirs = {"rate": kept["rate"].max(), "joints": kept["joint_names"].tolist()}
        elif path.with_name(KEPT_ROBOT).exists():
            theirs = stored_settings(path.with_name(KEPT_ROBOT))
        joints = robot.settings.joints
        if kept["frames"].shape[1] != robot.model.nq or theirs.get("joints", joints) != joints:
            raise SkillstackError("Its clips are another robot's.")
        clips = np.split(kept["frames"], kept["lengths"].astype(int).cumsum()[:-1])
        rate = frame_rate(theirs.get("rate"), given_rate, max(map(len, clips)))
        if rate != robot.settings.rate:
            clips = [at_control_rate(each, np.arange(len(each)) / rate, robot) for each in clips]
    return TrackedClips(clips, kept["weights"])


def _is_whole(kept: dict[str, np.ndarray]) -> bool:
    frames, lengths, weights = (kept.get(x, np.zeros(0)) for x in ("frames", "lengths", "weights"))
    if (
        frames.ndim != 2
        or frames.shape[1] < 7
        or not lengths.shape == weights.shape == (lengths.size,)
    ):
        return False
    return bool(
        0 < len(frames) == lengths.astype(int).sum()
        and (lengths >= MIN_FRAMES).all()
        and (weights > 0).all()
        and np.allclose(np.linalg.norm(frames[:, 3:7], axis=1), 1, atol=0.05)
    )
