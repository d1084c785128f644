"""Retarget BVH files to the Walker and the humanoid, and package them as `skillstack/NAME`."""

import argparse
from pathlib import Path

import gymnasium
import numpy as np

from skillstack.motion.joints import hinges
from skillstack.motion.loading import load_sources
from skillstack.motion.planar import library
from skillstack.motion.sources import parse_sources
from skillstack.sim.humanoid.humanoid import DEFAULT_HUMANOID, load_humanoid

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("files", nargs="+")
    options, humanoid = parser.parse_args(), load_humanoid(DEFAULT_HUMANOID, {})
    walker = gymnasium.make("skillstack/Walker-v0").unwrapped
    sources, folder = parse_sources(options.files), Path(library.__file__).parent / "clips"
    planar, _ = load_sources(sources, None, walker.model, walker.dt, None)
    np.savez_compressed(
        folder / f"{options.name}.npz",
        hinges=list(hinges(walker.model)),
        dt=walker.dt,
        **{f"clip{index}": clip.qpos.astype(np.float32) for index, (clip,) in enumerate(planar)},
    )
    spatial, _ = load_sources(sources, None, humanoid.model, humanoid.dt, humanoid)
    np.savez_compressed(
        folder / f"humanoid_{options.name}.npz",
        **{
            f"clip{index}": clip.qpos[0].astype(np.float32) for index, (clip,) in enumerate(spatial)
        },
    )
