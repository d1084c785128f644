"""From a user's file to the robot alone on an open floor, with a servo on each driven joint."""

import io
from dataclasses import dataclass

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.sim.legged.robot_files import explained

FLOOR = "skillstack_floor"  # the name of its material, and of its geom if the file has none
VISIBLE_GROUPS = 3  # MuJoCo draws the geoms of the groups below this
_SCALAR_JOINTS = [mujoco.mjtJoint.mjJNT_HINGE.value, mujoco.mjtJoint.mjJNT_SLIDE.value]


@dataclass(frozen=True)
class RobotFile:
    spec: mujoco.MjSpec
    floor: str
    joints: list[str]  # the driven ones, in the order of the file's actuators
    torque_limits: np.ndarray  # infinite where the file gives none
    keyframes: dict[str, dict[str, np.ndarray]]  # each joint's qpos, by the names of both
    left_out: list[str]
    file_size: int  # of the whole file's qpos
    file_entries: np.ndarray  # the robot's among those


def open_robot_file(archive: bytes) -> RobotFile:
    with explained():
        spec = mujoco.MjSpec.from_zip(io.BytesIO(archive))
        for kind, elements in [("body", spec.bodies), ("joint", spec.joints), ("geom", spec.geoms)]:
            for index, element in enumerate(elements):
                element.name = element.name or f"unnamed_{kind}_{index}"
        model = spec.compile()
    root = _root(model)
    own = np.flatnonzero(model.body_rootid[model.jnt_bodyid] == root)
    limits = _torque_limits(model, own)
    entries = np.split(model.key_qpos, model.jnt_qposadr[1:], axis=1)
    keyframes = {
        model.key(key).name or str(key): {model.joint(x).name: entries[x][key] for x in own}
        for key in range(model.nkey)
    }
    for element in [*spec.keys, *spec.actuators, *spec.sensors]:
        spec.delete(element)
    floor, left_out = _clear(spec, model.body(root).name)
    _paint(spec, floor)
    _reveal(spec, model, root)
    for name in limits:
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, name=name)
        servo.set_to_position(kp=1)  # servos.py gives it its gains
        servo.gear, servo.ctrlrange, servo.forcerange = [1, 0, 0, 0, 0, 0], [-1, 1], [-1, 1]
        servo.ctrllimited = servo.forcelimited = True
        servo.dyntype, servo.inheritrange = mujoco.mjtDyn.mjDYN_NONE, 0
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # Elliptic friction cones would more than double the time that a Go1 takes.
    spec.option.cone = mujoco.mjtCone.mjCONE_PYRAMIDAL
    places = np.split(np.arange(model.nq), model.jnt_qposadr[1:])
    torques, in_file = np.array(list(limits.values())), np.concatenate([places[x] for x in own])
    return RobotFile(spec, floor, list(limits), torques, keyframes, left_out, model.nq, in_file)


def _root(model: mujoco.MjModel) -> int:
    """Of the bodies with a free joint, the one with the most joints below it."""
    free = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value]
    if not len(free):
        raise SkillstackError(
            "It has no free joint, so it cannot walk about. Put <freejoint/> in the trunk's body, "
            "in place of any joints that the trunk has."
        )
    return int(max(free, key=lambda body: (model.body_rootid[model.jnt_bodyid] == body).sum()))


def _torque_limits(model: mujoco.MjModel, own: np.ndarray) -> dict[str, float]:
    """Of each joint that has an actuator. With no actuators, every hinge and slide is driven."""
    scalar = own[np.isin(model.jnt_type[own], _SCALAR_JOINTS)]
    if not len(scalar):
        raise SkillstackError("Its free body has no hinge or slide joints, and so no legs to move.")
    limits: dict[int, float] = {}
    for actuator in map(model.actuator, range(model.nactuator)):
        joint = int(actuator.trnid[0])
        if actuator.trntype[0] != mujoco.mjtTrn.mjTRN_JOINT.value or (
            joint in own and joint not in scalar
        ):
            raise SkillstackError(
                f"The actuator '{actuator.name or actuator.id}' does not drive one hinge or slide "
                "joint, so no servo can take its place."
            )
        force = np.abs(actuator.forcerange).max() if actuator.forcelimited[0] else np.inf
        if actuator.biastype[0] == mujoco.mjtBias.mjBIAS_NONE.value and actuator.ctrllimited[0]:
            force = min(force, np.abs(actuator.gainprm[0] * actuator.ctrlrange).max())
        if joint in own:
            limits[joint] = min(limits.get(joint, np.inf), force * abs(actuator.gear[0]))
    of_joints = np.where(model.jnt_actfrclimited, np.abs(model.jnt_actfrcrange).max(1), np.inf)
    return {
        model.joint(joint).name: float(min(limit, of_joints[joint]))
        for joint, limit in (limits or dict.fromkeys(scalar, np.inf)).items()
    }


def _clear(spec: mujoco.MjSpec, root: str) -> tuple[str, list[str]]:
    """Returns the floor's name, and the names of what has gone.

    The file's own floor stays if it has one, since contact pairs may name it.
    """
    world, plane = spec.worldbody, mujoco.mjtGeom.mjGEOM_PLANE
    floor = next((each for each in world.geoms if each.type == plane), None)
    others = [each for each in world.bodies if each.name != root]
    others += [each for each in world.geoms if floor is None or each.name != floor.name]
    left_out = [each.name for each in others]
    for element in [*others, *spec.lights]:
        spec.delete(element)
    for pair in [each for each in spec.pairs if {each.geomname1, each.geomname2} & {*left_out}]:
        spec.delete(pair)
    if floor is None:
        floor = world.add_geom(name=FLOOR, type=plane, contype=0x7FFF, conaffinity=0x7FFF)
        floor.condim, floor.margin = 3, 0
    floor.pos, floor.quat, floor.size = [0, 0, 0], [1, 0, 0, 0], [0, 0, 0.1]
    floor.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    return floor.name, left_out


def _paint(spec: mujoco.MjSpec, floor: str) -> None:
    """Squares of half a metre on the floor show how far the robot goes."""
    spec.add_texture(
        name=FLOOR,
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.78, 0.8, 0.84],
        rgb2=[0.62, 0.66, 0.72],
        width=64,
        height=64,
    )
    if not any(each.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX for each in spec.textures):
        spec.add_texture(
            name="skillstack_sky",
            type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
            builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
            rgb1=[0.6, 0.75, 0.9],
            rgb2=[1, 1, 1],
            width=32,
            height=192,
        )
    material = spec.add_material(name=FLOOR, texuniform=True, texrepeat=[2, 2], specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = FLOOR
    geom = spec.geom(floor)
    geom.material, geom.rgba, geom.group = FLOOR, [1, 1, 1, 1], 0
    directional = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    spec.worldbody.add_light(pos=[0, 0, 5], dir=[0.2, 0.4, -1], type=directional, diffuse=[0.5] * 3)
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.3] * 3, [0.4] * 3
    spec.visual.quality.offsamples = 0
    spec.visual.global_.offwidth = spec.visual.global_.offheight = 640


def _reveal(spec: mujoco.MjSpec, model: mujoco.MjModel, root: int) -> None:
    """A file whose meshes were removed has little to show but its hidden collision shapes."""
    own = np.flatnonzero(model.body_rootid[model.geom_bodyid] == root)
    links = model.body_weldid[model.geom_bodyid[own]]
    if 2 * len(set(links[model.geom_group[own] < VISIBLE_GROUPS])) < len(set(links)):
        for geom in (spec.geom(model.geom(each).name) for each in own):
            geom.group, geom.material, geom.rgba = 0, "", [0.25, 0.35, 0.5, 1]
