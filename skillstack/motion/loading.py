"""The clips of each entry of `motions`, for a humanoid or for a body that cannot turn."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from skillstack.core.errors import SkillstackError
from skillstack.motion.humanoid.library import humanoid_clips
from skillstack.motion.humanoid.matching import joint_map_for
from skillstack.motion.joint_map import read_joint_map
from skillstack.motion.planar.library import Clip, check_names, load_clips
from skillstack.motion.sources import MotionSource
from skillstack.sim.humanoid.humanoid import Humanoid


def load_sources(
    sources: Sequence[MotionSource],
    joint_map: str | PathLike | None,
    model: Any,
    dt: float,
    humanoid: Humanoid | None,
) -> tuple[list[list[Clip]], list[str]]:
    """Also returns warnings."""
    warnings: list[str] = []
    if humanoid is None:
        mapping = read_joint_map(joint_map)
        loaded = [load_clips(x.path, mapping, model, dt, x.rate) for x in sources]
    else:
        if dt != humanoid.dt:
            raise SkillstackError(
                "A humanoid's clips need env.action_repeat=1. Give it another rate instead."
            )
        mapping = joint_map_for(humanoid, joint_map)
        found = [humanoid_clips(each, mapping, humanoid) for each in sources]
        loaded, warnings = [clips for clips, _ in found], [x for _, each in found for x in each]
    check_names(mapping, [clip.reading for each in loaded for clip in each if clip.reading])
    for source, clips in zip(sources, loaded, strict=True):
        rates = {x.name: 1 / x.reading.frame_time for x in clips if x.reading and source.rate}
        warnings += [
            f"{name} states its own rate, {rate:.4g} Hz, which counts, and not {source.rate:g}."
            for name, rate in rates.items()
            if abs(rate / (source.rate or rate) - 1) > 0.01
        ]
    return loaded, warnings
