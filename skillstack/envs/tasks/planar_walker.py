"""The planar Walker, going forward or keeping up with a pacer."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.core.settings import takes_settings
from skillstack.envs.tasks.task import Draws, Marker, Outcome, SceneTask, Start
from skillstack.sim.bodies import walker
from skillstack.sim.scene import State

PACER_SPEEDS = 0.7, 1.4


class WalkerTask(SceneTask):
    """The reward is the metres gained along x, and a fall ends the episode.

    With `pacer`, it is exp(-gap²) instead, where the group `goal` is the gap in metres to a pacer
    whose speed is drawn for each episode and is not observed.
    """

    @takes_settings
    def __init__(self, *, pacer: bool = False):
        self.pacer, self.scene = pacer, walker()

    def draw_start(self, random: np.random.Generator) -> Start:
        """Standing still."""
        model = self.scene.model
        qpos = model.qpos0 + random.uniform(-0.02, 0.02, model.nq)
        qvel = random.uniform(-0.02, 0.02, model.nv)
        return Start(qpos, qvel, {"pacer_speed": random.uniform(*PACER_SPEEDS, 1)})

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        """`body` is the height, the pitch and 6 joint angles, and then their velocities."""
        groups = {
            "body": torch.cat([state.qpos[..., 1:], state.qvel[..., 1:]], dim=-1),
            "position": state.qpos[..., :1],
            "velocity": state.qvel[..., :1],
        }
        return groups | {"goal": _gap(state, draws)[..., None]} if self.pacer else groups

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        x, height, pitch = state.qpos[..., :3].unbind(-1)
        if self.pacer:
            terms = {"closeness": (-_gap(state, draws).square()).exp()}
        else:
            terms = {"progress": x - before.qpos[..., 0]}
        return Outcome(terms, (height < 0.8) | (pitch.abs() > 1))

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation = [float(state.qpos[0]), 0, 0.75], 90, -10
        camera.distance = 2.6

    def marker(self, state: State, draws: Draws) -> Marker | None:
        x = float(draws["pacer_speed"][0] * state.seconds)
        return Marker([x, 0.5, 0.7], 0.02, 0.7) if self.pacer else None


def _gap(state: State, draws: Draws) -> Tensor:
    return draws["pacer_speed"][..., 0] * state.seconds - state.qpos[..., 0]
