"""What `skillstack robot` and `skillstack train` say of an arm."""

import numpy as np

from skillstack.sim.arm.arm import Arm

PER_JOINT = "pose", "stiffness", "damping", "min_target", "max_target"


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
    keys = [*PER_JOINT, *["speed_limit"] * any(own.speed_limit)]
    width = max(map(len, ["joint", *own.joints]))
    table = [f"{'joint':<{width}}" + "".join(f"{key:>13}" for key in keys)] + [
        f"{name:<{width}}"
        + "".join(f"{round(getattr(own, key)[index], 3):>z13.4g}" for key in keys)
        for index, name in enumerate(own.joints)
    ]
    return "\n".join([*(f"{key:<13}{x}" for key, x in facts.items()), "", *table, "", *own.notes])
