"""`skillstack motion`."""

import json
import sys
from argparse import Namespace
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from skillstack.envs.making import make_environment
from skillstack.envs.puppet import Puppet
from skillstack.motion.joint_map import JointMap, read_joint_map
from skillstack.motion.joints import hinges, horizontal_entries
from skillstack.reports.motions import preview_figure


def run(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr), closing(make_environment(arguments.env)) as environment:
        body, joint_map = Puppet(environment), read_joint_map(arguments.joint_map)
        from skillstack.motion.library import clip_files  # only a body shows that MuJoCo is there

        clips: list[dict[str, Any]] = []
        for file in (file for path in arguments.clips for file in clip_files(path)):
            taken = {clip["preview"] for clip in clips}
            preview = arguments.out / f"{file.stem}.png"
            if str(preview) in taken:
                preview = preview.with_stem(f"{file.stem}_{len(clips)}")
            clips.append(_describe(file, joint_map, body, preview))
    if arguments.json:
        print(json.dumps({"clips": clips}))
        return
    for clip in clips:
        print(clip.pop("file"))
        clip["matched"] = ", ".join(f"{key}: {name}" for key, name in clip["matched"].items())
        ranges = clip["degrees"].items()
        clip["degrees"] = ", ".join(f"{key} {low:.0f} to {high:.0f}" for key, (low, high) in ranges)
        for name, value in clip.items():
            print(f"  {name:<15} {value}")


def _describe(file: Path, joint_map: JointMap, body: Puppet, preview: Path) -> dict[str, Any]:
    from skillstack.motion.library import read_clip
    from skillstack.motion.retarget import bones, retarget

    reading = read_clip(file, joint_map, body.dt)
    figure, joints = reading.figure, hinges(body.model)
    qpos = retarget(figure, joint_map, body.model)
    person, posed = bones(figure, qpos, joint_map, body.model)
    preview.parent.mkdir(parents=True, exist_ok=True)
    sides = [segment.end.partition("_")[0] for segment in joint_map.segments]
    preview_figure(file.name, person, posed, sides, qpos, joints, body.dt).savefig(preview)
    travelled = np.linalg.norm((qpos[-1] - qpos[0])[horizontal_entries(body.model)])
    angles = {name: np.degrees(qpos[:, entry]).round(1) for name, (entry, _) in joints.items()}
    return {
        "file": str(file),
        "frames": reading.frames,
        "frame_rate": round(1 / reading.frame_time, 3),
        "seconds": round(reading.frames * reading.frame_time, 3),
        "joints": reading.joints,
        "up": figure.up,
        "skipped_frames": figure.skipped_frames,
        "matched": reading.matched,
        "control_frames": len(qpos),
        "speed": round(travelled / ((len(qpos) - 1) * body.dt), 3),
        "degrees": {name: [values.min(), values.max()] for name, values in angles.items()},
        "preview": str(preview),
    }
