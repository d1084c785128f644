"""Recording what a function does to tensors, its backward passes and optimiser steps included.

`make_fx` would do it too, but it takes seconds, which a run with a warm cache would wait for.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
# Functions that take the place of some of PyTorch's operators, or return NotImplemented.
Rewrites: TypeAlias = Mapping[Any, Callable[..., Any]]
_REWRITES: Rewrites = {
    aten._foreach_norm.Scalar: lambda tensors, order=2: [x.norm(order) for x in tensors],
    aten.tanh.default: lambda inputs: 2 * (2 * inputs).sigmoid() - 1,  # twice as fast
    aten.lift_fresh.default: torch.clone,  # a literal, which each call must get anew
}
_READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
_tracing = ContextVar("tracing", default=False)


class Untraceable(Exception):
    pass


class Trace(NamedTuple):
    source: str  # of a Python function, `forward`, that calls PyTorch's operators one by one
    inputs: list[Tensor]  # its arguments: every tensor that was read and not made
    changed: list[Tensor]  # those of them that it writes to


def is_tracing() -> bool:
    """If so, no tensor's value may decide what Python does next."""
    return _tracing.get()


def trace(function: Callable[[], Sequence[Tensor]], rewrites: Rewrites, gpus: Any = ()) -> Trace:
    """Run `function` once, and then put back the tensors that it changed and the random streams."""
    recorder, token = _Recorder({**_REWRITES, **rewrites}), _tracing.set(True)
    try:
        with torch.random.fork_rng(gpus), recorder:
            outputs = recorder.spelt(list(function()))
    finally:
        _tracing.reset(token)
        for each, old in recorder.changed.values():
            each.detach().copy_(old)
    changed = [each for each, _ in recorder.changed.values()]
    lines = [f"def forward({recorder.spelt(recorder.inputs)[1:-1]}):", *recorder.lines]
    return Trace("\n    ".join([*lines, f"return {outputs}\n"]), recorder.inputs, changed)


def as_function(source: str) -> Callable[..., list[Tensor]]:
    names: dict[str, Any] = {"torch": torch, "ops": torch.ops, "device": torch.device}
    names |= {"inf": math.inf, "nan": math.nan}
    exec(source, names)
    return torch.no_grad()(names["forward"])


class _Recorder(TorchDispatchMode):
    def __init__(self, rewrites: Rewrites):
        super().__init__()
        self.lines: list[str] = []
        self.inputs: list[Tensor] = []
        self.changed: dict[int, tuple[Tensor, Tensor]] = {}  # inputs, with their old values
        self._by_memory: dict[int, Tensor] = {}  # the inputs
        self._rewrites = dict(rewrites)
        self._names: dict[int, tuple[str, Tensor]] = {}  # holding a tensor keeps its id its own

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if op in self._rewrites:
            with self:
                if (result := self._rewrites[op](*args, **kwargs)) is not NotImplemented:
                    return result
        indexes = op is aten.index.Tensor and not any(map(_is_mask, args[1]))
        if _READS_VALUES & set(op.tags) and not indexes:
            raise Untraceable(f"what it does depends on a tensor's value, through {op}")
        for each in tree_leaves((args, kwargs)):
            if isinstance(each, Tensor) and id(each) not in self._names:
                self._name(each)
                self.inputs.append(each)
                self._by_memory[_memory(each)] = each
        for declared, value in zip(op._schema.arguments, args, strict=False):
            for each in tree_leaves(value) if declared.is_write else ():
                self._remember(_memory(each))
        given = [*map(self.spelt, args), *(f"{x}={self.spelt(kwargs[x])}" for x in kwargs)]
        result = op(*args, **kwargs)
        self.lines.append(f"{self._name(result)} = ops.{op}({', '.join(given)})")
        return result

    def _remember(self, memory: int) -> None:
        if memory in self._by_memory and memory not in self.changed:
            self.changed[memory] = self._by_memory[memory], self._by_memory[memory].detach().clone()

    def _name(self, result: Any) -> str:
        if isinstance(result, list | tuple):
            return f"[{', '.join(map(self._name, result))}]"
        if not isinstance(result, Tensor):
            return "_"
        return self._names.setdefault(id(result), (f"t{len(self._names)}", result))[0]

    def spelt(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self.spelt, value))}]"
        return self._names[id(value)][0] if isinstance(value, Tensor) else repr(value)


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage()._cdata


def _is_mask(index: Tensor | None) -> bool:
    return index is not None and index.dtype == torch.bool
