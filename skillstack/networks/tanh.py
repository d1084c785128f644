"""A tanh that is quick for large batches on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from skillstack.core.compilation.tracing import is_tracing

# PyTorch takes its tanh from Intel's MKL, which on AMD's processors costs as much as the layer
# before it. Three cheap passes take half of that, from this many values on, and little on any
# processor.
LARGE = 2**15


class _BySigmoid(torch.autograd.Function):
    """tanh(x) = 2 sigmoid(2x) - 1, whose derivative is 1 - tanh²(x)."""

    @staticmethod
    def forward(context: Any, inputs: Tensor) -> Tensor:
        outputs = (2 * inputs).sigmoid_().mul_(2).sub_(1)
        context.save_for_backward(outputs)
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(gradient, *context.saved_tensors)


class Tanh(nn.Module):
    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.is_cpu and not is_tracing() and inputs.numel() >= LARGE:
            return _BySigmoid.apply(inputs)
        return inputs.tanh()
