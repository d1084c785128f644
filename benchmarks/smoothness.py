"""How much actions change from step to step, without and with CAPS: SAC balances a pole."""

from pathlib import Path

import gymnasium
import numpy as np
from omegaconf import OmegaConf

import skillstack
from benchmarks.measuring import Row, compare

TASK = ["experiment=sac", "env.id=InvertedPendulum-v5", "steps=15000", "evaluation.count=0"]
ADD = "+regularizer@levels.task.learner.regularizers.{0}={0}"
METHODS = {"plain": [], "caps": [ADD.format("temporal"), ADD.format("spatial")]}
COLUMNS = ["seconds", "return_mean", "action_change"]
EPISODES = 20


def smoothness(run: Path) -> Row:
    """`action_change` is the mean absolute one, in hundredths of the action's range."""
    policy, changes, total = skillstack.load(run), [], 0.0
    env = gymnasium.make(OmegaConf.load(run / "config.yaml").env.id)
    for seed in range(EPISODES):
        (observation, _), ended, actions = env.reset(seed=seed), False, []
        policy.reset()
        while not ended:
            actions.append(policy.act(observation))
            observation, reward, terminated, truncated, _ = env.step(actions[-1])
            total, ended = total + float(reward), terminated or truncated
        changes.append(np.abs(np.diff(actions, axis=0)))
    share = np.concatenate(changes) / (env.action_space.high - env.action_space.low)
    return {"return_mean": total / EPISODES, "action_change": 100 * float(share.mean())}


if __name__ == "__main__":
    compare(__doc__, "smoothness", TASK, METHODS, COLUMNS, smoothness)
