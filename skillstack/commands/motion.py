"""`skillstack motion`."""

import json
import sys
from argparse import Namespace
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skillstack.core.user_modules import make_importable
from skillstack.envs.factory import make_environment
from skillstack.envs.posing import Poser
from skillstack.motion.joint_map import JointMap, read_joint_map
from skillstack.motion.joints import hinges
from skillstack.motion.screening import screen
from skillstack.motion.sources import clip_files
from skillstack.reports.motions import preview_figure

if TYPE_CHECKING:
    from skillstack.motion.library import Reading


def run(arguments: Namespace) -> None:
    make_importable(arguments.env.split(":")[:-1])
    with redirect_stdout(sys.stderr), closing(make_environment(arguments.env)) as environment:
        body, joint_map = Poser(environment), read_joint_map(arguments.joint_map)
        # Only a body shows that MuJoCo is there.
        from skillstack.motion.library import check_names, read_clip

        files = [file for path in arguments.clips for file in clip_files(path)]
        readings = [read_clip(file, joint_map, body.dt) for file in files]
        check_names(joint_map, readings)
        clips: list[dict[str, Any]] = []
        for file, reading in zip(files, readings, strict=True):
            taken = {clip["preview"] for clip in clips}
            preview = arguments.out / f"{file.stem}.png"
            if str(preview) in taken:
                preview = preview.with_stem(f"{file.stem}_{len(clips)}")
            clips.append(_describe(file, reading, joint_map, body, preview))
            for warning in clips[-1]["warnings"]:
                print(f"Warning: {file}: {warning}")
    if arguments.json:
        print(json.dumps({"clips": clips}))
        return
    for clip in clips:
        print(clip.pop("file"))
        clip["warnings"] = " ".join(clip["warnings"]) or "none"
        clip["matched"] = ", ".join(f"{key}: {name}" for key, name in clip["matched"].items())
        ranges = clip["degrees"].items()
        clip["degrees"] = ", ".join(f"{key} {low:.0f} to {high:.0f}" for key, (low, high) in ranges)
        for name, value in clip.items():
            print(f"  {name:<15} {value}")


def _describe(
    file: Path, reading: "Reading", joint_map: JointMap, body: Poser, preview: Path
) -> dict[str, Any]:
    from skillstack.motion.retarget import bones, retarget

    figure, joints = reading.figure, hinges(body.model)
    qpos = retarget(figure, joint_map, body.model)
    person, posed = bones(figure, qpos, joint_map, body.model)
    preview.parent.mkdir(parents=True, exist_ok=True)
    sides = [segment.end.partition("_")[0] for segment in joint_map.segments]
    preview_figure(file.name, person, posed, sides, qpos, joints, body.dt).savefig(preview)
    screening = screen(qpos, figure.glitches, body)
    used = np.concatenate([qpos[piece] for piece in screening.pieces] or [qpos])
    angles = {name: np.degrees(used[:, entry]).round(1) for name, (entry, _) in joints.items()}
    return {
        "file": str(file),
        "frames": reading.frames,
        "frame_rate": round(1 / reading.frame_time, 3),
        "seconds": round(reading.frames * reading.frame_time, 3),
        "joints": len(reading.joints),
        "up": figure.up,
        "skipped_frames": figure.skipped_frames,
        "matched": reading.matched,
        "control_frames": len(qpos),
        "speed": round(screening.speed, 3),
        "degrees": {name: [values.min(), values.max()] for name, values in angles.items()},
        "preview": str(preview),
        "warnings": screening.warnings,
    }
