"""The Walker at a commanded speed, with no style: plain, with CAPS, and with the symmetry loss."""

from pathlib import Path

import gymnasium
import numpy as np

import skillstack
from benchmarks.measuring import Row, compare

TASK = ["experiment=walker_style", "~levels.style.objectives.amp", "steps=400000"]
ADD = "+regularizer@levels.style.learner.regularizers.{0}={0}"
METHODS = {
    "plain": [],
    "caps": [ADD.format("temporal"), ADD.format("spatial")],
    "symmetry": [ADD.format("walker_symmetry")],
}
TOLERANCE = 0.5  # the tracking objective's


def gait(run: Path) -> Row:
    """Means over ten speeds. `tracking_return` is the sum of the reward that was trained on, out of
    300. `unevenness` compares the legs' joints: RMS degrees between their sorted angles."""
    policy, env, rows = skillstack.load(run), gymnasium.make("skillstack/Walker-v0"), []
    for seed, speed in enumerate(np.linspace(0.6, 1.6, 10)):
        (observation, _), ended, actions, seen = env.reset(seed=seed), False, [], []
        policy.reset()
        while not ended:
            actions.append(policy.act(observation, [speed]))
            observation, _, terminated, truncated, _ = env.step(actions[-1])
            seen.append([*observation["velocity"], *observation["body"][2:8]])
            ended = terminated or truncated
        velocity, right, left = np.split(np.sort(seen, axis=0), [1, 4], axis=1)
        rows.append(
            {
                "tracking_return": np.exp(-np.square((velocity - speed) / TOLERANCE)).sum(),
                "action_change_percent": 50 * np.abs(np.diff(actions, axis=0)).mean(),
                "unevenness": np.degrees(np.sqrt(np.square(right - left).mean())),
            }
        )
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


if __name__ == "__main__":
    columns = ["seconds", "tracking_return", "action_change_percent", "unevenness"]
    compare(__doc__, "regularizers", [*TASK, "evaluation.count=0"], METHODS, columns, gait)
