"""`load_robot`: read the file, infer what is not overridden, and build the model to simulate."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from os import PathLike
from typing import Any, Self

import numpy as np

from skillstack.core.errors import (
    SkillstackError,
    located,
    needs_extra,
)
from skillstack.sim.files import robot_files
from skillstack.sim.legged.settings import RobotSettings, checked_overrides, stored_settings
from skillstack.sim.scene import Scene
from skillstack.sim.terrain import RoughTerrain

with needs_extra("A robot"):
    import mujoco

    from skillstack.sim.legged import trials
    from skillstack.sim.legged.anatomy import ROOT, Anatomy
    from skillstack.sim.legged.assembly import assembled, shape_servos
    from skillstack.sim.legged.preparation import RobotFile, open_robot_file
    from skillstack.sim.legged.sensors import FootSensors, foot_sensors
    from skillstack.sim.legged.stance import Given, Stance, find_feet, find_stance

DEFAULT_ROBOT, RATE = "skillstack/quadruped", 25.0
FALL_HEIGHT, FALL_TILT = 0.5, 60.0  # a share of the standing height, and degrees
# From the anatomy and the file's torque limits to some of `RobotSettings`.
Inference = Callable[[Anatomy, np.ndarray], dict[str, Any]]


@dataclass(frozen=True, eq=False)
class LeggedRobot:
    scene: Scene  # whose entity `robot` it is
    alone: Any  # a model of it alone on a flat floor, which has the same first entries of qpos
    settings: RobotSettings
    angles: np.ndarray  # the driven joints' entries of qpos
    dofs: np.ndarray  # and of qvel
    standing: np.ndarray  # qpos at rest, after it has sagged under its weight
    flaw: str | None  # why it does not stand with no control but its servos
    is_stored: bool  # whether its settings are a run's
    leg_length: float
    feet: FootSensors
    source: bytes  # the archive of the user's files
    notes: list[str]  # on what was inferred
    file: RobotFile  # from which the model was compiled
    max_delay: float
    start: np.ndarray  # the x, y, z and yaw at which episodes begin
    scene_source: bytes | None  # the archive of a scene that is no part of its file
    terrain: RoughTerrain | None

    @property
    def stands(self) -> bool:
        return self.flaw is None

    @property
    def model(self) -> Any:
        return self.scene.model

    @cached_property
    def scratch(self) -> Any:
        """An `MjData` in which anyone may try a pose."""
        return mujoco.MjData(self.model)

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
        return robot_files.with_settings(self.source, asdict(self.settings), self.scene_source)


def load_robot(
    robot: str | PathLike[str],
    overrides: Mapping[str, Any],
    max_delay: float = 0.0,
    infer: Inference | None = None,
) -> LeggedRobot:
    """Alone on a flat floor: see worlds.py. Callers share it, and must not change its model.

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
    stored, asked = stored_settings(source), json.loads(overrides)
    is_stored, keeps_file = bool(stored), stored.get("keeps_file", asked.get("keeps_file", True))
    file = open_robot_file(
        source, asked.get("forwards", stored.get("forwards")), not keeps_file, stored.get("joints")
    )
    if is_stored and keeps_file and file.forwards != stored["forwards"]:
        raise SkillstackError("forwards cannot be changed in a run's robot. Give its own file.")
    lags = Given(stored, asked, file.joints).per_joint("lag", file.stated("lag"))
    with robot_files.explained():
        shape_servos(file.spec, lags)
        anatomy = Anatomy(file.spec.compile(), file.floor, file.joints)
    if infer and not stored:
        stored = _beside_stated(infer(anatomy, file.stated("torques")[:, 1]), file)
    given = Given(stored, asked, file.joints)
    stance = find_stance(file, anatomy, given)
    standing = stance.qpos if stance.at_rest is None else stance.at_rest
    feet, rate = find_feet(anatomy, standing, given), float(given.get("rate", RATE))
    longest = given.get("timestep") or trials.longest_stable_step(
        anatomy, standing, rate, file.timestep
    )
    settings = RobotSettings(
        joints=file.joints,
        pose=stance.qpos[anatomy.angles].tolist(),
        **{name: values.tolist() for name, values in stance.servos._asdict().items()},
        armature=stance.armature.tolist(),
        rate=rate,
        timestep=trials.fitted_step(longest, rate),
        feet=[anatomy.model.body(foot).name for foot in feet],
        fall_height=given.get("fall_height", _fall_height(anatomy, standing)),
        fall_tilt=given.get("fall_tilt", FALL_TILT),
        qpos=stance.qpos.tolist(),
        keeps_file=keeps_file,
        forwards=file.forwards,  # type: ignore[arg-type]
        wheels=[name for name, rolls in zip(file.joints, stance.wheels, strict=True) if rolls],
        lag=lags.tolist(),
        speed_limit=given.per_joint("speed_limit", file.stated("speed_limit")).tolist(),
        scan=stored.get("scan"),
        clock=given.get("clock"),
    )
    sensors = foot_sensors(anatomy, feet, standing)
    model = assembled(file.spec, settings, file, sensors, file.floor, max_delay)
    own = [each.name for each in file.spec.sensors if each.name and not infer]
    return LeggedRobot(
        Scene(model, round(1 / (rate * settings.timestep)), {"robot": ROOT}, own_sensors=own),
        alone=model,
        settings=settings,
        angles=anatomy.angles.astype(int),
        dofs=anatomy.dofs.astype(int),
        standing=standing,
        flaw=stance.flaw,
        is_stored=is_stored,
        leg_length=anatomy.leg_length(feet, standing),
        feet=sensors,
        source=source,
        notes=_notes(file, stance, given, is_stored),
        file=file,
        max_delay=max_delay,
        start=np.zeros(4),
        scene_source=None,
        terrain=None,
    )


def _beside_stated(inferred: dict[str, Any], file: RobotFile) -> dict[str, Any]:
    """Gains that the file states come first. They may need a shorter time step, found by trial."""
    for key in ("stiffness", "damping"):
        if not np.isnan(stated := file.stated(key)).all():
            inferred[key] = np.where(np.isnan(stated), inferred[key], stated).tolist()
            inferred.pop("timestep", None)
    return inferred


def _fall_height(anatomy: Anatomy, standing: np.ndarray) -> float:
    """The trunk's origin may be anywhere, so the drop comes from the centre of mass."""
    return float(standing[2] - (1 - FALL_HEIGHT) * anatomy.place(standing).subtree_com[ROOT, 2])


def _notes(file: RobotFile, stance: Stance, given: Given, is_stored: bool) -> list[str]:
    notes = [f"The pose is {stance.origin}."]
    if stance.guessed.any() and "torque_limit" not in given.overrides and not is_stored:
        most = file.stated("torques")[stance.guessed, 1].min()
        cause = (
            "lacks torque limits"
            if np.isinf(most)
            else f"has placeholder torque limits of {most:g}"
        )
        notes.append(
            f"The file {cause}, so they are guessed from its weight. Give torque_limit=, which in "
            "`train` is env.kwargs.torque_limit=."
        )
    if np.isnan(file.stated("stiffness")[~stance.wheels]).any() and not is_stored:
        notes.append("Where the file has no position servo, stiffness and damping are inferred.")
    if stance.wheels.any():
        notes.append("A wheel's action is its speed, and its action_range is in rad/s.")
    return notes + file.notes
