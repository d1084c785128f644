"""Gymnasium's Walker2d with hips that swing forward, and position servos at 30 Hz."""

from typing import Any

import numpy as np

from skillstack.core.errors import check_switches
from skillstack.envs.simulation import BatchedSimulation, Rules, Simulation, State, gymnasium_model

RATE = 30
# For each leg's hip, knee and ankle. A servo's target is REST + REACH * action, in radians.
REST, REACH = np.tile([0.1, -0.5, 0.0], 2), np.tile([1.0, 1.4, 0.8], 2)
STIFFNESS = np.tile([200.0, 200.0, 100.0], 2)
MAX_TORQUE = 100
PACER_SPEEDS = 0.7, 1.4


class WalkerRules(Rules):
    """The reward is the metres gained along x, and a fall ends the episode.

    With `pacer`, it is exp(-gap²) instead, where `goal` is the gap in metres to a pacer whose
    speed is drawn for each episode and is not observed.
    """

    substeps = 8

    def __init__(self, pacer: bool = False):
        check_switches(pacer=pacer)
        self.pacer = pacer
        self.model = model = gymnasium_model("walker2d_v5")
        model.opt.timestep = 1 / (RATE * self.substeps)
        for hip in ("thigh_joint", "thigh_left_joint"):
            model.joint(hip).range = np.radians([-45, 110])
        model.actuator_gear[:, 0], model.actuator_gainprm[:, 0] = 1, STIFFNESS * REACH
        model.actuator_biastype = 1  # affine: a constant, and factors on angle and velocity
        model.actuator_biasprm[:, :3] = np.stack([STIFFNESS * REST, -STIFFNESS, -STIFFNESS / 15], 1)
        model.actuator_forcelimited, model.actuator_forcerange = True, [-MAX_TORQUE, MAX_TORQUE]

    def draw_start(self, random: np.random.Generator) -> State:
        """Standing still."""
        qpos = self.model.qpos0 + random.uniform(-0.02, 0.02, self.model.nq)
        qvel = random.uniform(-0.02, 0.02, self.model.nv)
        return State(qpos, qvel, random.uniform(*PACER_SPEEDS, 1))

    def observe(self, state: State) -> dict[str, np.ndarray]:
        """`body` is the height, the pitch and 6 joint angles, and then their velocities."""
        groups = {
            "body": np.concatenate([state.qpos[..., 1:], state.qvel[..., 1:]], axis=-1),
            "position": state.qpos[..., :1],
            "velocity": state.qvel[..., :1],
        }
        if self.pacer:
            groups["goal"] = _gap(state)[..., None]
        return {name: value.astype(np.float32) for name, value in groups.items()}

    def judge(self, qpos_before: np.ndarray, state: State) -> tuple[Any, Any, Any]:
        x, height, pitch = state.qpos.T[:3]
        reward = np.exp(-np.square(_gap(state))) if self.pacer else x - qpos_before[..., 0]
        return reward, (height < 0.8) | (np.abs(pitch) > 1), None

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation = [state.qpos[0], 0, 0.75], 90, -10
        camera.distance = 2.6

    def marker(self, state: State) -> tuple[list[float], float, float] | None:
        return ([state.qpos[0] + _gap(state), 0.5, 0.7], 0.02, 0.7) if self.pacer else None


def _gap(state: State) -> Any:
    return state.goal[..., 0] * state.seconds - state.qpos[..., 0]


class Walker(Simulation):
    metadata = {"render_modes": ["rgb_array"], "render_fps": RATE}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any):
        super().__init__(WalkerRules(**settings), render_mode)


class BatchedWalker(BatchedSimulation):
    def __init__(self, num_envs: int, max_episode_steps: int, **settings: Any):
        super().__init__(WalkerRules(**settings), num_envs, max_episode_steps)
