"""Clips for one body: from BVH files, from folders of them, and from the package."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from skillstack.errors import SkillstackError, located
from skillstack.motion.figure import Figure, make_figure
from skillstack.motion.joint_map import JointMap
from skillstack.motion.joints import hinges
from skillstack.motion.landmarks import find_landmarks
from skillstack.motion.retarget import retarget

BUNDLED = ("skillstack/walk", "skillstack/run")


@dataclass(frozen=True)
class Reading:
    """What was made of a file."""

    figure: Figure
    frames: int
    frame_time: float
    joints: int
    matched: dict[str, str]  # each landmark's joint


def read_clip(path: Path, joint_map: JointMap, dt: float) -> Reading:
    from skillstack.motion.bvh import read_bvh  # the bundled clips need no pybvh

    with located(str(path)):
        capture = read_bvh(path)
        names = capture.names
        nodes = find_landmarks(names, capture.parents, joint_map.landmarks, joint_map.names)
        points = {landmark: capture.positions[:, node] for landmark, node in nodes.items()}
        figure = make_figure(points, capture.frame_time, dt)
    matched = {
        landmark: names[node] or f"the end of {names[capture.parents[node]]}"
        for landmark, node in nodes.items()
    }
    joints = sum(name is not None for name in names)
    return Reading(figure, len(capture.positions), capture.frame_time, joints, matched)


def clip_files(path: str | Path) -> list[Path]:
    """The file itself, or a folder's BVH files at any depth, less hidden ones."""
    path = Path(path).expanduser()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise SkillstackError(f"There is no motion file or folder {path}.")
    found = sorted(
        each
        for each in path.rglob("*.[bB][vV][hH]")
        if each.is_file() and not any(part[0] == "." for part in each.relative_to(path).parts)
    )
    if not found:
        raise SkillstackError(f"The folder {path} holds no .bvh file.")
    return found


def load_clips(path: str, joint_map: JointMap, model: Any, dt: float) -> list[np.ndarray]:
    """qpos of each clip at `path`, as it is and mirrored: [2, frames, nq]."""
    if path in BUNDLED:
        return _bundled(path, model, dt)
    figures = [read_clip(file, joint_map, dt).figure for file in clip_files(path)]
    return [
        np.stack([retarget(each, joint_map, model) for each in (figure, figure.mirrored())])
        for figure in figures
    ]


def _bundled(name: str, model: Any, dt: float) -> list[np.ndarray]:
    resource = files("skillstack.motion").joinpath(f"clips/{name.partition('/')[2]}.npz")
    with resource.open("rb") as file, np.load(file) as stored:
        if list(stored["hinges"]) != list(hinges(model)) or not np.isclose(stored["dt"], dt):
            raise SkillstackError(
                f"{name} is for skillstack/Walker-v0. Give another body BVH files: motions=PATH."
            )
        return [stored[key].astype(float) for key in sorted(stored) if key.startswith("clip")]
