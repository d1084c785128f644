"""A training run from start to finish, or from its checkpoint onwards."""

import os
import signal
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import NamedTuple

import torch
from torchrl.checkpoint import StopOnSignal

from skillstack.core import distributed
from skillstack.core.devices import resolve_device
from skillstack.core.errors import SkillstackError
from skillstack.core.memory import spelt
from skillstack.core.randomness import derive_seed, seed_everything
from skillstack.core.threads import use_threads
from skillstack.runs.building.construction import (
    build_environment,
    build_stack,
    check_written_groups,
)
from skillstack.runs.building.data import check_model_can_learn_reward, has_other_kwargs, open_data
from skillstack.runs.building.embodiments import check_embodiments, with_servos_of
from skillstack.runs.building.start import RunStart, find_start
from skillstack.runs.config.keys import ACCELERATION, Config
from skillstack.runs.config.request import Request
from skillstack.runs.config.run_steps import has_environment, offline_steps, real_steps, total_steps
from skillstack.runs.config.schema import normalized
from skillstack.runs.config.trust import Trust
from skillstack.runs.episodes import measure, sample_episodes, score
from skillstack.runs.logs.loggers import check_logger
from skillstack.runs.logs.monitor import Monitor
from skillstack.runs.store.checkpoint import Snapshot, reading
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.kept_files import keep_files, with_kept_files
from skillstack.runs.store.origin import with_its_files
from skillstack.runs.untrained import never_updated, within_warm_up
from skillstack.training.offline import Offline, give_data
from skillstack.training.rollouts import Rollouts
from skillstack.training.source import Source
from skillstack.training.trainer import Trainer

# Submitit sends SIGUSR2 shortly before a job's time limit. Windows has no such signal.
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGUSR2")]


class Result(NamedTuple):
    steps: int
    stopped_by: str | None  # a signal's name
    score: float | None  # of an evaluation at its end, if there was one


def train(request: Request, needs_score: bool = False) -> Result:
    """Train in `run_dir`, which is claimed only once the stack has been built and checked.

    needs_score: evaluate it at the end, even if `evaluation.count` has not.
    """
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
        start = find_start(wanted, request, folder)
        return _train(start, request, Trust.of_command(wanted), device, folder, needs_score)


def _train(
    start: RunStart,
    request: Request,
    trust: Trust,
    device: torch.device,
    folder: RunFolder,
    needs_score: bool,
) -> Result:
    config, checkpoint, metrics = start.config, start.checkpoint, None
    first_step = checkpoint.env_steps if checkpoint else 0
    config = trust.admit_environment(config, folder.path)
    if checkpoint is not None:
        config = with_its_files(config, folder)
    check_logger(config["logger"])
    seed = derive_seed(
        config["seed"], first_step, *([distributed.own()] if distributed.own() else [])
    )
    seed_everything(seed)
    total, offline = total_steps(config), offline_steps(config)
    with ExitStack() as opened:
        environment, spaces, data = None, None, None
        if has_environment(config) or config["data"] is None:
            environment = build_environment(config, config["env"]["num_envs"], device=device)
            opened.callback(environment.close)
            environment.steps = real_steps(config, first_step)
            spaces = with_servos_of(start.sources.get(config["stack"][-1]), environment.spaces)
        if config["data"] is not None:
            spaces = (data := open_data(config, spaces)).spaces
        assert spaces is not None
        stack = build_stack(config, spaces, start.sources, trust).to(device)
        if checkpoint is None:
            check_written_groups(config, request, stack)
            check_embodiments(config, start.sources, spaces)
        source: Source | None = None if environment is None else Rollouts(stack, environment, seed)
        if data is not None:
            if checkpoint is None:
                check_model_can_learn_reward(config, data, stack.levels[config["stack"][-1]])
            give_data(stack, data.rows, is_new=checkpoint is None)
            keeps_data = data.is_of_this_body and not has_other_kwargs(start.config)
            source = Offline(stack, offline, min(first_step, offline), source, keeps_data)
        assert source is not None
        trainer = Trainer(stack, source, seed, **{key: config[key] for key in ACCELERATION})
        trainer.plan(total)
        exact = True
        if checkpoint is not None:
            state = checkpoint.training_state()
            with reading(checkpoint.path):  # its digests show no change to the config beside it
                exact = trainer.load_training_state(state)
        with StopOnSignal(STOP_SIGNALS, on_request=_acknowledge) as stop:
            if distributed.own() > 0:  # it learns in step with the first, which alone writes
                while source.steps < total and not _stopping(stop):
                    trainer.step()
            else:
                _claim(folder, start, trainer)
                config = with_kept_files(config, folder)
                if checkpoint is None and callable(
                    said := environment and environment.metadata.get("description")
                ):
                    print(said(), end="\n\n", file=sys.stderr)
                if first_step < total:
                    _announce(trainer, exact)
                with closing(Monitor(folder, start.config, first_step)) as monitor:
                    frozen = {name: x for name, x in stack.levels.items() if x.frozen}
                    of_data = data.warnings if data else ()
                    monitor.warn([*start.warnings, *of_data, *within_warm_up(frozen)])
                    metrics = _loop(config, trainer, folder, monitor, stop)
                    if first_step < total <= source.steps:
                        monitor.warn(never_updated(stack))
        cut_short = "SIGTERM" if source.steps < total else None  # by another rank
        if stopped_by := stop.signal_name or cut_short:
            return Result(source.steps, stopped_by, None)
    if metrics is None and needs_score:
        episodes = sample_episodes(config, stack, config["evaluation"]["episodes"], seed=0)
        metrics = measure(config, stack, episodes)[0]
    return Result(source.steps, None, None if metrics is None else score(config, metrics))


def _claim(folder: RunFolder, start: RunStart, trainer: Trainer) -> None:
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


def _announce(trainer: Trainer, exact: bool) -> None:
    line = (
        f"Training on {trainer.stack.device}. Replay will take up to {spelt(trainer.replay_bytes)}."
    )
    if steps := trainer.source.steps:
        line += f" Resuming at step {steps}{'' if exact else ', with new episodes'}."
    print(line, file=sys.stderr)


def _acknowledge(name: str) -> None:
    """A step may take long, or hang. `print` could be in the middle of another call."""
    again = "Press Ctrl-C again" if name == "SIGINT" else "Send it again"
    message = f"\nGot {name}: saving when this step ends. {again} to stop at once, with no save.\n"
    os.write(2, message.encode())


def _save(folder: RunFolder, trainer: Trainer) -> None:
    folder.save(Snapshot.of(trainer.stack, trainer.source.steps), trainer.training_state())


def _stopping(stop: StopOnSignal) -> bool:
    return any(distributed.each(int(stop.requested)))


def _loop(
    config: Config, trainer: Trainer, folder: RunFolder, monitor: Monitor, stop: StopOnSignal
) -> dict[str, float] | None:
    """Returns the metrics of its last evaluation."""
    stack, source, evaluated = trainer.stack, trainer.source, None
    total, evaluations = (
        total_steps(config),
        config["evaluation"]["count"] * has_environment(config),
    )
    saved_at = time.monotonic()
    while (before := source.steps) < total and not _stopping(stop):
        metrics = trainer.step()
        steps = source.steps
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
            evaluated, warnings = measure(config, stack, episodes)
            monitor.evaluation(evaluated, episodes_figure(stack, episodes))
            monitor.warn(warnings)
            score(config, evaluated)  # so that a misspelt name shows early
    _save(folder, trainer)
    return evaluated
