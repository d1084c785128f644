"""Start-up, and what depth and a full buffer cost."""

import subprocess
import time
from functools import partial
from itertools import product

import torch
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import skillstack as ss
from benchmarks.timing import milliseconds
from benchmarks.trials import COMMAND, Figures, Trial
from skillstack.hierarchy.control import Control
from skillstack.runs.building.construction import build_environment, build_stack
from skillstack.runs.config.schema import normalized
from skillstack.runs.config.trust import Trust


def printing_help(trial: Trial) -> Figures:
    start = time.monotonic()
    subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)
    return {"seconds": time.monotonic() - start}


def build_experiment(*settings: str) -> tuple[ss.Hierarchy, ss.Environment]:
    with initialize_config_module("skillstack.configs", version_base="1.3"):
        composed = compose("config", ["run_dir=none", *settings])
    config = normalized(OmegaConf.to_container(composed, resolve=True))
    environment = build_environment(config, config["env"]["num_envs"])
    return build_stack(config, environment.spaces, {}, Trust.of_command(config)), environment


def control_loop(depth: int, num_envs: int, trial: Trial, steps: int = 200) -> Figures:
    """Every level is a default PPO that decides and stores at every step."""
    environment = ss.make_environment("skillstack/PointMass-v0", num_envs)
    level = partial(ss.Level, learner=ss.PPO, objectives={"task": ss.Task}, command=ss.Box(2))
    observation, step = environment.reset(0), environment.step(torch.zeros(num_envs, 2))
    levels = {f"level{n}": partial(level, control_interval=1) for n in range(depth)}
    stack = ss.Hierarchy(environment.spaces, levels)
    control = Control(stack.levels.values(), num_envs, True, resets_in_step=True)

    def loop() -> None:  # many steps, so that replay's occasional writes count
        for _ in range(steps):
            control.decide(observation)
            control.advance(step)
            for each in control.levels:
                each._new_transitions.clear()  # as learning would

    @torch.no_grad()
    def networks() -> None:
        for _, each in product(range(steps), stack.levels.values()):
            each.learner.act(observation, control.carries[0].command, torch.zeros(0), True)

    whole, acting = milliseconds(loop, networks)
    return {"ms": whole / steps, "acting_ms": acting / steps}


def sampling(size: int, trial: Trial) -> Figures:
    environment = ss.make_environment("skillstack/Ant-v0", 100)
    learner = partial(ss.TDMPC2, warmup_steps=10**6)
    level = partial(ss.Level, learner=learner, objectives={"task": ss.Task}, replay_capacity=size)
    stack = ss.Hierarchy(environment.spaces, {"only": level})
    ss.Trainer(stack, environment).run(1000)
    replay = stack.top.replay
    transitions = replay.sample_recent(1000, 1000)
    while len(replay) < size:
        replay.add(transitions, replay.written - 1000 + torch.arange(1000))
    return {"ms": milliseconds(partial(replay.sample, 384))[0]}
