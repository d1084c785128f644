"""PPO's speed beside rsl_rl's, on an environment that costs next to nothing. It needs rsl-rl-lib.

The sizes are those of mjlab's Go1 task, but for the layers, of which ours have one width.
"""

import sys
from contextlib import redirect_stdout
from functools import partial

import gymnasium
import numpy as np
import torch
from tensordict import TensorDict

import skillstack as ss
from benchmarks.timing import milliseconds
from benchmarks.trials import Figures, Trial

GROUPS, ACTIONS, STEPS, EPOCHS, MINIBATCHES, DEPTH = {"policy": 48, "critic": 24}, 12, 24, 5, 4, 3


class Noise:
    """Observations and rewards that were drawn once. An episode ends in one step of 50."""

    single_action_space = gymnasium.spaces.Box(-np.inf, np.inf, (ACTIONS,))
    single_observation_space = gymnasium.spaces.Dict(
        {name: gymnasium.spaces.Box(-np.inf, np.inf, (size,)) for name, size in GROUPS.items()}
    )

    def __init__(self, num_envs: int, device: str):
        self.num_envs, self.device, self.num_actions, self.cfg = num_envs, device, ACTIONS, {}
        self.seen = {
            name: torch.randn(num_envs, size, device=device) for name, size in GROUPS.items()
        }
        self.ended = torch.arange(num_envs, device=device) % 50 == 0

    def reset(self, seed: int):
        return self.seen, {}

    def step(self, actions: torch.Tensor):
        self.ended = self.ended.roll(1)
        return self.seen, actions[:, 0], torch.zeros_like(self.ended), self.ended, {}


class TheirNoise(Noise):
    def get_observations(self) -> TensorDict:
        return TensorDict(self.seen, [self.num_envs])

    def step(self, actions: torch.Tensor):
        _, reward, _, truncated, _ = super().step(actions)
        return self.get_observations(), reward, truncated.long(), {"time_outs": truncated}


def steps_a_second(num_envs: int, width: int, trial: Trial) -> Figures:
    from rsl_rl.runners import OnPolicyRunner

    rollout, environment = num_envs * STEPS, ss.Environment(Noise(num_envs, trial.device))
    sizes = {"width": width, "depth": DEPTH, "epochs": EPOCHS, "minibatches": MINIBATCHES}
    ppo = partial(ss.PPO, rollout_size=rollout, target_kl=0.01, value_clip=0.2, **sizes)
    level = partial(ss.Level, learner=ppo, objectives={"task": ss.Task}, replay_capacity=rollout)
    ours = ss.Trainer(
        ss.Hierarchy(environment.spaces, {"task": level}).to(trial.device), environment
    )

    model = {"class_name": "MLPModel", "hidden_dims": [width] * DEPTH, "obs_normalization": True}
    config = {
        "num_steps_per_env": STEPS,
        "obs_groups": {"actor": ["policy"], "critic": list(GROUPS)},
        "actor": model | {"distribution_cfg": {"class_name": "GaussianDistribution"}},
        "critic": dict(model),
        "algorithm": {
            "class_name": "PPO",
            "num_learning_epochs": EPOCHS,
            "num_mini_batches": MINIBATCHES,
        },
    }
    with redirect_stdout(sys.stderr):
        theirs = OnPolicyRunner(TheirNoise(num_envs, trial.device), config, device=trial.device)
        times = milliseconds(partial(ours.run, rollout), partial(theirs.learn, 1), seconds=30)
    return {"ours": 1000 * rollout / times[0], "theirs": 1000 * rollout / times[1]}
