"""Start-up, where ant_skills' time goes, and what depth and a full buffer cost."""

import subprocess
import time
from collections import Counter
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

SHARES = [
    "learner's updates",
    "simulator",
    "control loop",
    "sampling",
    "skill model",
    "rewards",
    "acting",
]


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


def shares(trial: Trial, steps: int = 39_000) -> Figures:
    stack, environment = build_experiment("experiment=ant_skills")
    trainer, level = ss.Trainer(stack, environment), stack.top
    trainer.plan(40_000)
    trainer.run(1000)  # past the warm-up and the compiler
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

    time_apart("control loop", trainer, "run")
    time_apart("simulator", environment.vector, "step")
    time_apart("acting", level.learner, "act")
    time_apart("sampling", level.replay, "sample")
    time_apart("sampling", level.replay, "sample_recent")
    time_apart("rewards", level.objectives["dads"], "reward")
    time_apart("skill model", level.objectives["dads"], "fit")
    time_apart("learner's updates", level.learner, "update")
    trainer.run(steps)
    total = -seconds.pop("all")
    return {name: 100 * seconds[name] / total for name in SHARES} | {
        "steps_a_second": steps / total
    }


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
