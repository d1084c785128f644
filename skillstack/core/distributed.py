"""Agreement between the processes of a run. With one process, each function is the identity.

Every rank must call these at the same points, so they belong in `learn` and `observe`, and never
in acting or in rewards.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError


def count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def own() -> int:
    return dist.get_rank() if count() > 1 else 0


@contextmanager
def launched(device: torch.device) -> Iterator[torch.device]:
    """Join the other processes that torchrun has started, if any. Gives this one's device."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        if device.index >= torch.cuda.device_count():
            raise SkillstackError(
                f"Each process needs a GPU of its own, and there are {torch.cuda.device_count()}."
            )
        torch.cuda.set_device(device)
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        dist.destroy_process_group()


def each(number: int) -> list[int]:
    """Every rank's `number`."""
    return joined(torch.tensor([number])).tolist() if count() > 1 else [number]


def joined(values: Tensor) -> Tensor:
    """Every rank's `values`, which have one shape, end to end."""
    if count() == 1:
        return values
    parts = [torch.empty_like(values) for _ in range(count())]
    _together(dist.all_gather, parts, values.detach().contiguous())
    return torch.cat(parts)


def mean(values: Tensor) -> Tensor:
    if count() == 1:
        return values
    total = values.detach().clone()
    _together(dist.all_reduce, total)
    return total / count()


def moments(values: Tensor) -> tuple[int, Tensor, Tensor]:
    """The number, mean and variance of all ranks' transitions, [batch, ...]. Some may have none."""
    if count() == 1:
        variance, centre = torch.var_mean(values, dim=0, correction=0)
        return len(values), centre, variance
    precise = values.double()  # the variance is a difference of squares
    sums = [torch.ones_like(precise).sum(0), precise.sum(0), precise.square().sum(0)]
    size, first, second = mean(torch.stack(sums))
    variance = (second / size - (first / size).square()).clamp(min=0)
    return round(size.max().item() * count()), (first / size).to(values), variance.to(values)


def mean_of_each(tensors: list[Tensor]) -> list[Tensor]:
    if count() == 1:
        return tensors
    parts = mean(torch.cat([x.flatten() for x in tensors])).split([x.numel() for x in tensors])
    return [part.view_as(each) for part, each in zip(parts, tensors, strict=True)]


def copy_first(module: nn.Module) -> None:
    """Give every rank the first one's weights. None returns before all have come this far."""
    if count() > 1:
        for tensor in module.state_dict().values():
            _together(dist.broadcast, tensor, 0)
        each(0)


def _together(collective: Callable[..., Any], *arguments: Any) -> None:
    try:
        collective(*arguments)
    except RuntimeError as error:
        raise SkillstackError(
            f"Lost touch with another process of this run. The same command resumes it. ({error})"
        ) from error
