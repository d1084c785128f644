"""The clips that a humanoid tracks, and the file in which a run keeps them."""

import io
import sys
import zipfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.motion.keypoints import MIN_FRAMES
from skillstack.motion.loading import load_sources
from skillstack.motion.screening import runs
from skillstack.motion.sources import KEPT_MOTIONS, Motions, parse_sources
from skillstack.sim.humanoid.robot import Humanoid


class TrackedClips(NamedTuple):
    qpos: list[np.ndarray]  # [frames, nq] of each, at the robot's control rate
    weights: np.ndarray

    def packed(self) -> bytes:
        lengths, file = [len(each) for each in self.qpos], io.BytesIO()
        np.savez(file, frames=np.concatenate(self.qpos), lengths=lengths, weights=self.weights)
        return file.getvalue()


def tracked_clips(motions: Motions, joint_map: str | None, robot: Humanoid) -> TrackedClips:
    """A tracking run stands for its clips. Glitches are left out, and split their clip."""
    sources = parse_sources(motions)
    if (path := Path(sources[0].path)).name == KEPT_MOTIONS:
        return _unpacked(path, robot)
    if len(sources) == 1 and (path / KEPT_MOTIONS).is_file():
        return _unpacked(path / KEPT_MOTIONS, robot)
    if any(each.command is not None for each in sources):
        raise SkillstackError("A command in motions has no effect on tracking.")
    loaded, warnings = load_sources(sources, joint_map, robot.model, robot.dt, robot)
    clips, weights = [], []
    for source, clip in (
        (source, x) for source, each in zip(sources, loaded, strict=True) for x in each
    ):
        pieces = [clip.qpos[0, x] for x in runs(~clip.glitches) if x.stop - x.start >= MIN_FRAMES]
        if not pieces:
            raise SkillstackError(f"{clip.name} jumps about throughout, faster than a person can.")
        if clip.glitches.any():
            warnings.append(
                f"{clip.name} has a glitch in {clip.glitches.sum()} frames, which are left out."
            )
        clips += pieces
        weights += [source.weight * len(each) / sum(map(len, pieces)) for each in pieces]
    for warning in warnings:
        _warn_once(warning)
    return TrackedClips(clips, np.array(weights))


@cache
def _warn_once(warning: str) -> None:
    print(f"Warning: {warning}", file=sys.stderr)


def _unpacked(path: Path, robot: Humanoid) -> TrackedClips:
    try:
        with np.load(path) as kept:
            frames, lengths, weights = (kept[key] for key in ("frames", "lengths", "weights"))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise SkillstackError(f"Cannot read the clips in {path}: {error}") from error
    if frames.shape[1] != robot.model.nq:
        raise SkillstackError(f"The clips in {path} are another robot's.")
    return TrackedClips(np.split(frames, lengths.cumsum()[:-1]), weights)
