"""What `gymnasium.make` and `gymnasium.make_vec` call, with the name of a task."""

from typing import Any, Literal

from gymnasium.vector import VectorEnv

from skillstack.core.devices import resolve_device
from skillstack.core.errors import SkillstackError
from skillstack.core.settings import checked
from skillstack.envs.builtin.single import SingleEnv
from skillstack.envs.builtin.vector import NumPyVectorEnv, TensorVectorEnv
from skillstack.envs.tasks.catalog import TASKS
from skillstack.envs.tasks.task import SceneTask


def single(render_mode: str | None = None, **settings: Any) -> SingleEnv:
    """Always on MuJoCo itself: `backend` and `device` are those of the vector form."""
    return SingleEnv(_task(**settings), render_mode)


single.metadata = SingleEnv.metadata  # type: ignore[attr-defined]  # Gymnasium reads its modes


def vector(num_envs: int, max_episode_steps: int | None = None, **settings: Any) -> VectorEnv:
    task = _task(**settings)
    steps = min(each for each in (max_episode_steps, task.time_limit) if each)
    if settings.get("backend", "cpu") == "cpu":
        return NumPyVectorEnv(task, num_envs, steps)
    from skillstack.sim.backends.warp import WarpSimulator  # an extra

    device, varied = resolve_device(settings.get("device", "auto")), task.randomization is not None
    return TensorVectorEnv(task, WarpSimulator(task.scene, num_envs, device, varied), steps)


def _task(task: str, backend: str = "cpu", device: str = "auto", **settings: Any) -> SceneTask:
    if checked(Literal["cpu", "warp"], "backend", backend) == "cpu" and device not in (
        "auto",
        "cpu",
    ):
        raise SkillstackError(f"An environment on device={device} needs backend=warp.")
    return TASKS[task](**settings)
