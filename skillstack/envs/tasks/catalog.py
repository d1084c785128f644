"""From the arguments of a bundled environment to its task."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Annotated, Any

from annotated_types import Le

from skillstack.core.errors import SkillstackError
from skillstack.core.settings import NotNegative, Number, Positive, checked, takes_settings
from skillstack.envs.tasks.ant import AntTask
from skillstack.envs.tasks.maze import SolveMaze
from skillstack.envs.tasks.maze_map import DEFAULT_MAZE, read_maze
from skillstack.envs.tasks.ogbench_ant import OgbenchAntTask
from skillstack.envs.tasks.planar_walker import WalkerTask
from skillstack.envs.tasks.push import PushTask
from skillstack.envs.tasks.randomization import Randomization
from skillstack.envs.tasks.robot_observations import Legged, Upright
from skillstack.envs.tasks.task import SceneTask
from skillstack.envs.tasks.tracking import TrackClips
from skillstack.envs.tasks.walking import ReachGoal, StayUp, WalkWell
from skillstack.motion.humanoid.tracked_clips import tracked_clips
from skillstack.sim.humanoid.humanoid import DEFAULT_HUMANOID, load_humanoid
from skillstack.sim.legged.robot import DEFAULT_ROBOT, load_robot

Seconds = Annotated[Positive, Le(36_000)]
File = str | PathLike | None
_OF_TASKS = {"goal_radius", "costs", "survival_reward"}


def _legged(robot: File = None, **settings: Any) -> Legged:
    randomization, overrides, delay = _of_the_robot(**settings)
    return Legged(
        load_robot(DEFAULT_ROBOT if robot is None else robot, overrides, delay), randomization
    )


def _upright(robot: File = None, **settings: Any) -> Upright:
    randomization, overrides, delay = _of_the_robot(**settings)
    humanoid = load_humanoid(DEFAULT_HUMANOID if robot is None else robot, overrides, delay)
    return Upright(humanoid, randomization)


def _of_the_robot(
    randomize: Any = False, absolute_friction: bool = False, **overrides: Any
) -> tuple[Randomization | None, dict[str, Any], float]:
    """Also returns the longest delay. overrides: of what is inferred from the robot's file."""
    if idle := sorted(overrides.keys() & _OF_TASKS):
        raise SkillstackError(f"{idle[0]} has no effect in this environment.")
    absolute_friction = checked(bool, "absolute_friction", absolute_friction)
    randomization = None if randomize is False else Randomization(randomize, absolute_friction)
    return randomization, overrides, randomization.max_delay if randomization else 0.0


def _check_idle_beside_goal(**settings: Any) -> None:
    for name in [name for name, value in settings.items() if value not in (None, {})]:
        raise SkillstackError(
            f"{name} has no effect beside goal_radius, where the reward is the progress towards "
            "the goal."
        )


@takes_settings
def _robot(
    *,
    seconds: Seconds = 10.0,
    goal_radius: Positive | None = None,
    costs: Mapping[str, NotNegative] | None = None,
    survival_reward: Number | None = None,
    **robot: Any,
) -> SceneTask:
    if goal_radius is None:
        return WalkWell(_legged(**robot), seconds, costs or {}, survival_reward)
    _check_idle_beside_goal(costs=costs, survival_reward=survival_reward)
    return ReachGoal(_legged(**robot), seconds, goal_radius)


@takes_settings
def _humanoid(
    *,
    seconds: Seconds = 10.0,
    goal_radius: Positive | None = None,
    survival_reward: Number | None = None,
    **robot: Any,
) -> SceneTask:
    if goal_radius is None:
        return StayUp(
            _upright(**robot), seconds, 1.0 if survival_reward is None else survival_reward
        )
    _check_idle_beside_goal(survival_reward=survival_reward)
    return ReachGoal(_upright(**robot), seconds, goal_radius)


@takes_settings
def _tracking(
    *,
    motions: Any = "skillstack/walk",
    joint_map: File = None,
    seconds: Seconds = 10.0,
    survival_reward: Number = 1.0,
    **robot: Any,
) -> SceneTask:
    body = _upright(**robot)
    return TrackClips(body, tracked_clips(motions, joint_map, body.robot), seconds, survival_reward)


def _maze(make_body: Callable[..., Legged | Upright], diameters: float) -> Callable[..., SceneTask]:
    """diameters: the robot's, in a cell's side. A stored run's maze depends on it."""

    @takes_settings
    def make(
        *,
        maze: str | PathLike = DEFAULT_MAZE,
        cell: Positive | None = None,
        seconds: Seconds | None = None,
        **robot: Any,
    ) -> SceneTask:
        maze_map = read_maze(maze)
        return SolveMaze(make_body(**robot), maze_map, cell, diameters, seconds)

    return make


TASKS: dict[str, Callable[..., SceneTask]] = {
    "ant": AntTask,
    "ogbench_ant": OgbenchAntTask,
    "push": PushTask,
    "walker": WalkerTask,
    "robot": _robot,
    "maze": _maze(_legged, 2.0),
    "humanoid": _humanoid,
    "humanoid_maze": _maze(_upright, 3.0),  # a person walks round a corner, and does not spin
    "humanoid_track": _tracking,
}
