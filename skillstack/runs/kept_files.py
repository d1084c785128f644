"""A run keeps the robot and the maze that it was trained on, so that it can be moved."""

from pathlib import Path
from typing import Any

from skillstack.envs.tasks.maze_map import DEFAULT_MAZE, locate_maze
from skillstack.runs.folder import RunFolder
from skillstack.runs.settings import Config
from skillstack.sim.legged.settings import OVERRIDABLE

MAZE_ENV = "skillstack/Maze-v0"
ROBOT_ENVS = "skillstack/Robot-v0", MAZE_ENV


def keep_files(config: Config, folder: RunFolder) -> None:
    maze = maze_file(config)
    folder.keep(_packed_robot(config), maze.read_bytes() if maze else None)


def with_kept_files(config: Config, folder: RunFolder) -> Config:
    """For making the run's environment. The stored config goes on naming the user's files."""
    if not folder.robot.is_file():
        return config
    kwargs = {key: x for key, x in config["env"]["kwargs"].items() if key not in OVERRIDABLE}
    kwargs["robot"] = str(folder.robot)
    if config["env"]["id"] == MAZE_ENV:
        kwargs["maze"] = str(folder.maze)
    return config | {"env": config["env"] | {"kwargs": kwargs}}


def maze_file(config: Config) -> Path | None:
    if config["env"]["id"] != MAZE_ENV or config["env"]["tasks"]:
        return None
    return locate_maze(config["env"]["kwargs"].get("maze", DEFAULT_MAZE))


def _packed_robot(config: Config) -> bytes | None:
    """The archive of the environment's robot, with all its settings, if it has one."""
    if config["env"]["id"] not in ROBOT_ENVS or config["env"]["tasks"]:
        return None
    from skillstack.sim.legged.robot import DEFAULT_ROBOT, load_robot  # MuJoCo is an extra

    kwargs: dict[str, Any] = config["env"]["kwargs"]
    overrides = {key: value for key, value in kwargs.items() if key in OVERRIDABLE}
    return load_robot(kwargs.get("robot", DEFAULT_ROBOT), overrides).packed()
