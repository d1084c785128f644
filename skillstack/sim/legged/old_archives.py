"""What the archive of a run of 0.2.0 or before means. Such a run must go on acting as it did.

Its robot was alone on a flat floor, with none of the file's actuators or sensors, pyramidal
friction cones, and the world's x as forwards.
"""

import mujoco

from skillstack.sim.files.looks import FLOOR


def migrate(spec: mujoco.MjSpec, root: str, joints: list[str]) -> str:
    """Edit `spec` to that, with a bare actuator on each of `joints`. Returns the floor's name."""
    for element in [*spec.actuators, *spec.sensors]:
        spec.delete(element)
    world, plane = spec.worldbody, mujoco.mjtGeom.mjGEOM_PLANE
    floor = next((each for each in world.geoms if each.type == plane), None)
    others = [each for each in world.bodies if each.name != root]
    others += [each for each in world.geoms if floor is None or each.name != floor.name]
    gone = {each.name for each in others}
    for element in others:
        spec.delete(element)
    for pair in [each for each in spec.pairs if {each.geomname1, each.geomname2} & gone]:
        spec.delete(pair)
    if floor is None:
        floor = world.add_geom(name=FLOOR, type=plane, contype=0x7FFF, conaffinity=0x7FFF)
        floor.condim, floor.margin = 3, 0
    floor.pos, floor.quat, floor.size = [0, 0, 0], [1, 0, 0, 0], [0, 0, 0.1]
    floor.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    for name in joints:
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, name=name)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_PYRAMIDAL
    return floor.name
