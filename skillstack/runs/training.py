"""A training run from start to finish, or from its checkpoint onwards."""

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
from skillstack.networks.acceleration import Acceleration
from skillstack.reports.figures import episodes_figure
from skillstack.resumable import load_training_state
from skillstack.runs.building import build_environment, build_stack
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.folder import RunFolder
from skillstack.runs.loading import adopt_levels
from skillstack.runs.monitor import Monitor
from skillstack.runs.settings import ACCELERATION, Config, checked, differences, resolve_device


def train(config: Config, typed: Collection[str] = ()) -> tuple[int, str | None]:
    """Train in `run_dir`. Returns the steps reached and the signal that stopped the run, if any.

    typed: the config keys that the user overrode by hand.
    """
    config = checked(config)
    torch.set_num_threads(config["threads"])
    with ranks.launched(resolve_device(config["device"])) as device:
        return _train(config, typed, device)


def _train(config: Config, typed: Collection[str], device: torch.device) -> tuple[int, str | None]:
    folder = RunFolder(str(config["run_dir"]))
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
        if checkpoint is not None:
            load_training_state(stack, checkpoint.training_state())
        environment.steps = start
        trainer = Trainer(stack, environment, seed)
        with StopOnSignal() as stop:
            if ranks.own() > 0:  # it learns in step with the first, which alone writes
                while environment.steps < config["steps"] and not _stopping(stop):
                    trainer.step()
            else:
                # Only now is the config known to be good: a typing error must not claim the folder.
                folder.write_config(config)
                folder.save(stack, start)
                with closing(Monitor(folder.events, start, config["steps"])) as monitor:
                    _loop(config, trainer, folder, monitor, stop)
        cut_short = "SIGTERM" if environment.steps < config["steps"] else None  # by another rank
        return environment.steps, stop.signal_name or cut_short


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
            folder.save(stack, steps)
            saved_at = time.monotonic()
        if evaluate and not stop.requested:
            episodes = sample_episodes(config, stack, config["evaluation"]["episodes"], seed=0)
            monitor.evaluation(summarize(stack, episodes), episodes_figure(stack, episodes))
    folder.save(stack, environment.steps)


def _refuse_other_run(folder: RunFolder, config: Config) -> None:
    if (folder.exists or folder.has_checkpoint) and (
        changed := differences(folder.read_config(), config)
    ):
        more = f"; and {len(changed) - 3} more" if len(changed) > 3 else ""
        raise SkillstackError(
            f"{folder.path} holds a run with a different config: {'; '.join(changed[:3])}{more}. "
            "Choose another run_dir."
        )
