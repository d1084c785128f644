"""State coverage by METRA's own protocol, in Gymnasium's own Ant."""

from pathlib import Path

import gymnasium
import numpy as np

import skillstack
from benchmarks.trials import Figures, evaluate

EPISODES, STEPS = 48, 200


def on_gymnasiums_ant(run: Path) -> Figures:
    """Beside `skillstack eval`: with random skills, and with the integrator of METRA's Ant."""
    settings = {"terminate_when_unhealthy": False, "include_cfrc_ext_in_observation": False}
    envs = gymnasium.make_vec(
        "Ant-v5", EPISODES, exclude_current_positions_from_observation=False, **settings
    )
    angles = np.random.default_rng(1).uniform(0, 2 * np.pi, EPISODES)
    policy, skills = skillstack.load(run), np.c_[np.cos(angles), np.sin(angles)]
    states = [envs.reset(seed=1)[0]]
    for _ in range(STEPS):
        observation = {"position": states[-1][:, :2], "body": states[-1][:, 2:]}
        states.append(envs.step(policy.act(observation, skills))[0])
    cells = np.unique(np.floor(np.concatenate(states)[:, :2]), axis=0)
    return evaluate(run) | {"protocol_coverage": len(cells)}
