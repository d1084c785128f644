"""Stable-Baselines3 with its default settings: `benchmarks.sb3_peer ALGORITHM ID STEPS SEED`.

It prints one JSON object. The seconds include its imports, as ours do, and not its evaluation.
"""

import json
import sys
import time
from collections.abc import Callable

import gymnasium
import numpy as np

EPISODES = 20


def mean_return(env_id: str, act: Callable[[np.ndarray], np.ndarray]) -> float:
    """Over one episode on each of EPISODES instances, from the same starts for every policy."""
    envs = gymnasium.make_vec(env_id, EPISODES, "sync")
    observation, _ = envs.reset(seed=1000)
    returns, running = np.zeros(EPISODES), np.ones(EPISODES, dtype=bool)
    while running.any():
        observation, reward, terminated, truncated, _ = envs.step(act(observation))
        returns += reward * running
        running &= ~(terminated | truncated)
    return float(returns.mean())


if __name__ == "__main__":
    start = time.monotonic()
    import stable_baselines3
    import torch

    algorithm, env_id, steps, seed = sys.argv[1:]
    torch.set_num_threads(1)
    model = getattr(stable_baselines3, algorithm.upper())("MlpPolicy", env_id, seed=int(seed))
    model.learn(int(steps))
    seconds = time.monotonic() - start
    figure = mean_return(env_id, lambda seen: model.predict(seen, deterministic=True)[0])
    print(json.dumps({"seconds": seconds, "return_mean": figure}))
