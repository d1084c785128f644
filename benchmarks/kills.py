"""SIGKILL at random moments, for every learner: each run must load, resume, and end as an
unbroken one does. Runs save all the time, so that many kills land in a save."""

import math
import multiprocessing
import os
import random
import signal
import time
from pathlib import Path

import torch

import skillstack
import skillstack.runs.training  # so that each child starts at once
from benchmarks.trials import Figures, Trial
from skillstack.commands.cli import main
from skillstack.runs.store.folder import RunFolder

KILLS = 8
TASK = "levels.task.learner"
PPO = f"experiment=ppo env.id=Pendulum-v1 {TASK}.rollout_size=64 {TASK}.minibatches=1"
STACKS = {
    "tdmpc2": "experiment=point_skills levels.skill.learner.warmup_steps=50",
    "svg": "experiment=svg env.id=Pendulum-v1 levels.task.learner.warmup_steps=50",
    "planner": "experiment=ant_joint env.num_envs=8 levels.skill.learner.warmup_steps=50",
    "sac": "experiment=three_levels",
    "ppo": "experiment=walker_style env.num_envs=16 levels.style.learner.rollout_size=512",
    "recurrent_ppo": f"{PPO} learner@{TASK}=recurrent_ppo",
    "multitask_sac": f"experiment=multitask env.num_envs=3 {TASK}.warmup_steps=50",
    "sac_pixels": "experiment=pixel_skills levels.skill.learner.warmup_steps=50",
}


def start(run: Path, *settings: str, until: float = math.inf) -> multiprocessing.Process:
    """A signal stops it at the step `until`. Setting `steps` would change its schedules too."""
    real = skillstack.Trainer.step

    def step(trainer: skillstack.Trainer) -> dict:
        metrics = real(trainer)
        if trainer.source.steps >= until:
            signal.raise_signal(signal.SIGTERM)
        return metrics

    def quietly() -> None:
        skillstack.Trainer.step = step
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        common = "device=cpu", "evaluation.count=0", "steps=1e9", "compile=false"
        main(["train", f"run_dir={run}", *common, *settings])

    process = multiprocessing.get_context("fork").Process(target=quietly)
    process.start()
    return process


def survive(stack: str, trial: Trial) -> Figures:
    folder, settings = trial.run, stack.split()
    run, whole = RunFolder(folder / "killed"), RunFolder(folder / "whole")
    row = dict.fromkeys(["kills", "in_a_save", "lost"], 0)
    for _ in range(KILLS):
        process = start(run.path, *settings, "checkpoint_seconds=0.02")
        time.sleep(random.uniform(0.2, 3))
        if not process.is_alive():
            row["lost"] += 1  # it has failed to resume
        process.kill()
        process.join()
        row["kills"] += 1
        row["in_a_save"] += (run.path / "checkpoints/partial").exists()
        try:
            if run.exists:
                skillstack.load(run.path)
        except skillstack.SkillstackError:
            row["lost"] += 1
    steps = 100 + (run.checkpoint().env_steps if run.exists else 0)
    for each in (run, whole):
        start(each.path, *settings, until=steps).join()
    first, second = (
        [x for level in each.checkpoint().weights.values() for x in level.values()]
        for each in (run, whole)
    )
    return row | {"steps": steps, "equals_unbroken": int(all(map(torch.equal, first, second)))}
