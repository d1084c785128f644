"""Choosing a device by its name."""

import re

import torch

from skillstack.core.errors import SkillstackError


def resolve_device(name: str | torch.device) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", str(name)):
        raise SkillstackError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise SkillstackError(
            f"device={name}, but PyTorch finds {torch.cuda.device_count() or 'no'} CUDA GPU here. "
            "Use device=cpu or device=auto."
        )
    return device
