"""A run keeps the robot, the maze and the clips of its environment, so that it can be moved."""

from pathlib import Path
from typing import Any

from skillstack.envs.tasks.maze_map import DEFAULT_MAZE, locate_maze
from skillstack.motion.sources import BUNDLED
from skillstack.runs.folder import RunFolder
from skillstack.runs.settings import Config
from skillstack.sim.legged.settings import OVERRIDABLE

MAZE_ENVS = "skillstack/Maze-v0", "skillstack/HumanoidMaze-v0"
TRACKING_ENV = "skillstack/HumanoidTrack-v0"
HUMANOID_ENVS = "skillstack/Humanoid-v0", "skillstack/HumanoidMaze-v0", TRACKING_ENV
ROBOT_ENVS = "skillstack/Robot-v0", "skillstack/Maze-v0", *HUMANOID_ENVS


def keep_files(config: Config, folder: RunFolder) -> None:
    maze, (robot, motions) = maze_file(config), _packed(config)
    folder.keep(robot, maze.read_bytes() if maze else None, motions)


def with_kept_files(config: Config, folder: RunFolder) -> Config:
    """For making the run's environment. The stored config goes on naming the user's files."""
    if not folder.robot.is_file():
        return config
    kwargs = {key: x for key, x in config["env"]["kwargs"].items() if key not in OVERRIDABLE}
    kwargs["robot"] = str(folder.robot)
    if config["env"]["id"] in MAZE_ENVS:
        kwargs["maze"] = str(folder.maze)
    if config["env"]["id"] == TRACKING_ENV:
        kwargs["motions"] = str(folder.motions)
    return config | {"env": config["env"] | {"kwargs": kwargs}}


def maze_file(config: Config) -> Path | None:
    if config["env"]["id"] not in MAZE_ENVS or config["env"]["tasks"]:
        return None
    return locate_maze(config["env"]["kwargs"].get("maze", DEFAULT_MAZE))


def _packed(config: Config) -> tuple[bytes | None, bytes | None]:
    """The archive of the environment's robot with its settings, and the clips that it tracks."""
    env_id = config["env"]["id"]
    if env_id not in ROBOT_ENVS or config["env"]["tasks"]:
        return None, None
    # MuJoCo is an extra.
    from skillstack.motion.humanoid.tracked_clips import tracked_clips
    from skillstack.sim.humanoid.robot import DEFAULT_HUMANOID, load_humanoid
    from skillstack.sim.legged.robot import DEFAULT_ROBOT, load_robot

    kwargs: dict[str, Any] = config["env"]["kwargs"]
    overrides = {key: value for key, value in kwargs.items() if key in OVERRIDABLE}
    if env_id not in HUMANOID_ENVS:
        return load_robot(kwargs.get("robot") or DEFAULT_ROBOT, overrides).packed(), None
    robot = load_humanoid(kwargs.get("robot") or DEFAULT_HUMANOID, overrides)
    if env_id != TRACKING_ENV:
        return robot.packed(), None
    clips = tracked_clips(kwargs.get("motions", BUNDLED[0]), kwargs.get("joint_map"), robot)
    return robot.packed(), clips.packed()
