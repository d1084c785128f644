"""`skillstack motion`."""

import json
import sys
from argparse import Namespace
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skillstack.core.user_modules import make_importable
from skillstack.core.writing import replacing
from skillstack.envs.adapters.factory import make_environment
from skillstack.envs.adapters.posing import Poser
from skillstack.motion.joint_map import read_joint_map
from skillstack.motion.joints import hinges
from skillstack.motion.screening import screen
from skillstack.motion.sources import parse_sources
from skillstack.reports.motions import preview_figure
from skillstack.reports.motions_3d import preview_figure_3d

if TYPE_CHECKING:
    from skillstack.motion.planar.library import Clip


def run(arguments: Namespace) -> None:
    make_importable(arguments.env.split(":")[:-1])
    env, kwargs = arguments.env, {}
    if arguments.robot is not None:
        env, kwargs = "skillstack/Humanoid-v0", {"robot": arguments.robot}
    given = {"rate": arguments.rate, "quaternion": arguments.quaternion}
    sources = parse_sources([{"path": path} | given for path in arguments.clips])
    with redirect_stdout(sys.stderr), closing(make_environment(env, kwargs=kwargs)) as environment:
        body = Poser(environment)
        # Only a body shows that MuJoCo is there.
        from skillstack.motion.loading import load_sources

        loaded, warnings = load_sources(
            sources, arguments.joint_map, body.model, body.dt, body.humanoid
        )
        clips: list[dict[str, Any]] = []
        for clip in (clip for each in loaded for clip in each):
            preview = arguments.out / f"{Path(clip.name).stem}.png"
            if str(preview) in {each["preview"] for each in clips}:
                preview = preview.with_stem(f"{preview.stem}_{len(clips)}")
            clips.append(_describe(clip, arguments.joint_map, body, preview))
            warnings += [f"{clip.name}: {each}" for each in clips[-1]["warnings"]]
        for warning in warnings:
            print(f"Warning: {warning}")
    if arguments.json:
        print(json.dumps({"clips": clips}))
        return
    for each in clips:
        print(each.pop("file"))
        each["warnings"] = " ".join(each["warnings"]) or "none"
        each["matched"] = ", ".join(f"{key}: {name}" for key, name in each["matched"].items())
        ranges = each["degrees"].items()
        each["degrees"] = ", ".join(f"{key} {low:.0f} to {high:.0f}" for key, (low, high) in ranges)
        for name, value in each.items():
            print(f"  {name:<15} {value}")


def _describe(clip: "Clip", joint_map: str | None, body: Poser, preview: Path) -> dict[str, Any]:
    reading, qpos, joints = clip.reading, clip.qpos[0], hinges(body.model)
    with replacing(preview) as draft:
        fit = (_draw_in_3d if body.humanoid else _draw_in_a_plane)(clip, joint_map, body, draft)
    frames, frame_time = (reading.frames, reading.frame_time) if reading else (len(qpos), body.dt)
    screening = screen(qpos, clip.glitches, body)
    used = np.concatenate([qpos[piece] for piece in screening.pieces] or [qpos])
    angles = {name: np.degrees(used[:, entry]).round(1) for name, (entry, _) in joints.items()}
    return {
        "file": clip.name,
        "frames": frames,
        "frame_rate": round(1 / frame_time, 3),
        "seconds": round(frames * frame_time, 3),
        "joints": len(reading.joints if reading else joints),
        "up": reading.person.up if reading else "+z",
        "skipped_frames": reading.person.skipped_frames if reading else 0,
        "matched": reading.matched if reading else {},
        "control_frames": len(qpos),
        "speed": round(screening.speed, 3),
        **fit,
        "degrees": {name: [values.min(), values.max()] for name, values in angles.items()},
        "preview": str(preview),
        "warnings": screening.warnings,
    }


def _draw_in_a_plane(
    clip: "Clip", joint_map: str | None, body: Poser, path: Path
) -> dict[str, float]:
    from skillstack.motion.planar.retargeting import bones

    mapping, qpos = read_joint_map(joint_map), clip.qpos[0]
    person, posed = bones(clip.reading.person if clip.reading else None, qpos, mapping, body.model)
    sides = [segment.end.partition("_")[0] for segment in mapping.segments]
    title = Path(clip.name).name
    preview_figure(title, person, posed, sides, qpos, hinges(body.model), body.dt).savefig(path)
    return {}


def _draw_in_3d(clip: "Clip", joint_map: str | None, body: Poser, path: Path) -> dict[str, float]:
    """Returns how well the body fits the clip."""
    from skillstack.motion.humanoid.feet import foot_slide
    from skillstack.motion.humanoid.matching import joint_map_for, landmarks_of
    from skillstack.motion.humanoid.retargeting import bone_error

    assert clip.reading is not None
    robot, person, qpos = body.humanoid, clip.reading.person, clip.qpos[0]
    knees = [robot.model.joint(x) for x, role in robot.limbs.roles.items() if role == "knee"]
    degrees = {each.name: np.degrees(qpos[:, each.qposadr[0]]) for each in knees}
    title, posed = Path(clip.name).name, landmarks_of(qpos, robot)
    preview_figure_3d(title, person, posed, robot.limbs.leg_length, degrees, body.dt).savefig(path)
    fit = {"foot_slide": round(foot_slide(qpos, robot, clip.glitches), 3)}
    if not clip.reading.matched:  # the file has the robot's own angles
        return fit
    return {
        "error_degrees": round(bone_error(person, qpos, joint_map_for(robot, joint_map), robot), 1)
    } | fit
