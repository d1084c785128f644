"""The Ant on an open floor."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.core.settings import Number, Positive, takes_settings
from skillstack.envs.tasks.floor import Floor
from skillstack.envs.tasks.task import Draws, Marker, Outcome, SceneTask, Start
from skillstack.sim.bodies import ant
from skillstack.sim.scene import State


class AntTask(SceneTask):
    """A success ends the episode, and with `terminate_on_flip` so does leaning over 60 degrees."""

    @takes_settings
    def __init__(
        self,
        *,
        goal_radius: Positive | None = None,
        gear: Number = 30,
        terminate_on_flip: bool = False,
    ):
        self.floor, self.terminate_on_flip = Floor(goal_radius), terminate_on_flip
        self.scene = ant(gear)

    def draw_start(self, random: np.random.Generator) -> Start:
        """The noise is that of Gymnasium's Ant."""
        model = self.scene.model
        qpos = model.qpos0 + random.uniform(-0.1, 0.1, model.nq)
        qpos[3:7] /= np.linalg.norm(qpos[3:7])
        qvel = 0.1 * random.standard_normal(model.nv)
        return Start(qpos, qvel, {"goal": self.floor.draw_goal(qpos[:2], random)})

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        """`body` is the height, the orientation, 8 joint angles and 14 velocities."""
        body = torch.cat([state.qpos[..., 2:], state.qvel], dim=-1)
        return self.floor.observe(body, state.qpos[..., :2], draws["goal"])

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        reward, success = self.floor.progress(
            before.qpos[..., :2], state.qpos[..., :2], draws["goal"]
        )
        terminated = torch.zeros_like(reward, dtype=torch.bool) if success is None else success
        if self.terminate_on_flip:
            cosine_of_lean = 1 - 2 * state.qpos[..., 4:6].square().sum(-1)
            terminated = terminated | (cosine_of_lean < 0.5)
        return Outcome({"progress": reward}, terminated, success)

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation = [*state.qpos[:2].tolist(), 0.4], 90, -45
        camera.distance = 4.5 if self.floor.goal_radius is None else 8

    def pose_of(self, groups: Mapping[str, np.ndarray], qpos: np.ndarray) -> np.ndarray:
        return np.r_[groups["position"], groups["body"][: len(qpos) - 2]]

    def marker(self, state: State, draws: Draws) -> Marker | None:
        if self.floor.goal_radius is None:
            return None
        return Marker([*draws["goal"].tolist(), 0.02], self.tolerance, 0.02)
