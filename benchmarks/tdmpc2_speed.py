"""Milliseconds for TD-MPC2's update and planning step, here and in TorchRL."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from tensordict import TensorDict

import skillstack as ss
from benchmarks.measuring import print_table
from benchmarks.torchrl_peer import Peer
from skillstack.core.acceleration import Acceleration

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


def milliseconds(*functions: Callable[[], object], seconds: float = 5.0) -> list[float]:
    """Medians. The functions take turns, so that they meet the same disturbances."""
    times: list[list[float]] = [[] for _ in functions]
    while len(times[0]) < 2 or sum(sum(each[1:]) for each in times) < seconds:
        for function, each in zip(functions, times, strict=True):
            start = time.perf_counter()
            function()
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            each.append(time.perf_counter() - start)
    return [1000 * statistics.median(each[1:]) for each in times]  # the first call warms up


def build(size: str, device: torch.device, acceleration: Acceleration) -> ss.Level:
    environment = ss.make_environment("skillstack/Ant-v0", 16)
    learner = partial(ss.TDMPC2, observations=["body"], warmup_steps=10**6, **SIZES[size])
    level = partial(ss.Level, learner=learner, objectives={"task": ss.Task})
    stack = ss.Hierarchy(environment.spaces, {"task": level}).to(device)
    ss.Trainer(stack, environment).run(2000)
    stack.accelerate(acceleration)
    return stack.top


def planning(learner: ss.TDMPC2, seen: TensorDict) -> Callable[[], object]:
    memory = learner.initial_memory().to(seen["command"].device).repeat(len(seen), 1, 1)
    act = torch.no_grad()(learner.act)
    return partial(act, seen["observation"], seen["command"], memory, False)


def measure(size: str, device: torch.device, acceleration: Acceleration, instances: list[int]):
    level = build(size, device, Acceleration())
    plain, replay = level.learner, level.replay
    peer, batch = Peer(plain, device), replay.sample(plain.batch_size, plain.window)
    ours = {"ms": plain}
    if acceleration != Acceleration():
        ours = {"ms": build(size, device, acceleration).learner, "plain_ms": plain}
    updates = [partial(each.update, batch) for each in ours.values()]
    rows = {"update": milliseconds(*updates, peer.update(batch))}
    for count in instances:
        seen = replay.sample(count)[0]
        plans = [planning(each, seen) for each in ours.values()]
        rows[f"plan for {count}"] = milliseconds(*plans, peer.plan(seen["observation", "body"]))
    columns = [*ours, "torchrl_ms", "ratio"]
    table = {k: dict(zip(columns, [*x, x[-1] / x[0]], strict=True)) for k, x in rows.items()}
    print_table(size, table, columns)
    print(flush=True)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--device", type=torch.device, default="cpu")
    arguments.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments.add_argument("--instances", type=int, nargs="+", default=[1, 16, 256])
    arguments.add_argument("--options", nargs="*", choices=vars(Acceleration()), default=[])
    options = arguments.parse_args()
    torch.set_num_threads(1)
    for size in options.sizes:
        acceleration = Acceleration(**dict.fromkeys(options.options, True))
        measure(size, options.device, acceleration, options.instances)
