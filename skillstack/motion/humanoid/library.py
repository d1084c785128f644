"""Clips for a humanoid: from files of any format, from folders of them, and from the package."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from skillstack.core.errors import SkillstackError, located
from skillstack.core.writing import replacing
from skillstack.motion.arrays import read_arrays
from skillstack.motion.formats import NoMotion, RobotTable, read_motion
from skillstack.motion.humanoid.feet import planted
from skillstack.motion.humanoid.kept_clips import read_kept_clips
from skillstack.motion.humanoid.matching import landmarks_of
from skillstack.motion.humanoid.robot_frames import at_control_rate, robot_clip
from skillstack.motion.joint_map import JointMap
from skillstack.motion.keypoints import KeypointClip
from skillstack.motion.planar.library import Clip, Reading, read_person
from skillstack.motion.sources import BUNDLED, FORMATS, KEPT_MOTIONS, MotionSource, clip_files
from skillstack.sim.humanoid.humanoid import DEFAULT_HUMANOID, Humanoid, load_humanoid
from skillstack.sim.legged.symmetry import mirrored


def humanoid_clips(
    source: MotionSource, joint_map: JointMap, robot: Humanoid
) -> tuple[list[Clip], list[str]]:
    """Also returns warnings, of the files in a folder that hold no motion for this robot."""
    if source.path in BUNDLED:
        return [_own(source.path, x, robot) for x in _bundled(source.path, joint_map, robot)], []
    clips, found = [], clip_files(source.path, FORMATS)
    if found[0].name == KEPT_MOTIONS:
        kept = zip(*read_kept_clips(found[0], source.rate, robot), strict=True)
        return [replace(_own(str(found[0]), x, robot), kept_weight=w) for x, w in kept], []
    skipped: list[str] = []
    for file in found:
        with located(str(file)):
            try:
                clips.append(_from_file(file, source, joint_map, robot))
            except NoMotion as error:
                if len(skipped) == len(found) - 1:
                    raise
                skipped.append(f"{file} is left out. {error}")
    return clips, skipped


def _from_file(file: Path, source: MotionSource, joint_map: JointMap, robot: Humanoid) -> Clip:
    content = read_motion(file, source.rate)
    if isinstance(content, RobotTable):
        qpos, glitches, rate = robot_clip(content, source, robot)
        qpos, _ = planted(qpos, robot)
        person = replace(landmarks_of(qpos, robot), glitches=glitches)
        reading = Reading(person, len(content.values), 1 / rate, robot.settings.joints, {})
        return _clip(str(file), qpos, robot, reading)
    reading = read_person(content, joint_map, robot.dt)
    return _clip(str(file), _retargeted(reading.person, joint_map, robot), robot, reading)


def _own(name: str, qpos: np.ndarray, robot: Humanoid) -> Clip:
    """Of frames that are fit for this robot as they are."""
    reading = Reading(landmarks_of(qpos, robot), len(qpos), robot.dt, robot.settings.joints, {})
    return _clip(name, qpos, robot, reading)


def _clip(name: str, qpos: np.ndarray, robot: Humanoid, reading: Reading) -> Clip:
    mirror = mirrored(robot.anatomy, qpos)
    return Clip(name, np.stack([qpos] if mirror is None else [qpos, mirror]), reading)


def _bundled(name: str, joint_map: JointMap, robot: Humanoid) -> list[np.ndarray]:
    """They are the bundled humanoid's, which is a person to any other robot."""
    resource = files("skillstack.motion").joinpath(f"clips/humanoid_{name.partition('/')[2]}.npz")
    with resource.open("rb") as file, np.load(file) as stored:
        clips = [stored[key].astype(float) for key in sorted(stored)]
    own = load_humanoid(DEFAULT_HUMANOID, {})
    if robot.settings.joints == own.settings.joints and np.allclose(
        robot.standing, own.standing, atol=0.02
    ):
        return [at_control_rate(each, own.dt * np.arange(len(each)), robot) for each in clips]
    people = [landmarks_of(each, own).at_rate(own.dt, robot.dt) for each in clips]
    return [_retargeted(each, joint_map, robot) for each in people]


def _retargeted(person: KeypointClip, joint_map: JointMap, robot: Humanoid) -> np.ndarray:
    """From the user's cache, if the same code has retargeted the same motion to this body."""
    model, folder = robot.model, Path(__file__).parent
    shape = model.body_pos, model.body_quat, model.jnt_pos, model.jnt_axis, model.jnt_range
    geoms = (
        model.geom_pos,
        model.geom_quat,
        model.geom_size,
        model.geom_contype,
        model.geom_conaffinity,
    )
    digest = hashlib.sha256(repr((joint_map, robot.dt, robot.settings.qpos)).encode())
    for array in [*person.points.values(), *shape, *geoms]:
        digest.update(array.tobytes())
    for code in ("retargeting.py", "feet.py", "../keypoints.py", "../inverse_kinematics.py"):
        digest.update((folder / code).read_bytes())
    path = user_cache_path("skillstack") / "motions" / f"{digest.hexdigest()}.npz"
    with suppress(OSError, SkillstackError, KeyError):  # an npz has a checksum, which shows damage
        return read_arrays(path, ["qpos"])["qpos"]
    from skillstack.motion.humanoid.retargeting import retarget  # mink is an extra

    qpos = retarget(person, joint_map, robot)
    with suppress(OSError), replacing(path) as draft:
        np.savez(draft, qpos=qpos)
    return qpos
