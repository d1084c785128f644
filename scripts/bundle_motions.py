"""Retarget BVH files to the Walker, and store them in the package as `skillstack/NAME`."""

import argparse
from pathlib import Path

import numpy as np

from skillstack.envs.bundled import Walker
from skillstack.motion import library
from skillstack.motion.joint_map import read_joint_map
from skillstack.motion.joints import hinges

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("files", nargs="+")
    options, walker = parser.parse_args(), Walker()
    clips = [
        clip.qpos.astype(np.float32)
        for file in options.files
        for clip in library.load_clips(file, read_joint_map(None), walker.model, walker.dt)
    ]
    np.savez_compressed(
        Path(library.__file__).parent / "clips" / f"{options.name}.npz",
        hinges=list(hinges(walker.model)),
        dt=walker.dt,
        **{f"clip{index}": clip for index, clip in enumerate(clips)},
    )
