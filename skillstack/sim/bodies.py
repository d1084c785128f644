"""The scenes that need no file of the user's."""

from importlib.resources import files

import numpy as np

from skillstack.core.errors import needs_extra
from skillstack.sim.scene import Scene

with needs_extra("This body"):
    import mujoco

ONE_ROBOT = {"robot": 1}
WALKER_RATE = 30
# For each of the Walker's hips, knees and ankles. A servo's target is REST + REACH * action (rad).
REST, REACH = np.tile([0.1, -0.5, 0.0], 2), np.tile([1.0, 1.4, 0.8], 2)
STIFFNESS = np.tile([200.0, 200.0, 100.0], 2)
MAX_TORQUE = 100


def ant(gear: float) -> Scene:
    """Gymnasium's Ant at 20 Hz. Its own gear is 150, and at 30 it seldom flips."""
    model = _gymnasium_model("ant")
    model.actuator_gear[:, 0] = gear
    return Scene(model, 5, ONE_ROBOT)


def ogbench_ant() -> Scene:
    """OGBench's own model, at 10 Hz."""
    with needs_extra("OGBench's Ant"):
        xml = files("ogbench").joinpath("locomaze/assets/ant.xml").read_text()
    return Scene(_fast_model(xml), 5, ONE_ROBOT)


def walker() -> Scene:
    """Gymnasium's Walker2d with hips that swing forward, and position servos."""
    model, substeps = _gymnasium_model("walker2d_v5"), 8
    model.opt.timestep = 1 / (WALKER_RATE * substeps)
    for hip in ("thigh_joint", "thigh_left_joint"):
        model.joint(hip).range = np.radians([-45, 110])
    model.actuator_gear[:, 0], model.actuator_gainprm[:, 0] = 1, STIFFNESS * REACH
    model.actuator_biastype = 1  # affine: a constant, and factors on angle and velocity
    model.actuator_biasprm[:, :3] = np.stack([STIFFNESS * REST, -STIFFNESS, -STIFFNESS / 15], 1)
    model.actuator_forcelimited, model.actuator_forcerange = True, [-MAX_TORQUE, MAX_TORQUE]
    return Scene(model, substeps, ONE_ROBOT)


def hand_and_block() -> Scene:
    model = mujoco.MjModel.from_xml_string(files("skillstack.sim").joinpath("push.xml").read_text())
    return Scene(model, 5, {"hand": 1, "block": 2})


def _gymnasium_model(name: str) -> "mujoco.MjModel":
    return _fast_model(files("gymnasium").joinpath(f"envs/mujoco/assets/{name}.xml").read_text())


def _fast_model(xml: str) -> "mujoco.MjModel":
    """With an integrator four times as fast as the RK4 that these files name."""
    model = mujoco.MjModel.from_xml_string(xml)
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.vis.quality.offsamples = 0
    return model
