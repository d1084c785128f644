"""The model that is simulated: a spec with a robot's servos, foot sensors and time step."""

import mujoco
import numpy as np

from skillstack.sim.legged import servos
from skillstack.sim.legged.preparation import RobotFile
from skillstack.sim.legged.sensors import FootSensors
from skillstack.sim.legged.settings import RobotSettings


def shape_servos(spec: mujoco.MjSpec, lags: np.ndarray) -> None:
    """`servos.install` then gives the compiled ones their gains."""
    for servo, lag in zip(spec.actuators, lags, strict=True):
        servo.set_to_position(kp=1)
        servo.gear, servo.ctrlrange, servo.forcerange = [1, 0, 0, 0, 0, 0], [-1, 1], [-1, 1]
        servo.ctrllimited = servo.forcelimited = True
        servo.actlimited, servo.inheritrange, servo.delay, servo.nsample = False, 0, 0, 0
        servo.dyntype = mujoco.mjtDyn.mjDYN_FILTEREXACT if lag else mujoco.mjtDyn.mjDYN_NONE
        servo.actdim, servo.dynprm[0] = -1, lag or 1


def assembled(
    spec: mujoco.MjSpec,
    settings: RobotSettings,
    file: RobotFile,
    feet: FootSensors,
    floor: str | None,
    max_delay: float,
) -> mujoco.MjModel:
    """floor: as for `FootSensors.add_to`.

    max_delay: the seconds of controls that the model keeps, beyond the file's own delay.
    """
    spec = spec.copy()
    shape_servos(spec, np.array(settings.lag))
    for actuator, delay in zip(spec.actuators, file.stated("delay"), strict=True):
        actuator.delay = delay
        actuator.nsample = (
            int((delay + max_delay) / settings.timestep) + 2 if delay + max_delay else 0
        )
    for name, armature in zip(settings.joints, settings.armature or (), strict=True):
        spec.joint(name).armature = armature
    feet.add_to(spec, floor)
    spec.option.timestep = settings.timestep
    servos.install(model := spec.compile(), np.array(settings.pose), servos.Servos.of(settings))
    return model
