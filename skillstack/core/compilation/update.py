"""An update, from a batch to its metrics, as one compiled function of tensors."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import is_
from typing import Any, TypeAlias

import torch
from tensordict import TensorDict
from torch import Tensor, nn
from tqdm import tqdm

from skillstack.core.compilation.tracing import Rewrites, Trace, Untraceable, trace
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.learning_rates import AdaptiveRate
from skillstack.core.schedules import Scheduled

Run: TypeAlias = Callable[[list[Tensor]], list[Tensor]]
Build: TypeAlias = Callable[[Trace, Callable[[], None]], Run]
Attribute: TypeAlias = tuple[dict[str, Any], str]  # a module's attributes, and the name of one
HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"


@dataclass
class _Program:
    """`run` takes some of the batch's tensors, the coefficients, `state` and `constants`."""

    run: Run
    attributes: list[Attribute]  # where the state is
    state: list[Tensor]
    constants: list[Tensor]
    order: list[int]
    metrics: list[str]


class CompiledUpdate:
    """Stands in for `update`, a method of `owner`. If that cannot be compiled, it calls it.

    Between calls, anything may change the tensors of the modules that `owner` holds or borrows,
    their schedules' values, and their attributes that are True, False or None. Whatever else the
    update reads is fixed when it is traced. So a user's module must say that it is `compilable`.
    """

    def __init__(
        self, name: str, update: Callable[..., Any], owner: nn.Module, build: Build, rules: Rewrites
    ):
        self.name, self.update, self._build, self._rewrites = name, update, build, rules
        self._modules = modules = list(dict.fromkeys(_reachable(owner)))
        self._coefficients = [x for x in modules if isinstance(x, Scheduled | AdaptiveRate)]
        self._checks = [x for x in modules if isinstance(x, FiniteCheck)]
        self._switches = [
            (vars(module), key)
            for module in modules
            for key, value in vars(module).items()
            if (value is None or isinstance(value, bool | Tensor))
            and key != "_is_full_backward_hook"
        ]
        self._hooks = [getattr(module, name) for module in modules for name in HOOKS]
        self._parameters = [each for module in modules for each in module.parameters(recurse=False)]
        self._programs: dict[Any, _Program] = {}
        self.obstacle: str | None = None  # why it is not compiled

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_programs": {}}

    def __call__(self, batch: TensorDict) -> dict[str, Tensor]:
        if self.obstacle is not None or any(self._hooks):
            return self.update(batch)
        keys, given = zip(*batch.items(True, True), strict=True)
        inputs = [each.contiguous() for each in given]
        values = torch.tensor([x.value for x in self._coefficients], dtype=torch.float32)
        inputs.append(values.to(self._checks[0].failed.device))
        try:
            program = self._program(batch, keys, inputs)
            inputs += program.state + program.constants
            metrics, failed = program.run([inputs[index] for index in program.order])
        except Untraceable as error:
            self.obstacle = str(error)
            _say(f"{self.name} runs uncompiled, and so slower: {error}.")
            return self.update(batch)
        if failed.is_cpu and failed.item():
            for check in self._checks:
                check.raise_if_failed()
        return dict(zip(program.metrics, metrics.unbind(), strict=True))

    def _program(self, batch: TensorDict, keys: tuple[Any, ...], inputs: list[Tensor]) -> _Program:
        switches = [
            (value := x[name]) is None or (value is True and 2) for x, name in self._switches
        ]
        switches += [each.requires_grad for each in self._parameters]
        key = keys, tuple([(x.shape, x.dtype) for x in inputs]), tuple(switches)
        if (program := self._programs.get(key)) is not None:
            state = [attributes[name] for attributes, name in program.attributes]
            replaced = () if all(map(is_, state, program.state)) else zip(state, program.state)  # noqa: B905
            if all(new is old or _layout(new) == _layout(old) for new, old in replaced):
                program.state = state
                return program
        self._programs[key] = program = self._compiled(batch, keys, inputs)
        return program

    def _compiled(self, batch: TensorDict, keys: tuple[Any, ...], given: list[Tensor]) -> _Program:
        for module in self._modules:
            _check_compilable(module)
        # So that no two are one, and the strides of a dimension of size 1 are always the same.
        given = [each.clone(memory_format=torch.contiguous_format) for each in given]
        batch = TensorDict(dict(zip(keys, given, strict=False)), batch.shape, batch.device)
        names: list[str] = []

        def function() -> tuple[Tensor, Tensor]:
            for coefficient, value in zip(self._coefficients, given[-1].unbind(), strict=True):
                coefficient.value = value  # type: ignore[assignment]
            metrics = self.update(batch)
            names.extend(metrics)
            failed = torch.stack([check.failed for check in self._checks]).sum()
            return torch.stack([each.detach().float() for each in metrics.values()]), failed

        values, device = [each.value for each in self._coefficients], given[-1].device
        try:
            traced = trace(function, self._rewrites, [device] if device.type == "cuda" else [])
        finally:
            for coefficient, value in zip(self._coefficients, values, strict=True):
                coefficient.value = value
        used = {id(each) for each in traced.inputs}
        attributes = [(x, name) for x, name in self._tensors() if id(x[name]) in used]
        state = [x[name] for x, name in attributes]
        known = {id(each) for each in given + state}
        constants = [each for each in traced.inputs if id(each) not in known]
        places = {id(each): index for index, each in enumerate(given + state + constants)}
        order = [places[id(each)] for each in traced.inputs]
        notice = (
            f"Compiling {self.name}, in about a minute. Later runs like this one will reuse it."
        )
        run = self._build(traced, lambda: _say(notice))
        return _Program(run, attributes, state, constants, order, names)

    def _tensors(self) -> Iterator[Attribute]:
        for module in self._modules:
            for attributes in (module._parameters, module._buffers, vars(module)):
                yield from (
                    (attributes, x) for x in attributes if isinstance(attributes[x], Tensor)
                )


def _reachable(module: nn.Module) -> Iterator[nn.Module]:
    """Its modules, and those that they borrow."""
    for each in module.modules():
        yield each
        for borrowed in vars(each).values():
            if isinstance(borrowed, nn.Module):
                yield from _reachable(borrowed)


def _check_compilable(module: nn.Module) -> None:
    kind = type(module)
    if kind.__module__.split(".")[0] not in ("skillstack", "torch") and not vars(kind).get(
        "compilable"
    ):
        raise Untraceable(f"the class {kind.__name__} does not say `compilable = True`")
    if any(each._backward_hooks for each in module.parameters(recurse=False)):
        raise Untraceable(f"a parameter of a {kind.__name__} has a hook")


def _layout(tensor: Tensor) -> tuple[Any, ...]:
    return tensor.shape, tensor.stride(), tensor.dtype, tensor.device


def _say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)
