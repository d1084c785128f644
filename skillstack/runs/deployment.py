"""What an exported policy's file says about the robot that it drives."""

import json

from skillstack.runs.folder import RunFolder
from skillstack.runs.kept_files import HUMANOID_ENVS
from skillstack.sim.legged.archive import stored_settings
from skillstack.sim.legged.settings import body_layout

CONTROL_LAW = (
    "torque = clip(stiffness * (pose + action_range * action - position) - damping * velocity, "
    "-torque_limit, torque_limit), with a new action `rate` times a second"
)
_OF_THE_ROBOT = "joints", "pose", "stiffness", "damping", "torque_limit", "action_range", "rate"


def robot_metadata(folder: RunFolder) -> dict[str, str]:
    """Each value is JSON. There are none if the run keeps no robot, or if it tracks clips, as its
    actions are then offsets from them."""
    if not folder.robot.is_file() or folder.motions.is_file():
        return {}
    humanoid = folder.read_config()["env"]["id"] in HUMANOID_ENVS
    settings = stored_settings(folder.robot.read_bytes())
    found = {key: settings[key] for key in _OF_THE_ROBOT} | {
        "root_pose": settings["qpos"][:7],
        "observation_layout": body_layout(len(settings["joints"]), humanoid),
        "control_law": CONTROL_LAW,
    }
    return {key: json.dumps(value) for key, value in found.items()}
