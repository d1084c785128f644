"""A run keeps the robot that it was trained on, so that it can be moved."""

from typing import Any

from skillstack.runs.folder import RunFolder
from skillstack.runs.settings import Config
from skillstack.sim.legged.settings import OVERRIDABLE

ROBOT_ENV = "skillstack/Robot-v0"


def packed_robot(config: Config) -> bytes | None:
    """The archive of the environment's robot, with all its settings, if it has one."""
    if config["env"]["id"] != ROBOT_ENV or config["env"]["tasks"]:
        return None
    from skillstack.sim.legged.robot import DEFAULT_ROBOT, load_robot  # MuJoCo is an extra

    kwargs: dict[str, Any] = config["env"]["kwargs"]
    overrides = {key: value for key, value in kwargs.items() if key in OVERRIDABLE}
    return load_robot(kwargs.get("robot", DEFAULT_ROBOT), overrides).packed()


def with_kept_robot(config: Config, folder: RunFolder) -> Config:
    """For making the run's environment. The stored config goes on naming the user's file."""
    if not folder.robot.is_file():
        return config
    kwargs = {key: x for key, x in config["env"]["kwargs"].items() if key not in OVERRIDABLE}
    return config | {"env": config["env"] | {"kwargs": kwargs | {"robot": str(folder.robot)}}}
