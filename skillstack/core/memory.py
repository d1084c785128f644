"""Refusing a buffer at the start, and not after the hours that it would take to fill."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from skillstack.core.errors import SkillstackError


def spelt(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def machine_memory() -> int:
    limit = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container's limit, if there is one
        limit = min(limit, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return limit


def check_fits(what: str, size: int, device: torch.device | None = None) -> None:
    if device is not None and device.type == "cuda":
        place, limit = "GPU", torch.cuda.get_device_properties(device).total_memory
    else:
        place, limit = "machine", machine_memory()
    if size > limit:
        raise SkillstackError(
            f"{what} would take {spelt(size)} of memory when full, and this {place} has "
            f"{spelt(limit)}. Lower replay_capacity."
        )
