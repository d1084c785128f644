"""A trace as fused GPU kernels, which PyTorch's own cache keeps."""

from collections.abc import Callable

import torch
from torch import Tensor

from skillstack.core.compilation.tracing import Trace, Untraceable, as_function


def build(
    traced: Trace, announce: Callable[[], None], graphs: bool
) -> Callable[[list[Tensor]], list[Tensor]]:
    """graphs: replay the kernels as a CUDA graph, with one launch for the whole update."""
    announce()
    for each in traced.changed:  # a graph may write only to memory that stays where it is
        torch._dynamo.mark_static_address(each)
    # Reordering loops fails an assertion of PyTorch 2.11's on SVG's update.
    options: dict = {"triton.cudagraphs": graphs, "loop_ordering_after_fusion": False}
    function = torch.compile(
        as_function(traced.source), options=options, fullgraph=True, dynamic=False
    )

    def run(inputs: list[Tensor]) -> list[Tensor]:
        torch.compiler.cudagraph_mark_step_begin()
        try:
            outputs = function(*inputs)
        except torch._dynamo.exc.TorchDynamoException as error:  # before any of it has run
            raise Untraceable(f"the compiler failed with {str(error).splitlines()[0]}") from error
        return [each.clone() for each in outputs]  # the next replay overwrites its own

    return run
