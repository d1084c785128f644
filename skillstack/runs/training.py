"""A training run from start to finish, or from its checkpoint onwards."""

import sys
import time
from collections.abc import Collection
from contextlib import closing

import torch
from torchrl.checkpoint import StopOnSignal

from skillstack import ranks
from skillstack.errors import SkillstackError
from skillstack.hierarchy.evaluation import summarize
from skillstack.hierarchy.randomness import derive_seed, seed_everything
from skillstack.hierarchy.trainer import Trainer
from skillstack.memory import spelt
from skillstack.networks.acceleration import Acceleration
from skillstack.runs.adopting import adopt_levels, moved_groups
from skillstack.runs.building import build_environment, build_stack
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.folder import RunFolder
from skillstack.runs.monitor import Monitor
from skillstack.runs.settings import ACCELERATION, Config, checked, differences, resolve_device


def train(config: Config, typed: Collection[str] = ()) -> tuple[int, str | None]:
    """Train in `run_dir`. Returns the steps reached and the signal that stopped the run, if any.

    typed: the left sides of the overrides that the user typed.
    """
    config = checked(config)
    torch.set_num_threads(config["threads"])
    with (
        ranks.launched(resolve_device(config["device"])) as device,
        closing(RunFolder(str(config["run_dir"]))) as folder,
    ):
        if folder.exists and ranks.own() == 0:
            folder.lock()
        return _train(config, typed, device, folder)


def _train(
    config: Config, typed: Collection[str], device: torch.device, folder: RunFolder
) -> tuple[int, str | None]:
    config, sources = adopt_levels(config, folder, typed)
    _refuse_other_run(folder, config)
    checkpoint = folder.checkpoint() if folder.has_checkpoint else None
    if checkpoint is not None:
        sources = dict.fromkeys(config["stack"], checkpoint)
    start = checkpoint.env_steps if checkpoint else 0

    seed = derive_seed(config["seed"], start, *([ranks.own()] if ranks.own() else []))
    seed_everything(seed)
    with closing(build_environment(config, config["env"]["num_envs"])) as environment:
        stack = build_stack(config, environment.spaces, sources).to(device)
        stack.accelerate(Acceleration(**{key: config[key] for key in ACCELERATION}))
        environment.steps = start
        trainer = Trainer(stack, environment, seed)
        exact = checkpoint is None or trainer.load_training_state(checkpoint.training_state())
        with StopOnSignal() as stop:
            if ranks.own() > 0:  # it learns in step with the first, which alone writes
                while environment.steps < config["steps"] and not _stopping(stop):
                    trainer.step()
            else:
                _claim(folder, config, trainer, is_new=checkpoint is None)
                if start < config["steps"]:
                    _announce(trainer, exact)
                with closing(Monitor(folder.events, start, config["steps"])) as monitor:
                    monitor.warn(moved_groups(sources, environment.spaces))
                    _loop(config, trainer, folder, monitor, stop)
        cut_short = "SIGTERM" if environment.steps < config["steps"] else None  # by another rank
        return environment.steps, stop.signal_name or cut_short


def _claim(folder: RunFolder, config: Config, trainer: Trainer, is_new: bool) -> None:
    """Only once the config is known to be good: a typing error must not take the folder."""
    folder.lock()
    if is_new and folder.has_checkpoint:
        raise SkillstackError(f"Another process has just trained in {folder.path}.")
    _save(folder, trainer)
    folder.write_config(config)


def _announce(trainer: Trainer, exact: bool) -> None:
    line = f"Replay will take up to {spelt(trainer.replay_bytes)}."
    if steps := trainer.environment.steps:
        line += f" Resuming at step {steps}{'' if exact else ', with new episodes'}."
    print(line, file=sys.stderr)


def _save(folder: RunFolder, trainer: Trainer) -> None:
    folder.save(trainer.stack, trainer.environment.steps, trainer.training_state())


def _stopping(stop: StopOnSignal) -> bool:
    return any(ranks.each(int(stop.requested)))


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
            from skillstack.reports.figures import episodes_figure  # Matplotlib slows the start

            episodes = sample_episodes(config, stack, config["evaluation"]["episodes"], seed=0)
            monitor.evaluation(summarize(stack, episodes), episodes_figure(stack, episodes))
    _save(folder, trainer)


def _refuse_other_run(folder: RunFolder, config: Config) -> None:
    if (folder.exists or folder.has_checkpoint) and (
        changed := differences(folder.read_config(), config)
    ):
        more = f"; and {len(changed) - 3} more" if len(changed) > 3 else ""
        raise SkillstackError(
            f"{folder.path} holds a run with a different config: {'; '.join(changed[:3])}{more}. "
            "Choose another run_dir, or delete that folder."
        )
