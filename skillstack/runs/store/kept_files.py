"""A run keeps its robot, scene, maze and tracked clips, so that it can be moved."""

from contextlib import closing
from typing import Any, NamedTuple, cast

import gymnasium

from skillstack.envs.tasks.maze_map import DEFAULT_MAZE, locate_maze
from skillstack.motion.sources import BUNDLED
from skillstack.runs.config.keys import Config
from skillstack.runs.store.folder import RunFolder
from skillstack.sim.arm.settings import ARM_OVERRIDES
from skillstack.sim.legged.settings import OVERRIDABLE

MAZE_ENVS = "skillstack/Maze-v0", "skillstack/HumanoidMaze-v0"
TRACKING_ENV = "skillstack/HumanoidTrack-v0"
HUMANOID_ENVS = "skillstack/Humanoid-v0", "skillstack/HumanoidMaze-v0", TRACKING_ENV
ARM_ENVS = "skillstack/Arm-v0", "skillstack/ArmStack-v0"
ROBOT_ENVS = (
    "skillstack/Robot-v0",
    "skillstack/RobotWalk-v0",
    "skillstack/Maze-v0",
    *HUMANOID_ENVS,
    *ARM_ENVS,
)


class RobotEnvironment(NamedTuple):
    """A run's environment, or one of its tasks, that is made from a robot's file."""

    id: str
    kwargs: dict[str, Any]  # with those that all tasks share
    task: Any = None  # its name
    number: int | None = None  # and its place among the tasks

    def key(self, argument: str, config: Config) -> str:
        """The dotted key that gives one of its arguments."""
        own = self.task is not None and argument in _own(config["env"]["tasks"][self.task])
        return f"env.tasks.{self.task}.kwargs.{argument}" if own else f"env.kwargs.{argument}"


def robot_environments(config: Config) -> list[RobotEnvironment]:
    env = config["env"]
    found = [
        RobotEnvironment(task.get("id", env["id"]), env["kwargs"] | _own(task), name, number)
        for number, (name, task) in enumerate(env["tasks"].items())
    ]
    return [x for x in found or [RobotEnvironment(env["id"], env["kwargs"])] if x.id in ROBOT_ENVS]


def keep_files(config: Config, folder: RunFolder) -> None:
    folder.keep({each.number: _packed(each) for each in robot_environments(config)})


def with_kept_files(config: Config, folder: RunFolder) -> Config:
    """For making the run's environment. The stored config goes on naming the user's files."""
    env = config["env"]
    tasks = {name: x | {"kwargs": env["kwargs"] | _own(x)} for name, x in env["tasks"].items()}
    env = env | {"kwargs": {} if tasks else env["kwargs"], "tasks": tasks}
    for each in robot_environments(config):
        if (kept := folder.kept(each.number)).robot.exists():
            stored = (*ARM_OVERRIDES, "scene") if each.id in ARM_ENVS else OVERRIDABLE
            kwargs = {key: x for key, x in each.kwargs.items() if key not in stored}
            kwargs["robot"] = str(kept.robot)
            if kwargs.get("scene") is not None:
                kwargs["scene"] = str(kept.robot)  # which holds it
            elif each.id in MAZE_ENVS:
                kwargs["maze"] = str(kept.maze)
            if each.id == TRACKING_ENV:
                kwargs |= {"motions": str(kept.motions), "joint_map": None}
            (env if each.task is None else tasks[each.task])["kwargs"] = kwargs
    return config | {"env": env}


def _own(task: Config) -> Config:
    return task.get("kwargs", {})


def _packed(env: RobotEnvironment) -> tuple[bytes, bytes | None, bytes | None]:
    """The archive of the robot with its settings, the maze, and the clips that it tracks."""
    # MuJoCo is an extra.
    from skillstack.motion.humanoid.tracked_clips import tracked_clips
    from skillstack.sim.humanoid.humanoid import DEFAULT_HUMANOID, load_humanoid

    kwargs, maze = env.kwargs, None
    if env.id in MAZE_ENVS:
        maze = locate_maze(kwargs.get("maze", DEFAULT_MAZE)).read_bytes()
    overrides = {key: value for key, value in kwargs.items() if key in OVERRIDABLE}
    if env.id not in HUMANOID_ENVS:
        of_task = {key: value for key, value in kwargs.items() if key not in ("reward", "scatter")}
        with closing(gymnasium.make(env.id, **of_task)) as made:
            task = cast(Any, made.unwrapped).task
            return (task.arm if env.id in ARM_ENVS else task.body.robot).packed(), maze, None
    robot = load_humanoid(kwargs.get("robot") or DEFAULT_HUMANOID, overrides)
    if env.id != TRACKING_ENV:
        return robot.packed(), maze, None
    clips = tracked_clips(kwargs.get("motions", BUNDLED[0]), kwargs.get("joint_map"), robot)
    return robot.packed(), maze, clips.packed(robot)
