"""Clips for one body: from BVH files, from folders of them, and from the package."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from skillstack.core.errors import SkillstackError, located, suggestion
from skillstack.motion.bvh import Capture
from skillstack.motion.formats import NoMotion, read_motion
from skillstack.motion.joint_map import JointMap
from skillstack.motion.joint_names import SIDES
from skillstack.motion.joints import hinges
from skillstack.motion.keypoints import FOOT_AXES, FOOT_LENGTH, KeypointClip, keypoint_clip
from skillstack.motion.landmarks import find_landmarks
from skillstack.motion.planar.retargeting import retarget
from skillstack.motion.skeleton import Skeleton
from skillstack.motion.sources import BUNDLED, clip_files


@dataclass(frozen=True)
class Reading:
    """What was made of a file."""

    person: KeypointClip
    frames: int
    frame_time: float
    joints: list[str]
    matched: dict[str, str]  # each landmark's joint


@dataclass(frozen=True)
class Clip:
    name: str
    qpos: np.ndarray  # as it is and, unless the body is lopsided, mirrored: [2, frames, nq]
    reading: Reading | None = None  # unless it is bundled with the Walker
    kept_weight: float | None = None  # if a tracking run has kept it, and so screened it

    @property
    def glitches(self) -> np.ndarray:
        return self.reading.person.glitches if self.reading else np.zeros(self.qpos.shape[1], bool)


def read_person(capture: Capture, joint_map: JointMap, dt: float) -> Reading:
    skeleton, names = Skeleton(capture), capture.names
    given = {key: names.index(name) for key, name in joint_map.names.items() if name in names}
    nodes = find_landmarks(skeleton, joint_map.landmarks, given)
    points = {landmark: capture.positions[:, node] for landmark, node in nodes.items()}
    for side in SIDES:
        ankle, knee = nodes[f"{side}_ankle"], nodes[f"{side}_knee"]
        last = ankle if f"{side}_toe" in nodes else knee  # with no toes, a foot keeps to its shin
        chain = (capture.rotations[:, each] for each in [*skeleton.ancestors[last], last])
        axes = FOOT_LENGTH * skeleton.length(knee, ankle) * reduce(np.matmul, chain)
        for index, name in enumerate(FOOT_AXES):
            points[f"{side}_{name}"] = capture.positions[:, ankle] + axes[..., index]
    person = keypoint_clip(points, capture.frame_time, dt)
    matched = {landmark: skeleton.label(node) for landmark, node in nodes.items()}
    joints = [name for name in names if name is not None]
    return Reading(person, len(capture.positions), capture.frame_time, joints, matched)


def read_clip(path: Path, joint_map: JointMap, dt: float, rate: float | None = None) -> Reading:
    """With its turns straightened out."""
    with located(str(path)):
        if not isinstance(capture := read_motion(path, rate), Capture):
            raise NoMotion("It holds a robot's joint angles, which only a humanoid takes.")
        reading = read_person(capture, joint_map, dt)
    return replace(reading, person=reading.person.straightened(dt))


def check_names(joint_map: JointMap, readings: Sequence[Reading]) -> None:
    """One map may serve clips of several skeletons, but each of its names must be in some clip."""
    joints = {name for reading in readings for name in reading.joints}
    for landmark, name in joint_map.names.items():
        if name not in joints:
            raise SkillstackError(
                f"The joint map says {landmark}: {name}, but no BVH file given has such a joint."
                f"{suggestion(name, joints)}"
            )


def load_clips(
    path: str, joint_map: JointMap, model: Any, dt: float, rate: float | None = None
) -> list[Clip]:
    if path in BUNDLED:
        return [Clip(path, qpos) for qpos in _bundled(path, model, dt)]
    clips = []
    for file, reading in {x: read_clip(x, joint_map, dt, rate) for x in clip_files(path)}.items():
        both = reading.person, reading.person.mirrored()
        clips.append(
            Clip(str(file), np.stack([retarget(x, joint_map, model) for x in both]), reading)
        )
    return clips


def _bundled(name: str, model: Any, dt: float) -> list[np.ndarray]:
    resource = files("skillstack.motion").joinpath(f"clips/{name.partition('/')[2]}.npz")
    with resource.open("rb") as file, np.load(file) as stored:
        if list(stored["hinges"]) != list(hinges(model)) or not np.isclose(stored["dt"], dt):
            raise SkillstackError(
                f"{name} is for skillstack/Walker-v0. Give another body BVH files: motions=PATH."
            )
        return [stored[key].astype(float) for key in sorted(stored) if key.startswith("clip")]
