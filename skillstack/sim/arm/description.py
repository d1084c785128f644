"""What `skillstack robot` and `skillstack train` say of an arm."""

import numpy as np

from skillstack.sim.arm.arm import Arm
from skillstack.sim.joint_table import joint_table

PER_JOINT = "pose", "stiffness", "damping", "min_target", "max_target", "speed_limit"


def describe(arm: Arm) -> str:
    own = arm.settings
    low, high = np.round(own.workspace, 3).tolist()
    facts = {
        "gripper": f"{', '.join(own.gripper)}, which opens to {own.opening:.3f} m",
        "objects": f"{', '.join(own.objects) or 'cubes'} of {own.cube:.3f} m",
        "workspace": f"from {low} to {high}",
        "step": f"{own.step:.3g} m, the most that one action moves the hand",
        "rate": f"{own.rate:g} Hz",
        "timestep": f"{arm.scene.model.opt.timestep:.3g} s",
    }
    table = joint_table(own.joints, {key: getattr(own, key) for key in PER_JOINT})
    return "\n".join([*(f"{key:<13}{x}" for key, x in facts.items()), "", table, "", *own.notes])
