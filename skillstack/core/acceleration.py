"""Options that change how fast training runs, and not what it computes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from skillstack.core.errors import SkillstackError
from skillstack.core.settings import Settings


@dataclass(frozen=True)
class Acceleration(Settings):
    compile: bool = False
    """torch.compile a world model's losses. It needs a C++ compiler."""
    cuda_graphs: bool = False
    """Compile them, and replay them as CUDA graphs."""
    mixed_precision: bool = False
    """Run their matrix products in bfloat16."""
    replay_on_device: bool = False
    """Keep replay's transitions on the GPU."""

    def __call__(self, function: Callable[..., Any], device: torch.device) -> Callable[..., Any]:
        """A faster `function`, which must compute tensors from tensors and change nothing."""
        if self.cuda_graphs and device.type != "cuda":
            raise SkillstackError("cuda_graphs=true needs device=cuda.")
        if not (self.compile or self.cuda_graphs or self.mixed_precision):
            return function

        def cast(*arguments: Any) -> Any:
            with torch.autocast(device.type, torch.bfloat16, enabled=self.mixed_precision):
                return function(*arguments)

        # The compiler gives up after eight variants of one code object, so each gets its own.
        cast.__code__ = cast.__code__.replace(co_name=function.__name__)
        # Inductor records the graphs, so a schedule's new value is never replayed as an old one.
        mode = "reduce-overhead" if self.cuda_graphs else None
        run = torch.compile(cast, mode=mode) if self.compile or self.cuda_graphs else cast

        def own(result: Any) -> Any:
            """Out of a graph's memory, which its next replay overwrites."""
            if isinstance(result, tuple):
                return tuple(map(own, result))
            if isinstance(result, dict):
                return {name: own(each) for name, each in result.items()}
            dtype = torch.float32 if result.is_floating_point() else result.dtype
            return result.to(dtype, copy=self.cuda_graphs)

        return lambda *arguments: own(run(*arguments))
