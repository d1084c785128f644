"""Pendulums under three gravities that the policy is not told: PPO on all, or on the worst."""

from benchmarks.measuring import compare

GRAVITIES = {"light": 4, "earth": 10, "heavy": 14}
TASK = [
    "experiment=ppo",
    "env.id=Pendulum-v1",
    "env.num_envs=24",
    *(f"env.tasks.{name}.kwargs.g={g}" for name, g in GRAVITIES.items()),
    "levels.task.learner.privileged=[task]",
    "levels.task.discount=0.97",
    "steps=200000",
    "evaluation.count=0",
    "evaluation.episodes=150",
]
METHODS = {"all": [], "worst": ["+focus@levels.task.learner.focus=worst_group"]}

if __name__ == "__main__":
    columns = [f"return_mean/{name}" for name in GRAVITIES]
    compare(__doc__, "worst_group", TASK, METHODS, ["seconds", *columns])
