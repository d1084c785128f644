"""`load_arm`: an arm in its world, with objects to move."""

import colorsys
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from os import PathLike
from typing import Any

import numpy as np

from skillstack.core.errors import SkillstackError, check_keys, located, needs_extra
from skillstack.sim.arm.settings import ARM_OVERRIDES, ArmOverrides, ArmSettings
from skillstack.sim.files import robot_files
from skillstack.sim.scene import Scene

with needs_extra("An arm"):
    import mujoco

    from skillstack.sim.arm.anatomy import bolted, is_arm
    from skillstack.sim.arm.kinematics import Chain
    from skillstack.sim.arm.preparation import prepared
    from skillstack.sim.files.assets import needed_files
    from skillstack.sim.files.specs import opened

DEFAULT_ARM, SETTINGS = "skillstack/arm", "arm.json"
DENSITY = 800.0  # kg/m³ of a cube, as of hardwood


@dataclass(frozen=True, eq=False)
class Arm:
    scene: Scene  # with an entity for each of `objects`
    settings: ArmSettings
    objects: list[str]
    files: dict[str, bytes]  # of its prepared model, with no cubes

    @cached_property
    def chain(self) -> Chain:
        return Chain(
            self.scene.model, self.settings.joints, self.settings.point, self.settings.cube
        )

    def entries(self, joints: list[str]) -> np.ndarray:
        """Theirs in qpos."""
        return np.array([self.scene.model.joint(name).qposadr[0] for name in joints])

    @cached_property
    def ready(self) -> np.ndarray:
        """qpos, with the gripper open."""
        qpos, own = self.scene.model.qpos0.copy(), self.settings
        qpos[self.entries(own.joints + own.gripper)] = own.pose + own.open_pose
        return qpos

    def packed(self) -> bytes:
        """An archive from which `load_arm` makes it again, with nothing inferred."""
        return _archive(self.files, self.settings)


def holds_an_arm(robot: str | PathLike[str]) -> bool:
    with located(f"The robot {robot}"):
        source = robot_files.read(robot_files.locate(robot))
        return is_arm(bolted(source)[1])


def load_arm(
    robot: str | PathLike[str] | None,
    objects: int,
    scene: str | PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Arm:
    """Callers share it, and must not change its model."""
    robot = DEFAULT_ARM if robot is None else robot
    check_keys("", overrides or {}, ARM_OVERRIDES)
    given = {
        x: each for x, each in asdict(ArmOverrides(**overrides or {})).items() if each is not None
    }
    path, world = robot_files.locate(robot), None
    if scene is not None:
        with located(f"The scene {scene}"):
            world = robot_files.read(robot_files.locate(scene, "scene"))
    with located(f"The robot {robot}"):
        return _with_objects(_kept(robot_files.read(path), world, json.dumps(given)), objects)


@lru_cache(maxsize=4)
def _kept(source: bytes, scene: bytes | None, overrides: str) -> bytes:
    """The archive that a run keeps. A new arm is loaded from it too, so that both are the same."""
    files, given = robot_files.unpacked(source), json.loads(overrides)
    if SETTINGS not in files:
        spec, settings = prepared(source, scene, ArmOverrides(**given))
        with robot_files.explained():
            return _archive(needed_files(robot_files.unpacked(robot_files.encoded(spec))), settings)
    if fixed := sorted(given.keys() - {"timestep"}) + ["scene"] * (scene is not None):
        raise SkillstackError(f"{fixed[0]} cannot be changed in a run's arm. Give its own file.")
    return _archive(files, replace(_settings(files), **given))


def _archive(files: dict[str, bytes], settings: ArmSettings) -> bytes:
    return robot_files.zipped(files | {SETTINGS: json.dumps(asdict(settings), indent=1).encode()})


def _settings(files: dict[str, bytes]) -> ArmSettings:
    try:
        return ArmSettings(**json.loads(files[SETTINGS]))
    except (SkillstackError, ValueError, TypeError, RecursionError) as error:
        raise SkillstackError(f"The settings in its archive are damaged: {error}") from error


@lru_cache(maxsize=4)
def _with_objects(archive: bytes, count: int) -> Arm:
    (spec, _), settings = opened(archive), _settings(files := robot_files.unpacked(archive))
    names = settings.objects[:count] or [_add_cube(spec, settings, x) for x in range(count)]
    for index, (name, jaw) in enumerate((x, jaw) for x in names for jaw in settings.jaws):
        sensor = spec.add_sensor(name=f"touches#{index}", type=mujoco.mjtSensor.mjSENS_CONTACT)
        sensor.objtype = sensor.reftype = mujoco.mjtObj.mjOBJ_XBODY
        sensor.objname, sensor.refname, sensor.intprm = name, jaw, [1, 0, 1]
    substeps = math.ceil(1 / (settings.rate * settings.timestep) - 1e-6)
    spec.option.timestep = 1 / (settings.rate * substeps)
    with robot_files.explained():
        model = spec.compile()
    return Arm(Scene(model, substeps, {x: model.body(x).id for x in names}), settings, names, files)


def _add_cube(spec: mujoco.MjSpec, settings: ArmSettings, index: int) -> str:
    """It waits beside the workspace. Its contacts are hard, or a strong gripper would sink in."""
    (low, high), side = np.array(settings.workspace), settings.cube
    along = int(abs(low + high)[:2].argmin())
    place = (low + high) / 2
    place[along], place[2] = high[along] + (5 + 2 * index) * side, low[2]
    body = spec.worldbody.add_body(name=f"cube{index}", pos=place)
    body.add_freejoint(name=body.name)
    geom = body.add_geom(name=body.name, type=mujoco.mjtGeom.mjGEOM_BOX, size=[side / 2] * 3)
    geom.contype, geom.conaffinity, geom.condim, geom.priority = 0x7FFF, 0x7FFF, 4, 100
    geom.friction, geom.margin, geom.gap = [1, 0.1 * side, 0], 0, 0
    geom.solref, geom.solimp = [0.01, 1], [0.98, 0.999, 0.001, 0.5, 2]
    geom.mass, geom.group, geom.material = DENSITY * side**3, 0, ""
    geom.rgba = [*colorsys.hsv_to_rgb(0.382 * index % 1, 0.75, 0.9), 1]
    return body.name
