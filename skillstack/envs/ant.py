"""Gymnasium's Ant with motors of gear 30 in place of 150, which are too weak to flip it."""

from typing import Any

import numpy as np

from skillstack.envs.goal_task import GOAL_TOLERANCE, GoalTask
from skillstack.envs.simulation import BatchedSimulation, Rules, Simulation, State, gymnasium_model


class AntRules(Rules):
    substeps = 5  # of 10 ms

    def __init__(
        self, goal_radius: float | None = None, gear: float = 30, terminate_on_flip: bool = False
    ):
        self.course, self.terminate_on_flip = GoalTask(goal_radius), terminate_on_flip
        self.model = gymnasium_model("ant")
        self.model.actuator_gear[:, 0] = gear

    def draw_start(self, random: np.random.Generator) -> State:
        """The noise is that of Gymnasium's Ant."""
        qpos = self.model.qpos0 + random.uniform(-0.1, 0.1, self.model.nq)
        qpos[3:7] /= np.linalg.norm(qpos[3:7])
        qvel = 0.1 * random.standard_normal(self.model.nv)
        return State(qpos, qvel, self.course.draw_goal(qpos[:2], random))

    def observe(self, state: State) -> dict[str, np.ndarray]:
        """`body` is the height, the orientation, 8 joint angles and 14 velocities."""
        body = np.concatenate([state.qpos[..., 2:], state.qvel], axis=-1)
        return self.course.observe(body, state.qpos[..., :2], state.goal)

    def judge(self, qpos_before: np.ndarray, state: State) -> tuple[Any, Any, Any]:
        reward, success = self.course.score(qpos_before[..., :2], state.qpos[..., :2], state.goal)
        # The torso leans more than 60 degrees, by its quaternion.
        flipped = 1 - 2 * np.square(state.qpos[..., 4:6]).sum(-1) < 0.5
        terminated = success | (self.terminate_on_flip & flipped)
        return reward, terminated, None if self.course.goal_radius is None else success

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation = [*state.qpos[:2], 0.4], 90, -45
        camera.distance = 4.5 if self.course.goal_radius is None else 8

    def marker(self, state: State) -> tuple[list[float], float, float] | None:
        if self.course.goal_radius is None:
            return None
        return [*state.goal, 0.02], GOAL_TOLERANCE, 0.02


class Ant(Simulation):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any):
        super().__init__(AntRules(**settings), render_mode)


class BatchedAnt(BatchedSimulation):
    def __init__(self, num_envs: int, max_episode_steps: int, **settings: Any):
        super().__init__(AntRules(**settings), num_envs, max_episode_steps)
