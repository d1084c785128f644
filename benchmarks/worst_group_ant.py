"""Ants whose motors have a strength that the policy is not told: PPO on all, or on the worst."""

from benchmarks.measuring import compare
from benchmarks.worst_group import METHODS

GEARS = {"weak": 10, "normal": 30, "strong": 60}
TASK = [
    "experiment=ppo",
    "env.id=skillstack/Ant-v0",
    "env.num_envs=24",
    *(f"env.tasks.{name}.kwargs.gear={gear}" for name, gear in GEARS.items()),
    "levels.task.learner.hide=[position]",
    "levels.task.learner.privileged=[task]",
    "levels.task.discount=0.95",
    "steps=150000",
    "evaluation.count=0",
    "evaluation.episodes=60",
]

if __name__ == "__main__":
    compare(__doc__, "worst_group_ant", TASK, METHODS, [f"return_mean/{name}" for name in GEARS])
