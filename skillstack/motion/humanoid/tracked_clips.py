"""The clips that a humanoid tracks."""

import sys
from functools import cache
from os import PathLike

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.motion.humanoid.kept_clips import TrackedClips
from skillstack.motion.keypoints import MIN_FRAMES
from skillstack.motion.loading import load_sources
from skillstack.motion.screening import screen_for_humanoid
from skillstack.motion.sources import Motions, parse_sources
from skillstack.sim.humanoid.humanoid import Humanoid


def tracked_clips(
    motions: Motions, joint_map: str | PathLike | None, robot: Humanoid
) -> TrackedClips:
    """Frames that the screening leaves out split their clip."""
    sources = parse_sources(motions)
    if any(each.command is not None for each in sources):
        raise SkillstackError("A command in motions has no effect on tracking.")
    loaded, warnings = load_sources(sources, joint_map, robot.model, robot.dt, robot)
    clips, weights = [], []
    for source, clip in (
        (source, x) for source, each in zip(sources, loaded, strict=True) for x in each
    ):
        if clip.kept_weight is not None:
            clips.append(clip.qpos[0])
            weights.append(source.weight * clip.kept_weight)
            continue
        screening = screen_for_humanoid(clip.qpos[0], clip.glitches, robot)
        pieces = [clip.qpos[0, x] for x in screening.pieces if x.stop - x.start >= MIN_FRAMES]
        if not pieces:
            raise SkillstackError(f"{clip.name} cannot be tracked. {' '.join(screening.warnings)}")
        warnings += [f"{clip.name}: {each}" for each in screening.warnings]
        clips += pieces
        weights += [source.weight * len(each) / sum(map(len, pieces)) for each in pieces]
    for warning in warnings:
        _warn_once(warning)
    return TrackedClips(clips, np.array(weights))


@cache
def _warn_once(warning: str) -> None:
    print(f"Warning: {warning}", file=sys.stderr)
