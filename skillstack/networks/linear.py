"""A linear layer that is quicker on a CPU."""

import torch
from torch import Tensor, nn

from skillstack.core.compilation.products import has_onednn
from skillstack.core.compilation.tracing import is_tracing

LARGE = 2**21  # multiplications


class Linear(nn.Linear):
    """Large products that need no gradient go to oneDNN: core/compilation/products.py says why."""

    def forward(self, inputs: Tensor) -> Tensor:
        if (
            not torch.is_grad_enabled()
            and not torch.compiler.is_compiling()
            and inputs.numel() * self.out_features >= LARGE
            and inputs.is_cpu
            and has_onednn()
            and not is_tracing()
            and inputs.dtype == torch.float32
        ):
            return torch.ops.mkldnn._linear_pointwise(
                inputs, self.weight, self.bias, "none", [], ""
            )
        return super().forward(inputs)
