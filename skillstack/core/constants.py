"""Constants beside a batch of tensors. Each is copied to a device once, and not in every step."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


def constant(values: ArrayLike, like: Tensor) -> Tensor:
    """With the device and the dtype of `like`. Callers share it, and must not change it."""
    array = np.asarray(values, np.float64)
    return _copy(array.tobytes(), array.shape, like.device, like.dtype)


def entries(values: Tensor, indices: ArrayLike) -> Tensor:
    """values[..., indices]."""
    array = np.asarray(indices, np.float64)
    return values.index_select(-1, _copy(array.tobytes(), array.shape, values.device, torch.long))


@lru_cache(maxsize=1024)
def _copy(data: bytes, shape: tuple[int, ...], device: torch.device, dtype: torch.dtype) -> Tensor:
    return torch.tensor(np.frombuffer(data).reshape(shape)).to(device, dtype)
