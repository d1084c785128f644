"""The entry points of the bundled robots' environments, which `registry.py` names."""

from typing import Any

from gymnasium.vector import VectorEnv

from skillstack.core.devices import resolve_device
from skillstack.core.errors import SkillstackError, check_choices
from skillstack.envs.batched_robot_env import BatchedRobotEnv, TensorRobotEnv
from skillstack.envs.robot_env import RobotEnv
from skillstack.envs.tasks.ant import AntTask
from skillstack.envs.tasks.humanoid import HumanoidMazeTask, HumanoidTask
from skillstack.envs.tasks.legged import LeggedTask
from skillstack.envs.tasks.maze import MazeTask
from skillstack.envs.tasks.ogbench_ant import OgbenchAntTask
from skillstack.envs.tasks.push import PushTask
from skillstack.envs.tasks.task import RobotTask
from skillstack.envs.tasks.tracking import TrackingTask
from skillstack.envs.tasks.walker import WalkerTask
from skillstack.sim.robot import WALKER_RATE


class _Bundled(RobotEnv):
    """backend, device: of the vector form. A single robot is always MuJoCo's own, on the CPU."""

    make_task: type[RobotTask]

    def __init__(
        self,
        render_mode: str | None = None,
        backend: str = "cpu",
        device: str = "auto",
        **settings: Any,
    ):
        _check_backend(backend, device)
        super().__init__(self.make_task(**settings), render_mode)

    @classmethod
    def vector_form(
        cls,
        num_envs: int,
        max_episode_steps: int | None = None,
        backend: str = "cpu",
        device: str = "auto",
        **settings: Any,
    ) -> VectorEnv:
        _check_backend(backend, device)
        task = cls.make_task(**settings)
        steps = min(each for each in (max_episode_steps, task.time_limit) if each)
        if backend == "cpu":
            return BatchedRobotEnv(task, num_envs, steps)
        if settings.get("randomize", False) is not False:
            raise SkillstackError("randomize needs backend=cpu.")
        from skillstack.sim.warp import WarpSimulator  # an extra

        simulator = WarpSimulator(task.robot, num_envs, resolve_device(device))
        return TensorRobotEnv(task, simulator, steps)


def _check_backend(backend: str, device: str) -> None:
    check_choices(["cpu", "warp"], backend=backend)
    if backend == "cpu" and device not in ("auto", "cpu"):
        raise SkillstackError(f"An environment on device={device} needs backend=warp.")


class Ant(_Bundled):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012
    make_task = AntTask


class OgbenchAnt(_Bundled):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    make_task = OgbenchAntTask


class Push(_Bundled):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    make_task = PushTask


class Walker(_Bundled):
    metadata = {"render_modes": ["rgb_array"], "render_fps": WALKER_RATE}  # noqa: RUF012
    make_task = WalkerTask


class Robot(_Bundled):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    make_task = LeggedTask


class Maze(_Bundled):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    make_task = MazeTask


class Humanoid(_Bundled):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    make_task = HumanoidTask


class HumanoidMaze(Humanoid):
    make_task = HumanoidMazeTask


class HumanoidTrack(Humanoid):
    make_task = TrackingTask


batched_ant, batched_walker, batched_robot = Ant.vector_form, Walker.vector_form, Robot.vector_form
batched_ogbenchant, batched_maze = OgbenchAnt.vector_form, Maze.vector_form
batched_humanoid, batched_humanoidmaze = Humanoid.vector_form, HumanoidMaze.vector_form
batched_humanoidtrack, batched_push = HumanoidTrack.vector_form, Push.vector_form
