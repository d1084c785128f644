"""From the arguments of a bundled environment to its task."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Annotated, Any

from annotated_types import Le

from skillstack.core.errors import SkillstackError, located
from skillstack.core.settings import (
    Count,
    Fraction,
    NotNegative,
    Number,
    Positive,
    checked,
    takes_settings,
)
from skillstack.envs.tasks.ant import AntTask
from skillstack.envs.tasks.gait_clock import usual_frequency
from skillstack.envs.tasks.manipulation import BuildTower, MoveObject
from skillstack.envs.tasks.maze import CrossScene, SolveMaze
from skillstack.envs.tasks.maze_map import DEFAULT_MAZE, read_maze
from skillstack.envs.tasks.ogbench_ant import OgbenchAntTask
from skillstack.envs.tasks.own_reward import OwnReward
from skillstack.envs.tasks.planar_walker import WalkerTask
from skillstack.envs.tasks.push import PushTask
from skillstack.envs.tasks.randomization import Randomization
from skillstack.envs.tasks.robot_observations import Legged, Upright
from skillstack.envs.tasks.rough_walking import Walk
from skillstack.envs.tasks.task import SceneTask
from skillstack.envs.tasks.tracking import TrackClips
from skillstack.envs.tasks.walking import ReachGoal, StayUp, WalkWell
from skillstack.motion.humanoid.tracked_clips import tracked_clips
from skillstack.sim.arm.arm import load_arm
from skillstack.sim.files.robot_files import locate
from skillstack.sim.humanoid.humanoid import DEFAULT_HUMANOID, load_humanoid
from skillstack.sim.legged.description import remedy
from skillstack.sim.legged.robot import DEFAULT_ROBOT, load_robot
from skillstack.sim.legged.settings import stored_settings
from skillstack.sim.legged.worlds import Terrain, in_world

Seconds = Annotated[Positive, Le(36_000)]
File = str | PathLike | None
_OF_TASKS = {"goal_radius", "costs", "survival_reward", "fallen", "reward"}
SECONDS_AN_OBJECT = 15.0
WALKING_SWING, RISING_SWING = 0.7, 1.5  # rad


def _legged(
    robot: File = None,
    scene: File = None,
    terrain: Any = None,
    alone: bool = False,
    **settings: Any,
) -> Legged:
    """alone: on a flat floor, whatever its file holds."""
    name = DEFAULT_ROBOT if robot is None else robot
    keeps_file = _stored(name).get("keeps_file", settings.get("keeps_file", True))
    randomization, overrides, delay = _of_the_robot(noisy=keeps_file, **settings)
    found = load_robot(name, overrides, delay)
    if found.flaw and len(found.settings.feet) > 2 and keeps_file and not found.is_stored:
        raise SkillstackError(f"The robot {name} cannot stand: {found.flaw}. {remedy(found)}")
    if alone and terrain is not None:
        raise SkillstackError("A maze has a flat floor. For other ground, give scene=FILE.xml.")
    terrain = checked(Terrain | None, "terrain", terrain)
    return Legged(found if alone else in_world(found, scene, terrain), randomization)


def _stored(robot: str | PathLike) -> dict[str, Any]:
    """The settings of a run's robot, and none for a file."""
    path = locate(robot)
    with located(f"The robot {robot}"):
        return stored_settings(path) if path.suffix == ".mjz" else {}


def _upright(robot: File = None, **settings: Any) -> Upright:
    randomization, overrides, delay = _of_the_robot(**settings)
    humanoid = load_humanoid(DEFAULT_HUMANOID if robot is None else robot, overrides, delay)
    return Upright(humanoid, randomization)


def _of_the_robot(
    randomize: Any = False, absolute_friction: bool = False, noisy: bool = False, **overrides: Any
) -> tuple[Randomization | None, dict[str, Any], float]:
    """Also returns the longest delay. overrides: of what is inferred from the robot's file."""
    if idle := sorted(overrides.keys() & _OF_TASKS):
        raise SkillstackError(f"{idle[0]} has no effect in this environment.")
    absolute_friction = checked(bool, "absolute_friction", absolute_friction)
    randomization = (
        None if randomize is False else Randomization(randomize, absolute_friction, noisy)
    )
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
    reward: Any = None,
    scatter: NotNegative = 0.0,
    **robot: Any,
) -> SceneTask:
    if reward is not None:
        if not callable(reward):
            raise SkillstackError(f"reward must be a function, not {reward!r}.")
        if (goal_radius, costs or None, survival_reward) != (None, None, None):
            raise SkillstackError(
                "goal_radius, costs and survival_reward have no effect beside reward."
            )
        return OwnReward(_legged(**robot), seconds, reward, scatter)
    if scatter:
        raise SkillstackError("scatter is for a task with a reward function of your own.")
    if goal_radius is None:
        return WalkWell(_legged(**robot), seconds, costs or {}, survival_reward)
    _check_idle_beside_goal(costs=costs, survival_reward=survival_reward)
    return ReachGoal(_legged(**robot), seconds, goal_radius)


@takes_settings
def _walk(
    *,
    seconds: Seconds = 10.0,
    costs: Mapping[str, NotNegative] | None = None,
    fallen: Fraction = 0.0,
    **robot: Any,
) -> SceneTask:
    """A stair needs longer strides than a floor, and getting up needs longer ones still."""
    is_stored = _stored(robot.get("robot") or DEFAULT_ROBOT)
    if not is_stored:
        robot.setdefault("swing", RISING_SWING if fallen else WALKING_SWING)
    body = _legged(**robot)
    if (own := body.robot.settings).clock is None and not own.wheels:
        own = replace(own, clock=usual_frequency(body.robot))
        body = Legged(replace(body.robot, settings=own), body.randomization)
    return Walk(body, seconds, costs or {}, fallen)


@takes_settings
def _robot_maze(*, scene: File = None, **settings: Any) -> SceneTask:
    if scene is None:
        return _maze(partial(_legged, alone=True), 2.0)(**settings)
    if settings.pop("maze", DEFAULT_MAZE) != DEFAULT_MAZE or "cell" in settings:
        raise SkillstackError("Give maze or scene, not both.")
    seconds = checked(Seconds | None, "seconds", settings.pop("seconds", None))
    return CrossScene(_legged(scene=scene, **settings), seconds)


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


@takes_settings
def _arm(
    *,
    robot: File = None,
    scene: File = None,
    seconds: Seconds = 4.0,
    raised: Fraction = 0.0,
    **overrides: Any,
) -> SceneTask:
    return MoveObject(load_arm(robot, 2 if raised else 1, scene, overrides), seconds, raised)


@takes_settings
def _tower(
    *,
    robot: File = None,
    scene: File = None,
    objects: Annotated[Count, Le(8)] = 3,
    wrong_order: Fraction = 0.0,
    seconds: Seconds | None = None,
    **overrides: Any,
) -> SceneTask:
    arm = load_arm(robot, objects, scene, overrides)
    return BuildTower(arm, seconds or SECONDS_AN_OBJECT * objects, objects, wrong_order)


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
    "walk": _walk,
    "maze": _robot_maze,
    "arm": _arm,
    "tower": _tower,
    "humanoid": _humanoid,
    "humanoid_maze": _maze(_upright, 3.0),  # a person walks round a corner, and does not spin
    "humanoid_track": _tracking,
}
