"""What the dimensions of a MuJoCo model's qpos mean."""

from typing import Any

FREE, SLIDE, HINGE = 0, 2, 3  # mujoco.mjtJoint, which this way need not be installed


def horizontal_entries(model: Any) -> list[int]:
    """The dimensions of qpos that say where on the floor a body is."""
    entries = []
    for joint in map(model.joint, range(model.njnt)):
        start, on_root = int(joint.qposadr[0]), model.body_parentid[joint.bodyid[0]] == 0
        if joint.type == FREE:
            entries += [start, start + 1]
        elif joint.type == SLIDE and on_root and joint.axis[2] == 0:
            entries.append(start)
    return entries


def hinges(model: Any) -> dict[str, tuple[int, int]]:
    """Each hinge's dimensions of qpos and qvel."""
    joints = [joint for joint in map(model.joint, range(model.njnt)) if joint.type == HINGE]
    return {j.name or f"joint {j.id}": (int(j.qposadr[0]), int(j.dofadr[0])) for j in joints}
