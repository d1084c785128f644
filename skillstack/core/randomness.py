"""The process's random streams, which users' environments may draw from too."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torchrl.checkpoint import GlobalRNGState


def derive_seed(*keys: int) -> int:
    """A seed unrelated to that of any other keys."""
    return int(np.random.SeedSequence([len(keys), *keys]).generate_state(1)[0])


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def random_state(device: torch.device) -> dict[str, Any]:
    """As tensors and JSON values. Of the GPUs' streams, only that of `device`."""
    state = GlobalRNGState().state_dict()
    numpy = {str(index): part for index, part in enumerate(state["numpy"])}
    gpu = {"gpu": torch.cuda.get_rng_state(device)} if device.type == "cuda" else {}
    return {"python": state["python"], "numpy": numpy, "torch_cpu": state["torch_cpu"]} | gpu


def load_random_state(state: dict[str, Any], device: torch.device) -> None:
    """The state may come from another kind of device."""
    version, words, gaussian = state["python"]
    tuples = {"python": (version, tuple(words), gaussian), "numpy": tuple(state["numpy"].values())}
    GlobalRNGState().load_state_dict({"torch_cpu": state["torch_cpu"]} | tuples)
    if device.type == "cuda" and "gpu" in state:
        torch.cuda.set_rng_state(state["gpu"], device)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw from streams of `seed` inside, and leave the outer ones as they were."""
    outer = GlobalRNGState().state_dict()
    random.seed(seed)
    np.random.seed(seed)
    # Not `torch.manual_seed`: before CUDA has started, it would replace the seed that waits for it.
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(seed)
    try:
        yield
    finally:
        GlobalRNGState().load_state_dict(outer)
