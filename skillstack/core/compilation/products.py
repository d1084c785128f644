"""How a compiled function multiplies matrices.

On a CPU, PyTorch gives products in single precision to MKL, which on AMD's processors has half the
speed of oneDNN. oneDNN takes 10 µs to start, so it gets only the large products. Only those may
round to bfloat16 too, and sums, norms, losses and weights never do. A value head has one output,
and so stays in single precision.
"""

import platform
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from skillstack.core.compilation.tracing import Rewrites

aten = torch.ops.aten
LARGE, WIDE = 2**19, 16  # multiplications in a product, and its shortest side


def has_bfloat16() -> bool:
    """Whether the processor has instructions for it. Without them it is slower."""
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


@cache
def has_onednn() -> bool:
    """On other processors, PyTorch's usual library is the maker's own."""
    return torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


def product_rewrites(device: torch.device, bfloat16: bool, exact_forward: bool) -> Rewrites:
    """exact_forward: only the products of backward passes may be rounded."""
    exact = _by_onednn if device.type == "cpu" and has_onednn() else _by_pytorch

    def multiply(left: Tensor, right: Tensor) -> Tensor:
        in_backward = torch._C._current_graph_task_id() != -1
        return (_rounded if bfloat16 and (in_backward or not exact_forward) else exact)(left, right)

    product = partial(_product, multiply)
    return {
        aten.mm.default: partial(product, None),
        aten.bmm.default: partial(product, None),
        aten.addmm.default: product,
        aten.baddbmm.default: product,
    }


def _product(multiply: Any, bias: Tensor | None, left: Tensor, right: Tensor, **scales: Any) -> Any:
    sides = [left.shape[-2], *right.shape[-2:]]
    if scales or left.dtype != torch.float32:
        return NotImplemented
    if min(sides) == 1:  # the compiler merges this with the layers around it
        result = (left[..., None] * right[..., None, :, :]).sum(-2)
    elif left.numel() * sides[2] >= LARGE and min(sides) >= WIDE:
        result = multiply(left, right)
    else:
        result = NotImplemented
    if result is NotImplemented:
        return result
    return result if bias is None else result + bias


def _rounded(left: Tensor, right: Tensor) -> Tensor:
    multiply = torch.mm if left.ndim == 2 else torch.bmm
    return multiply(left.bfloat16(), right.bfloat16()).float()


def _by_pytorch(left: Tensor, right: Tensor) -> Tensor:
    return NotImplemented


def _by_onednn(left: Tensor, right: Tensor) -> Tensor:
    if left.ndim == 3:
        return torch.stack([_by_onednn(*pair) for pair in zip(left, right, strict=True)])
    return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
