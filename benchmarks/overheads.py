"""Start-up, where ant_skills' time goes, and what depth and a full buffer cost."""

import subprocess
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import torch
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import skillstack as ss
from benchmarks.measuring import COMMAND, print_table
from benchmarks.tdmpc2_speed import milliseconds
from skillstack.hierarchy.control import Control
from skillstack.runs.construction import build_environment, build_stack


def start_up() -> None:
    with tempfile.TemporaryDirectory() as folder:
        first = ["train", f"run_dir={Path(folder, 'run')}", "steps=1", "evaluation.count=0"]
        rows = {}
        for name, arguments in {"--help": ["--help"], "train, one step and exit": first}.items():
            start = time.monotonic()
            subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
            rows[name] = {"seconds": time.monotonic() - start}
    print_table("start-up", rows, ["seconds"])


def shares(steps: int = 25_600) -> None:
    with initialize_config_module("skillstack.configs", version_base="1.3"):
        config = OmegaConf.to_container(compose("config", ["run_dir=none"]), resolve=True)
    environment = build_environment(config, config["env"]["num_envs"])
    stack = build_stack(config, environment.spaces, {})
    trainer, level = ss.Trainer(stack, environment), stack.top
    trainer.run(10_000)  # past the warm-up
    seconds, running = Counter(), []

    def time_apart(name: str, owner: object, method: str) -> None:
        """Time in the method counts for `name`, and not for whatever called it."""
        function = getattr(owner, method)

        def timed(*arguments):
            running.append(name)
            start = time.perf_counter()
            result = function(*arguments)
            seconds[running.pop()] += (spent := time.perf_counter() - start)
            seconds[running[-1] if running else "all"] -= spent
            return result

        setattr(owner, method, timed)

    time_apart("control loop and storing", trainer, "run")
    time_apart("simulator", environment.vector, "step")
    time_apart("acting", level.learner, "act")
    time_apart("sampling", level.replay, "sample")
    time_apart("sampling", level.replay, "sample_recent")
    time_apart("rewards", level.objectives["dads"], "reward")
    time_apart("skill model's updates", level.objectives["dads"], "fit")
    time_apart("learner's updates", level.learner, "update")
    trainer.run(steps)
    total = -seconds.pop("all")
    rows = {name: {"percent": 100 * each / total} for name, each in seconds.most_common()}
    print_table("ant_skills", rows, ["percent"])
    rates = {"training": steps / total, "simulator alone": steps / seconds["simulator"]}
    print_table("ant_skills", {k: {"steps/s": round(x)} for k, x in rates.items()}, ["steps/s"])


def depths() -> None:
    """Every level decides and stores at every step, which is the most that depth can cost."""
    environment, loops = ss.make_environment("skillstack/PointMass-v0", 16), {}
    level = partial(ss.Level, learner=ss.PPO, objectives={"task": ss.Task}, command=ss.Box(2))
    observation, step = environment.reset(0), environment.step(torch.zeros(16, 2))
    for depth in (1, 2, 4, 8):
        levels = {f"level{n}": partial(level, control_interval=1) for n in range(depth)}
        control = Control(ss.Hierarchy(environment.spaces, levels).levels.values(), 16, True)
        loops[depth] = lambda each=control: (each.decide(observation), each.advance(step))
    times = zip(loops, milliseconds(*loops.values()), strict=True)
    print_table(
        "depth", {n: {"ms": x, "ms_a_level": x / n} for n, x in times}, ["ms", "ms_a_level"]
    )


def sampling() -> None:
    environment, samplers = ss.make_environment("skillstack/Ant-v0", 100), {}
    learner = partial(ss.TDMPC2, warmup_steps=10**6)
    for size in (30_000, 300_000, 3_000_000):
        level = partial(
            ss.Level, learner=learner, objectives={"task": ss.Task}, replay_capacity=size
        )
        stack = ss.Hierarchy(environment.spaces, {"only": level})
        ss.Trainer(stack, environment).run(1000)
        replay = stack.top.replay
        rows = replay.sample_recent(1000, 1000)
        while len(replay) < size:
            replay.add(rows, replay.written - 1000 + torch.arange(1000))
        samplers[size] = partial(replay.sample, 384)
    times = zip(samplers, milliseconds(*samplers.values()), strict=True)
    print_table("rows in replay", {size: {"ms_a_batch": x} for size, x in times}, ["ms_a_batch"])


if __name__ == "__main__":
    torch.set_num_threads(1)
    for table in (start_up, shares, depths, sampling):
        table()
        print(flush=True)
