"""Braking on three good floors and on ice, not told which: PPO on all, or on the worst."""

from benchmarks.measuring import compare

GRIPS = {"dry": 1.0, "damp": 0.8, "wet": 0.6, "ice": 0.1}
TASK = [
    "experiment=ppo",
    "env.id=benchmarks.braking:Braking-v0",
    "env.num_envs=32",
    *(f"env.tasks.{name}.kwargs.grip={grip}" for name, grip in GRIPS.items()),
    "levels.task.learner.privileged=[task]",
    "steps=100000",
    "evaluation.count=0",
    "evaluation.episodes=200",
]
METHODS = {"all": [], "worst": ["+focus@levels.task.learner.focus=worst_group"]}

if __name__ == "__main__":
    compare(__doc__, "worst_group", TASK, METHODS, [f"return_mean/{name}" for name in GRIPS])
