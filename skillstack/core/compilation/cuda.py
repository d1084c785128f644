"""A trace as fused GPU kernels, which PyTorch's own cache keeps."""

from collections.abc import Callable

import torch
from torch import Tensor

from skillstack.core.compilation.tracing import Trace, as_function


def build(
    traced: Trace, announce: Callable[[], None], graphs: bool
) -> Callable[[list[Tensor]], list[Tensor]]:
    """graphs: replay the kernels as a CUDA graph, with one launch for the whole update."""
    announce()
    for each in traced.changed:  # a graph may write only to memory that stays where it is
        torch._dynamo.mark_static_address(each)
    mode = "reduce-overhead" if graphs else None
    function = torch.compile(as_function(traced.source), mode=mode, fullgraph=True, dynamic=False)

    def run(inputs: list[Tensor]) -> list[Tensor]:
        torch.compiler.cudagraph_mark_step_begin()
        return [each.clone() for each in function(*inputs)]  # the next replay overwrites its own

    return run
