"""Each learner's update: plain, compiled, and compiled with bfloat16."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import torch
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from tensordict import TensorDict
from torch.utils.flop_counter import FlopCounterMode

import skillstack as ss
from benchmarks.timing import milliseconds
from benchmarks.trials import Figures, Trial
from skillstack.core.compilation.products import has_onednn
from skillstack.runs.building.construction import build_environment, build_stack
from skillstack.runs.config.schema import normalized
from skillstack.runs.config.trust import Trust


class _Caught(Exception):
    pass


def build_experiment(*settings: str) -> tuple[ss.Hierarchy, ss.Environment]:
    with initialize_config_module("skillstack.configs", version_base="1.3"):
        composed = compose("config", ["run_dir=none", *settings])
    config = normalized(OmegaConf.to_container(composed, resolve=True))
    environment = build_environment(config, config["env"]["num_envs"])
    return build_stack(config, environment.spaces, {}, Trust.of_command(config)), environment


def first_batch(trainer: ss.Trainer) -> TensorDict:
    """That the top level's learner would update on."""
    learner = trainer.stack.top.learner
    with patch.object(learner, learner.compiled_method, side_effect=_Caught) as update:
        try:
            while True:
                trainer.step()
        except _Caught:
            return update.call_args.args[0]


def update_of(settings: str, device: str, **speed: bool) -> Callable[[], object]:
    stack, environment = build_experiment(*settings.split())
    trainer = ss.Trainer(stack.to(device), environment, **speed)
    batch, learner = first_batch(trainer), stack.top.learner
    trainer.plan(0)
    return partial(getattr(learner, learner.compiled_method), batch)


def peak_gflops(dtype: torch.dtype, device: str, size: int = 1024) -> float:
    """Of one large product, by the fastest library."""
    matrix = torch.randn(size, size, dtype=dtype, device=device)
    products = [partial(torch.mm, matrix, matrix)]
    if device == "cpu" and has_onednn():
        linear = torch.ops.mkldnn._linear_pointwise
        products.append(partial(linear, matrix, matrix, None, "none", [], ""))
    return 2 * size**3 / min(milliseconds(*products, seconds=1)) / 1e6


def measure(settings: str, trial: Trial) -> Figures:
    graphs = {"cuda_graphs": trial.device != "cpu"}
    plain, single, mixed = (
        update_of(settings, trial.device, **speed)
        for speed in (
            {"compile": False},
            {"compile": True, "mixed_precision": False} | graphs,
            {"compile": True, "mixed_precision": True} | graphs,
        )
    )
    with tempfile.TemporaryDirectory() as empty:
        caches = dict.fromkeys(("XDG_CACHE_HOME", "TORCHINDUCTOR_CACHE_DIR"), empty)
        with patch.dict(os.environ, caches):
            start = time.monotonic()
            mixed()
            cold = time.monotonic() - start
    single()
    unseen = patch("skillstack.networks.linear.has_onednn", lambda: False)  # by the counter
    with FlopCounterMode(display=False) as counter, unseen:
        plain()
    times = dict(zip(("plain", "single", "mixed"), milliseconds(plain, single, mixed), strict=True))
    return times | {
        "cold_seconds": cold,
        "gflops": counter.get_total_flops() / times["mixed"] / 1e6,
        "peak_single": peak_gflops(torch.float32, trial.device),
        "peak_bfloat16": peak_gflops(torch.bfloat16, trial.device),
    }
