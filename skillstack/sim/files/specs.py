"""What every kind of robot needs done to MuJoCo's editable model."""

import io

import mujoco

from skillstack.core.errors import SkillstackError
from skillstack.sim.files.robot_files import explained

ITERATIONS = {"iterations": 100, "ls_iterations": 50}  # MuJoCo's own limits on its solver
PREFIX = "scene/"
_REFERENCES = "geomname1 geomname2 bodyname1 bodyname2 objname refname name1 name2 targetbody"


def opened(archive: bytes) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    """With a name on every body, joint and geom."""
    with explained():
        spec = mujoco.MjSpec.from_zip(io.BytesIO(archive))
        for kind, elements in [("body", spec.bodies), ("joint", spec.joints), ("geom", spec.geoms)]:
            for index, element in enumerate(elements):
                element.name = element.name or f"unnamed_{kind}_{index}"
        return spec, spec.compile()


def without_gaps(spec: mujoco.MjSpec) -> None:
    """A gap adds no force, but a contact sensor would count a foot within it as touching."""
    for each in [*spec.geoms, *spec.pairs]:
        each.gap = 0


def settle_options(spec: mujoco.MjSpec, notes: list[str]) -> float | None:
    """Returns the time step, unless it is MuJoCo's default."""
    option, kinds = spec.option, mujoco.mjtIntegrator
    if option.integrator == kinds.mjINT_EULER:  # the same, but stable under a servo's damping
        option.integrator = kinds.mjINT_IMPLICITFAST
        option.disableflags &= ~mujoco.mjtDisableBit.mjDSBL_EULERDAMP.value
    if option.iterations < 10:
        notes.append(
            f"Its solver may converge, in place of stopping after {option.iterations} iterations, "
            "which would make it shake."
        )
    for key, usual in ITERATIONS.items():
        setattr(option, key, max(getattr(option, key), usual))
    option.enableflags &= ~mujoco.mjtEnableBit.mjENBL_SLEEP.value  # a batch cannot keep that state
    without_gaps(spec)
    return None if option.timestep == mujoco.MjOption().timestep else option.timestep


def add_floor(spec: mujoco.MjSpec, name: str) -> mujoco.MjsGeom:
    """At z = 0, whatever defaults the file gives its geoms."""
    floor = spec.worldbody.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 0.1])
    floor.pos, floor.quat = [0, 0, 0], [1, 0, 0, 0]
    floor.alt.type, floor.margin, floor.gap = mujoco.mjtOrientation.mjORIENTATION_QUAT, 0, 0
    floor.contype, floor.conaffinity, floor.condim = 0x7FFF, 0x7FFF, 3
    return floor


def attach_scene(spec: mujoco.MjSpec, source: bytes) -> None:
    scene, model = opened(source)
    if model.nactuator:
        raise SkillstackError(
            "It has actuators, and a scene is a world with no robot. If it includes the "
            "robot, give it as robot=FILE."
        )
    for key in scene.keys:
        scene.delete(key)
    without_gaps(scene)
    for texture in [x for x in scene.textures if x.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]:
        scene.delete(texture)
    for light in scene.lights:
        scene.delete(light)
    scene.option = spec.option
    spec.attach(scene, prefix=PREFIX, frame=spec.worldbody.add_frame())
    _give_names_back(spec)


def _give_names_back(spec: mujoco.MjSpec) -> None:
    """Attaching needs a prefix. It stays where the robot has the name, or a tendon may use it."""
    kinds = [
        spec.bodies,
        spec.sensors,
        *([] if spec.tendons else [spec.geoms, spec.sites, spec.joints]),
    ]
    taken = {each.name for kind in kinds for each in kind}
    named = [each for kind in kinds for each in kind if each.name.startswith(PREFIX)]
    names = {x.name: own for x in named if (own := x.name.removeprefix(PREFIX)) not in taken}
    for element in named:
        element.name = names.get(element.name, element.name)
    for element in [*spec.pairs, *spec.excludes, *spec.sensors, *spec.equalities, *spec.cameras]:
        for key in _REFERENCES.split():
            if (name := getattr(element, key, None)) in names:
                setattr(element, key, names[name])
