"""From a user's file to two models: the file as it is, and its robot alone on an open floor.

In both, the robot is the first body, faces along x, and has one actuator on each driven joint.
"""

import copy
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.sim.arm.anatomy import bolted, is_arm
from skillstack.sim.files import looks
from skillstack.sim.files.actuators import Motor, read_motors
from skillstack.sim.files.assets import model_name
from skillstack.sim.files.robot_files import NOTE, explained, unpacked, zipped
from skillstack.sim.files.specs import add_floor, opened, settle_options
from skillstack.sim.ground import is_static, static_solids
from skillstack.sim.legged import facing, old_archives

CONTACT_SETTINGS = "contype conaffinity condim priority friction solref solimp margin"
_PLANE, _QUATERNION = mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtOrientation.mjORIENTATION_QUAT


@dataclass(frozen=True)
class RobotFile:
    spec: mujoco.MjSpec  # of the robot alone
    floor: str
    whole: mujoco.MjSpec | None  # None if the file holds nothing else
    motors: dict[str, Motor]  # by the driven joints, in the order of the file's actuators
    keyframes: dict[str, dict[str, np.ndarray]]  # each joint's qpos, by the names of both
    forwards: str | None  # an axis of the trunk
    start: np.ndarray  # the x, y, z and yaw at which the file draws it
    timestep: float | None  # if it states one
    notes: list[str]
    file_size: int  # of the whole file's qpos
    file_entries: np.ndarray  # the robot's among those

    @property
    def is_old(self) -> bool:
        """As old_archives.py says."""
        return self.forwards is None

    @property
    def joints(self) -> list[str]:
        return list(self.motors)

    def stated(self, key: str) -> np.ndarray:
        """A field of each `Motor`."""
        return np.array([getattr(motor, key) for motor in self.motors.values()], float)


def open_robot_file(
    archive: bytes, forwards: str | None, is_old: bool, joints: list[str] | None
) -> RobotFile:
    """is_old: as old_archives.py says. joints: the driven ones, if a run has stored them."""
    if joints is None and is_arm(bolted(archive)[1]):
        raise SkillstackError(
            "It is an arm, and does not walk. Train it with experiment=arm_skills."
        )
    spec, model = opened(archive)
    root, size = _root(model), model.nq
    places = np.split(np.arange(model.nq), model.jnt_qposadr[1:])
    entries = np.concatenate([places[x] for x in _joints_of(model, root)])
    if root != 1 and not is_old:
        spec, model = opened(_with_robot_first(archive, model, root))
        root = 1
    own, trunk = _joints_of(model, root), model.body(root).name
    values = np.split(model.key_qpos.copy(), model.jnt_qposadr[1:], axis=1)
    keyframes = {
        model.key(key).name or str(key): {model.joint(x).name: values[x][key] for x in own}
        for key in range(model.nkey)
    }
    for key in spec.keys:
        spec.delete(key)
    notes = [each.data for each in spec.texts if each.name.startswith(NOTE)]
    whole, timestep, start = None, None, np.zeros(4)
    if is_old:
        motors = (
            dict.fromkeys(joints, Motor("", (-np.inf, np.inf)))
            if joints
            else read_motors(spec.copy(), model, own, [])
        )
        motors = {
            name: Motor("", (-max(map(abs, x.torques)), max(map(abs, x.torques))))
            for name, x in motors.items()
        }
        floor, forwards = old_archives.migrate(spec, trunk, list(motors)), None
    else:
        motors = read_motors(spec, model, own, notes)
        timestep = settle_options(spec, notes)
        forwards, yaw, reason = facing.forwards(model, root, forwards)
        notes.append(
            f"Forwards is its trunk's {forwards} axis, {reason}. To change that, give "
            "forwards=AXIS to `robot`, or env.kwargs.forwards=AXIS to `train`."
        )
        start = np.r_[model.qpos0[:3], yaw]
        _face_along_x(spec, model, keyframes, forwards, yaw)
    looks.reveal(spec, model, root)
    if not is_old:
        if (model.body_rootid[model.geom_bodyid] != root).any() or spec.worldbody.sites:
            whole = spec.copy()
        floor = _leave_alone(spec, model)
    looks.paint(spec, floor)
    return RobotFile(
        spec, floor, whole, motors, keyframes, forwards, start, timestep, notes, size, entries
    )


def _root(model: mujoco.MjModel) -> int:
    """Of the bodies with a free joint, the one with the most joints below it."""
    free = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value]
    if not len(free):
        raise SkillstackError(
            "It has no free joint, so it cannot walk about. Put <freejoint/> in the trunk's body, "
            "in place of any joints that the trunk has."
        )
    return int(max(free, key=lambda body: len(_joints_of(model, body))))


def _joints_of(model: mujoco.MjModel, root: int) -> np.ndarray:
    return np.flatnonzero(model.body_rootid[model.jnt_bodyid] == root)


def _with_robot_first(archive: bytes, model: mujoco.MjModel, root: int) -> bytes:
    """MuJoCo numbers bodies in the order of its file, and a spec cannot be reordered."""
    files = unpacked(archive)
    with explained():
        tree = ElementTree.fromstring(files[name := model_name(files)])
    parents = {child: parent for parent in tree.iter() for child in parent}
    element = [each for world in tree.iter("worldbody") for each in world.iter("body")][root - 1]
    while element.tag != "worldbody":
        parents[element].remove(element)
        parents[element].insert(0, element)
        element = parents[element]
    places = np.split(np.arange(model.nq), model.jnt_qposadr[1:])
    own = np.concatenate([places[x] for x in _joints_of(model, root)])
    order = np.r_[own, np.setdiff1d(np.arange(model.nq), own)]
    for key, qpos in zip(tree.iter("key"), model.key_qpos, strict=False):
        key.attrib = {"name": key.get("name", ""), "qpos": " ".join(map(str, qpos[order]))}
    return zipped(files | {name: ElementTree.tostring(tree)})


def _face_along_x(
    spec: mujoco.MjSpec,
    model: mujoco.MjModel,
    keyframes: dict[str, dict[str, np.ndarray]],
    forwards: str,
    yaw: float,
) -> None:
    trunk, nose = spec.body(model.body(1).name), np.zeros(3)
    if yaw:
        if trunk.frame is not None:
            trunk.set_frame(spec.worldbody.add_frame())
        trunk.pos, trunk.alt.type = model.qpos0[:3], _QUATERNION
        trunk.quat = facing.turned(model.qpos0[3:7], -yaw)
    for joints in keyframes.values():
        pose = joints[model.joint(0).name]
        mujoco.mju_rotVecQuat(nose, facing.AXES[forwards], pose[3:])
        if np.linalg.norm(nose[:2]) > 0.1:
            pose[3:] = facing.turned(pose[3:], -np.arctan2(nose[1], nose[0]))


def _leave_alone(spec: mujoco.MjSpec, model: mujoco.MjModel) -> str:
    """On a flat floor that grips as the file's largest ground does. Returns that floor's name."""
    solids = static_solids(model)
    upwards = [
        x
        for x in solids
        if model.geom_type[x] != _PLANE.value or abs(model.geom_quat[x, 1:3]).max() < 0.5
    ]
    ground = max(upwards, key=lambda x: model.geom_rbound[x] or np.inf, default=None)
    name = looks.FLOOR if ground is None else model.geom(ground).name
    others = [each for each in spec.worldbody.bodies if each.name != model.body(1).name]
    own = {model.geom(x).name for x in np.flatnonzero(model.body_rootid[model.geom_bodyid] == 1)}
    fixed = {model.geom(x).name for x in np.flatnonzero(is_static(model))}
    paired: dict[str, dict[str, Any]] = {}
    for pair in spec.pairs:
        if outside := (names := {pair.geomname1, pair.geomname2}) - own:
            if names & own and outside <= fixed:
                paired.setdefault(min(names & own), _pair_settings(model, pair))
            spec.delete(pair)
    keys = [] if ground is None else CONTACT_SETTINGS.split()
    contact = {key: copy.copy(getattr(spec.geom(name), key)) for key in keys}
    for element in [*others, *spec.worldbody.geoms, *spec.worldbody.sites]:
        spec.delete(element)
    floor = add_floor(spec, name)
    for key, value in contact.items():
        setattr(floor, key, value)
    for geom, settings in paired.items():
        spec.add_pair(geomname1=geom, geomname2=name, **settings)
    return name


def _pair_settings(model: mujoco.MjModel, pair: mujoco.MjsPair) -> dict[str, Any]:
    geoms = {model.geom(pair.geomname1).id, model.geom(pair.geomname2).id}
    index = [set(x) for x in zip(model.pair_geom1, model.pair_geom2, strict=True)].index(geoms)
    keys = "friction", "solref", "solimp", "margin"
    return {"condim": model.pair_dim[index]} | {x: getattr(model, f"pair_{x}")[index] for x in keys}
