"""Options that change how fast a stack trains, and not what it learns."""

from dataclasses import dataclass
from functools import partial

import torch

from skillstack.core import distributed
from skillstack.core.compilation import cpu, cuda
from skillstack.core.compilation.products import has_bfloat16, product_rewrites
from skillstack.core.compilation.update import Build, CompiledUpdate
from skillstack.core.errors import SkillstackError
from skillstack.core.settings import Settings
from skillstack.hierarchy.stack import Hierarchy


@dataclass(frozen=True)
class Acceleration(Settings):
    compile: bool | None = None
    """Compile each update whole. By default, on a CPU with a C++ compiler, in runs long enough
    to gain."""
    cuda_graphs: bool = False
    """Compile them, and replay them as CUDA graphs."""
    mixed_precision: bool | None = None
    """Compile them with large matrix products in bfloat16. By default, those that are compiled
    anyway, if the processor has it."""
    replay_on_device: bool = False
    """Keep replay's transitions on the GPU."""

    def prepare(self, stack: Hierarchy) -> None:
        """Before it first trains under these options."""
        if self.cuda_graphs and stack.device.type != "cuda":
            raise SkillstackError("cuda_graphs=true needs device=cuda.")
        for level in stack.levels.values():
            if self.replay_on_device:
                level.replay.storage_device = stack.device
            for part in level.parts.values():
                if isinstance(vars(part).get(part.compiled_method or ""), CompiledUpdate):
                    delattr(part, part.compiled_method or "")

    def compile_updates(self, stack: Hierarchy, steps: int) -> None:
        """For a run of so many `steps`. What the cache holds plays no part in the choice, so that a
        seed gives the same result each time."""
        device = stack.device
        on_cpu, asked = (
            device.type == "cpu",
            self.compile or self.cuda_graphs or self.mixed_precision,
        )
        if not (asked or (self.compile is None and on_cpu and cpu.has_compiler())):
            return
        if distributed.count() > 1:  # their updates wait for each other at every all-reduce
            return
        build: Build = cpu.build if on_cpu else partial(cuda.build, graphs=self.cuda_graphs)
        for level_name, level in stack.levels.items():
            for name, part in () if level.frozen else level.parts.items():
                method = part.compiled_method
                if (
                    method
                    and method not in vars(part)
                    and (asked or part.gains_by_compiling(steps))
                ):
                    key = f"levels.{level_name}.{'' if name == 'learner' else 'objectives.'}{name}"
                    rewrites = product_rewrites(
                        device, self._in_bfloat16(device), part.exact_forward
                    )
                    update = CompiledUpdate(key, getattr(part, method), part, build, rewrites)
                    setattr(part, method, update)

    def _in_bfloat16(self, device: torch.device) -> bool:
        if self.mixed_precision is None:
            return device.type == "cpu" and has_bfloat16()
        return self.mixed_precision
