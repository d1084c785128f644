"""CartPole with its velocities hidden: PPO without a memory, with a GRU and with an LSTM."""

from benchmarks.measuring import compare

TASK = [
    "experiment=ppo",
    "env.id=CartPole-v1",
    "env.num_envs=32",
    "env.groups.velocity=[1,3]",
    "levels.task.learner.hide=[velocity]",
    "steps=150000",
    "evaluation.count=0",
]
RECURRENT = "learner@levels.task.learner=recurrent_ppo"
METHODS = {"plain": [], "gru": [RECURRENT], "lstm": [RECURRENT, "levels.task.learner.cell=lstm"]}

if __name__ == "__main__":
    compare(__doc__, "memory", TASK, METHODS, ["seconds", "return_mean"])
