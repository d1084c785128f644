"""`ppo` or `sac` beside Stable-Baselines3: default settings, equal steps, one thread each."""

import json
import subprocess
import sys

import torch

import skillstack
from benchmarks.measuring import parser, print_table, train
from benchmarks.peer import mean_return

# The defaults were chosen on CartPole, Hopper, Pendulum and InvertedPendulum.
STEPS = {
    "ppo": {
        "CartPole-v1": 102_400,
        "Acrobot-v1": 102_400,
        "HalfCheetah-v5": 102_400,
    },
    "sac": {
        "Pendulum-v1": 10_000,
        "InvertedPendulum-v5": 10_000,
        "Reacher-v5": 10_000,
        "Hopper-v5": 12_000,
    },
}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--learner", choices=STEPS, required=True)
    arguments.add_argument("--tasks", nargs="+", help="default: all of that learner's")
    options = arguments.parse_args()
    learner = options.learner
    torch.set_num_threads(1)
    for task in options.tasks or STEPS[learner]:
        steps, rows = STEPS[learner][task], {}
        for seed in options.seeds:
            run = options.runs / learner / task / str(seed)
            settings = [f"experiment={learner}", f"env.id={task}", f"steps={steps}", f"seed={seed}"]
            ours = train(run, *settings, "evaluation.count=0", *options.overrides)
            ours["return_mean"] = mean_return(task, skillstack.load(run).act)
            command = [sys.executable, "-m", "benchmarks.peer", learner, task, steps, seed]
            peer = json.loads(subprocess.check_output([str(each) for each in command]))
            rows[seed] = ours | {f"peer_{name}": value for name, value in peer.items()}
        print_table(task, rows, ["return_mean", "peer_return_mean", "seconds", "peer_seconds"])
        print(flush=True)
