"""The process's random streams, which users' environments may draw from too."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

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


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw from streams of `seed` inside, and leave the outer ones as they were."""
    outer = GlobalRNGState().state_dict()
    seed_everything(seed)
    try:
        yield
    finally:
        GlobalRNGState().load_state_dict(outer)
