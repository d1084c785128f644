"""A training run from start to finish, or from its checkpoint onwards."""

import os
import signal
import sys
import time
from contextlib import closing
from dataclasses import asdict
from typing import NamedTuple

import torch
from torchrl.checkpoint import StopOnSignal

from skillstack.core import distributed
from skillstack.core.acceleration import Acceleration
from skillstack.core.devices import resolve_device
from skillstack.core.errors import NeedsAnotherLearner, SkillstackError
from skillstack.core.memory import spelt
from skillstack.core.randomness import derive_seed, seed_everything
from skillstack.core.threads import use_threads
from skillstack.core.user_modules import make_importable
from skillstack.levels.pace import Pace
from skillstack.runs.construction import build_environment, build_stack, check_written_groups
from skillstack.runs.episodes import measure, sample_episodes
from skillstack.runs.fallback import choose_learners
from skillstack.runs.folder import RunFolder
from skillstack.runs.kept_files import keep_files, with_kept_files
from skillstack.runs.loaded_levels import moved_groups
from skillstack.runs.loggers import check_logger
from skillstack.runs.monitor import Monitor
from skillstack.runs.named_code import environment_modules, part_modules
from skillstack.runs.request import Request
from skillstack.runs.settings import ACCELERATION, Config, normalized
from skillstack.runs.start import Start, find_start
from skillstack.training.trainer import Trainer

# Submitit sends SIGUSR2 shortly before a job's time limit. Windows has no such signal.
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGUSR2")]


class Result(NamedTuple):
    steps: int
    stopped_by: str | None  # a signal's name


def train(request: Request) -> Result:
    """Train in `run_dir`, which is claimed only once the stack has been built and checked."""
    wanted = normalized(request.config)
    if type(run_dir := wanted["run_dir"]) not in (str, int) or not str(run_dir).strip():
        raise SkillstackError(f"run_dir must name a folder, not {run_dir!r}.")
    use_threads(wanted["threads"])
    with (
        distributed.launched(resolve_device(wanted["device"])) as device,
        closing(RunFolder(str(run_dir))) as folder,
    ):
        folder.check_trainable()
        if folder.exists and distributed.own() == 0:
            folder.lock()
        return _train_with_a_fit_learner(wanted, request, device, folder)


def _train_with_a_fit_learner(
    wanted: Config, request: Request, device: torch.device, folder: RunFolder
) -> Result:
    """Some reasons for a fallback show only when the stack is built, before anything is stored."""

    def attempt(config: Config, notes: list[str]) -> Result:
        start = find_start(config, request, folder)
        if start.checkpoint is None:
            start.warnings.extend(notes)
        return _train(start, request, device, folder)

    first = choose_learners(wanted, request)
    try:
        return attempt(*first)
    except NeedsAnotherLearner as error:
        second = choose_learners(wanted, request, refusal=str(error))
        if second.config == first.config:
            raise
    return attempt(*second)


def _train(start: Start, request: Request, device: torch.device, folder: RunFolder) -> Result:
    config, checkpoint = start.config, start.checkpoint
    first_step = checkpoint.env_steps if checkpoint else 0
    if checkpoint is not None:
        config = with_kept_files(config, folder)
    check_logger(config["logger"])
    make_importable([*environment_modules(config), *part_modules(config)])
    seed = derive_seed(
        config["seed"], first_step, *([distributed.own()] if distributed.own() else [])
    )
    seed_everything(seed)
    with closing(build_environment(config, config["env"]["num_envs"])) as environment:
        stack = build_stack(config, environment.spaces, start.sources).to(device)
        if checkpoint is None:
            check_written_groups(config, request, stack)
        stack.accelerate(Acceleration(**{key: config[key] for key in ACCELERATION}))
        environment.steps = first_step
        trainer = Trainer(stack, environment, seed)
        exact = checkpoint is None or trainer.load_training_state(checkpoint.training_state())
        with StopOnSignal(STOP_SIGNALS, on_request=_acknowledge) as stop:
            if distributed.own() > 0:  # it learns in step with the first, which alone writes
                while environment.steps < config["steps"] and not _stopping(stop):
                    trainer.step()
            else:
                _claim(folder, start, trainer)
                config = with_kept_files(config, folder)
                if first_step < config["steps"]:
                    _announce(trainer, exact)
                with closing(Monitor(folder, start.config, first_step)) as monitor:
                    monitor.warn([*start.warnings, *moved_groups(start.sources, stack.spaces)])
                    _loop(config, trainer, folder, monitor, stop)
                    if first_step < config["steps"] <= environment.steps:
                        monitor.warn(_still_warming_up(trainer))
        cut_short = "SIGTERM" if environment.steps < config["steps"] else None  # by another rank
        return Result(environment.steps, stop.signal_name or cut_short)


def _claim(folder: RunFolder, start: Start, trainer: Trainer) -> None:
    folder.lock()
    if start.checkpoint is None:
        if folder.has_checkpoint and not start.replaces_a_failed_start:
            raise SkillstackError(f"Another process has just trained in {folder.path}.")
        folder.forget_start()
    _save(folder, trainer)
    if start.origin is not None:
        keep_files(start.config, folder)
        folder.write_origin(asdict(start.origin))
    folder.write_config(start.config)


def _still_warming_up(trainer: Trainer) -> list[str]:
    """A short trial run would otherwise look like one that has failed to learn."""
    return [
        f"levels.{name} is untrained: its learner makes no update in its first "
        f"{pace.warmup_steps} steps (warmup_steps). Raise steps."
        for name, level in trainer.stack.levels.items()
        for pace in level.learner.children()
        if isinstance(pace, Pace) and int(level.age) <= pace.warmup_steps and not level.frozen
    ]


def _announce(trainer: Trainer, exact: bool) -> None:
    line = (
        f"Training on {trainer.stack.device}. Replay will take up to {spelt(trainer.replay_bytes)}."
    )
    if steps := trainer.environment.steps:
        line += f" Resuming at step {steps}{'' if exact else ', with new episodes'}."
    print(line, file=sys.stderr)


def _acknowledge(name: str) -> None:
    """A step may take long, or hang. `print` could be in the middle of another call."""
    again = "Press Ctrl-C again" if name == "SIGINT" else "Send it again"
    message = f"\nGot {name}: saving when this step ends. {again} to stop at once, with no save.\n"
    os.write(2, message.encode())


def _save(folder: RunFolder, trainer: Trainer) -> None:
    folder.save(trainer.stack, trainer.environment.steps, trainer.training_state())


def _stopping(stop: StopOnSignal) -> bool:
    return any(distributed.each(int(stop.requested)))


def _loop(
    config: Config, trainer: Trainer, folder: RunFolder, monitor: Monitor, stop: StopOnSignal
) -> None:
    stack, environment = trainer.stack, trainer.environment
    total, evaluations = config["steps"], config["evaluation"]["count"]
    saved_at = time.monotonic()
    while (before := environment.steps) < total and not _stopping(stop):
        metrics = trainer.step()
        steps = environment.steps
        if monitor.record(steps, metrics):
            monitor.warn(stack.concerns())
        evaluate = min(steps, total) * evaluations // total > before * evaluations // total
        if evaluate or time.monotonic() - saved_at >= config["checkpoint_seconds"]:
            _save(folder, trainer)
            saved_at = time.monotonic()
        if evaluate and not stop.requested:
            # Only now, since Matplotlib slows the start.
            from skillstack.reports.episode_plots import episodes_figure

            episodes = sample_episodes(config, stack, config["evaluation"]["episodes"], seed=0)
            figures, warnings = measure(config, stack, episodes)
            monitor.evaluation(figures, episodes_figure(stack, episodes))
            monitor.warn(warnings)
    _save(folder, trainer)
