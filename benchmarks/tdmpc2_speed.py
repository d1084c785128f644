"""Milliseconds for TD-MPC2's update and planning step, here and in TorchRL."""

from collections.abc import Callable
from functools import partial

import torch
from tensordict import TensorDict

import skillstack as ss
from benchmarks.timing import milliseconds
from benchmarks.trials import Figures, Trial

SIZES = {
    "default": {},
    # The paper's smallest model, and its search.
    "1M": {
        "width": 384,
        "latent_size": 128,
        "batch_size": 256,
        "prior_trajectories": 24,
        "search": ss.MPPI(samples=488, elites=64, iterations=6),
    },
}


def build(size: str, device: torch.device) -> ss.Level:
    environment = ss.make_environment("skillstack/Ant-v0", 16)
    learner = partial(ss.TDMPC2, observations=["body"], warmup_steps=10**6, **SIZES[size])
    level = partial(ss.Level, learner=learner, objectives={"task": ss.Task})
    stack = ss.Hierarchy(environment.spaces, {"task": level}).to(device)
    ss.Trainer(stack, environment, compile=True, cuda_graphs=device.type == "cuda").run(2000)
    return stack.top


def planning(learner: ss.TDMPC2, seen: TensorDict) -> Callable[[], object]:
    memory = learner.initial_memory().to(seen["command"].device).repeat(len(seen), 1, 1)
    act = torch.no_grad()(learner.act)
    return partial(act, seen["observation"], seen["command"], memory, False)


def work_name(num_envs: int | None) -> str:
    return "an update" if num_envs is None else f"planning for {num_envs}"


def work(level: ss.Level, num_envs: int | None) -> Callable[[], object]:
    """An update, or else planning for so many environments."""
    learner = level.learner
    if num_envs is None:
        return partial(
            learner.update, level.replay.sample(learner.updates.batch_size, learner.updates.window)
        )
    return planning(learner, level.replay.sample(num_envs)[0])


def beside_torchrl(size: str, num_envs: int | None, trial: Trial) -> Figures:
    # Only now: TorchRL's configs make `logger` a config group of Hydra's for the whole process.
    from benchmarks.torchrl_peer import Peer

    level = build(size, device := torch.device(trial.device))
    peer, learner = Peer(level.learner, device), level.learner
    if num_envs is None:
        theirs = peer.update(
            level.replay.sample(learner.updates.batch_size, learner.updates.window)
        )
    else:
        theirs = peer.plan(level.replay.sample(num_envs)[0]["observation", "body"])
    return dict(zip(["ours", "theirs"], milliseconds(work(level, num_envs), theirs), strict=True))
