"""`load_robot`: read the file, infer what is not overridden, and build the model to simulate."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np

from skillstack.core.errors import (
    SkillstackError,
    located,
    needs_extra,
)
from skillstack.sim.legged import robot_files
from skillstack.sim.legged.settings import RobotSettings, checked_overrides, matching, per_joint
from skillstack.sim.scene import Scene

with needs_extra("A robot"):
    from skillstack.sim.legged import poses, servos, trials
    from skillstack.sim.legged.anatomy import ROOT, Anatomy
    from skillstack.sim.legged.preparation import RobotFile, open_robot_file
    from skillstack.sim.legged.sensors import FootSensors, add_foot_sensors

DEFAULT_ROBOT, RATE = "skillstack/quadruped", 25.0
FALL_HEIGHT, FALL_TILT = 0.5, 60.0  # a share of the standing height, and degrees
# From the anatomy and the file's torque limits to some of `RobotSettings`.
Inference = Callable[[Anatomy, np.ndarray], dict[str, Any]]


@dataclass(frozen=True)
class LeggedRobot:
    scene: Scene  # whose entity `robot` it is
    settings: RobotSettings
    angles: np.ndarray  # the driven joints' entries of qpos
    dofs: np.ndarray  # and of qvel
    standing: np.ndarray  # qpos at rest, after it has sagged under its weight
    stands: bool  # with no control but its servos
    leg_length: float
    feet: FootSensors
    source: bytes  # the archive of the user's files
    notes: list[str]  # on what was inferred
    file: RobotFile  # from which the model was compiled

    @property
    def model(self) -> Any:
        return self.scene.model

    @property
    def dt(self) -> float:
        return self.scene.dt

    @property
    def time_scale(self) -> float:
        """sqrt(L / g), for the leg's length L."""
        return float(np.sqrt(self.leg_length / -self.model.opt.gravity[2]))

    def in_model(self, model: Any) -> Self:
        """With more in its scene, or with other options."""
        return replace(self, scene=replace(self.scene, model=model))

    def packed(self) -> bytes:
        """An archive from which `load_robot` makes this robot again, with nothing inferred."""
        return robot_files.with_settings(self.source, asdict(self.settings))


class _Stance(NamedTuple):
    origin: str
    qpos: np.ndarray
    servos: servos.Servos
    at_rest: np.ndarray | None


def load_robot(
    robot: str | PathLike[str],
    overrides: Mapping[str, Any],
    max_delay: float = 0.0,
    infer: Inference | None = None,
) -> LeggedRobot:
    """Callers share the result, and must copy its model to change it.

    max_delay: the seconds of controls that the model keeps, so that its actuators can lag.
    infer: for a kind of robot that needs settings of its own, such as a humanoid.
    """
    path = robot_files.locate(robot)
    given = checked_overrides(overrides)
    with located(f"The robot {robot}"):
        as_key = json.dumps(given)
        return _built(robot_files.read(path), as_key, max_delay, infer)


@lru_cache(maxsize=4)
def _built(source: bytes, overrides: str, max_delay: float, infer: Inference | None) -> LeggedRobot:
    file, stored = open_robot_file(source), robot_files.stored_settings(source)
    with robot_files.explained():
        anatomy = Anatomy(file.spec.compile(), file.floor, file.joints)
    if infer and not stored:
        stored = infer(anatomy, file.torque_limits)
    given = _Given(stored, json.loads(overrides), file.joints)
    armature = given.per_joint("armature", anatomy.model.dof_armature[anatomy.dofs])
    anatomy.model.dof_armature[anatomy.dofs] = armature
    for name, value in zip(file.joints, armature, strict=True):
        file.spec.joint(name).armature = value
    stance = _stance(file, anatomy, given)
    standing = stance.qpos if stance.at_rest is None else stance.at_rest
    feet, rate = _feet(anatomy, standing, given), float(given.get("rate", RATE))
    longest = given.get("timestep") or trials.longest_stable_step(anatomy, standing, rate)
    settings = RobotSettings(
        joints=file.joints,
        pose=stance.qpos[anatomy.angles].tolist(),
        **{name: values.tolist() for name, values in stance.servos._asdict().items()},
        armature=armature.tolist(),
        rate=rate,
        timestep=trials.fitted_step(longest, rate),
        feet=[anatomy.model.body(foot).name for foot in feet],
        fall_height=given.get("fall_height", _fall_height(anatomy, standing)),
        fall_tilt=given.get("fall_tilt", FALL_TILT),
        qpos=stance.qpos.tolist(),
    )

    sensors = add_foot_sensors(file, anatomy, feet, standing)
    for actuator in file.spec.actuators:
        actuator.delay = 0
        actuator.nsample = int(max_delay / settings.timestep) + 2 if max_delay else 0
    file.spec.option.timestep = settings.timestep
    servos.install(model := file.spec.compile(), np.array(settings.pose), stance.servos)
    return LeggedRobot(
        Scene(model, round(1 / (rate * settings.timestep)), {"robot": ROOT}),
        settings=settings,
        angles=anatomy.angles.astype(int),
        dofs=anatomy.dofs.astype(int),
        standing=standing,
        stands=stance.at_rest is not None,
        leg_length=anatomy.leg_length(feet, standing),
        feet=sensors,
        source=source,
        notes=_notes(file, stance, given),
        file=file,
    )


@dataclass(frozen=True)
class _Given:
    """An override wins over what an archive has stored, and that over inference."""

    stored: dict[str, Any]
    overrides: dict[str, Any]
    joints: list[str]

    def get(self, key: str, default: Any = None) -> Any:
        return self.overrides.get(key, self.stored.get(key, default))

    def per_joint(self, key: str, inferred: np.ndarray) -> np.ndarray:
        default = per_joint(key, self.stored.get(key), inferred, self.joints)
        return per_joint(key, self.overrides.get(key), default, self.joints)


def _stance(file: RobotFile, anatomy: Anatomy, given: _Given) -> _Stance:
    """The first pose in which it stands, or else the likeliest. Its servos are left installed."""
    if isinstance(name := given.overrides.get("pose"), str):
        if name not in file.keyframes:
            known = ", ".join(file.keyframes) or "none"
            raise SkillstackError(f"pose names no keyframe: '{name}'. The file has {known}.")
        return _tried(file, anatomy, given, "given", poses.keyframe(anatomy, file.keyframes[name]))
    if "qpos" in given.stored:
        if len(given.stored["qpos"]) != anatomy.model.nq:
            raise SkillstackError(f"The qpos in its archive must have {anatomy.model.nq} values.")
        candidates = iter([("stored with the robot", np.array(given.stored["qpos"]))])
    else:
        candidates = poses.candidates(anatomy, file.keyframes)
    first = None
    for origin, qpos in candidates:
        angles, chosen = qpos[anatomy.angles], given.overrides.get("pose")
        qpos[anatomy.angles] = per_joint("pose", chosen, angles, file.joints)
        stance = _tried(file, anatomy, given, origin if chosen is None else "given", qpos)
        if stance.at_rest is not None:
            return stance
        first = first or stance
    assert first is not None
    servos.install(anatomy.model, first.qpos[anatomy.angles], first.servos)
    return first


def _tried(
    file: RobotFile, anatomy: Anatomy, given: _Given, origin: str, qpos: np.ndarray
) -> _Stance:
    if qpos.tolist() != given.stored.get("qpos"):  # grounding it again would change its last bit
        qpos = anatomy.grounded(qpos)
    feet, inertias = _feet(anatomy, qpos, given), anatomy.inertias(qpos)
    length = anatomy.leg_length(feet, qpos)
    limits = given.per_joint(
        "torque_limit", servos.torque_limits(anatomy, file.torque_limits, length)
    )
    kp = given.per_joint("stiffness", servos.stiffnesses(anatomy, limits, inertias, feet, length))
    kd = given.per_joint("damping", servos.dampings(anatomy, kp, inertias))
    ranges = servos.action_ranges(anatomy, length)
    chosen = servos.Servos(kp, kd, limits, given.per_joint("action_range", ranges))
    servos.install(anatomy.model, qpos[anatomy.angles], chosen)
    return _Stance(origin, qpos, chosen, trials.settled(anatomy, qpos))


def _feet(anatomy: Anatomy, qpos: np.ndarray, given: _Given) -> list[int]:
    if (patterns := given.get("feet")) is None:
        return anatomy.feet(qpos)
    model = anatomy.model
    bodies = [each for each in range(model.nbody) if model.body_weldid[each] in anatomy.links]
    names = [model.body(each).name for each in bodies]
    found = (bodies[index] for each in patterns for index in matching("feet", each, names))
    return list(dict.fromkeys(int(model.body_weldid[each]) for each in found))


def _fall_height(anatomy: Anatomy, standing: np.ndarray) -> float:
    """The trunk's origin may be anywhere, so the drop comes from the centre of mass."""
    return float(standing[2] - (1 - FALL_HEIGHT) * anatomy.place(standing).subtree_com[ROOT, 2])


def _notes(file: RobotFile, stance: _Stance, given: _Given) -> list[str]:
    notes = [f"The pose is {stance.origin}."]
    if not np.isfinite(file.torque_limits).all() and given.get("torque_limit") is None:
        notes.append(
            "The file lacks torque limits, so they are guessed from its weight. Give torque_limit."
        )
    if file.left_out:
        notes.append(f"Left out, as no part of the robot: {', '.join(file.left_out)}.")
    return notes
