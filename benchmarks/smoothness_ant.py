"""CAPS where the task itself needs quick changes: PPO makes the Ant run."""

from benchmarks.measuring import compare
from benchmarks.smoothness import COLUMNS, METHODS, smoothness

TASK = [
    "experiment=ppo",
    "env.id=skillstack/Ant-v0",
    "env.num_envs=64",
    "levels.task.learner.hide=[position]",
    "levels.task.discount=0.97",
    "steps=400000",
    "evaluation.count=0",
]

if __name__ == "__main__":
    compare(__doc__, "smoothness_ant", TASK, METHODS, COLUMNS, smoothness)
