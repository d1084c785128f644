"""The mirror-symmetry loss (Yu, Turk and Liu 2018)."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import torch
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError, check_keys
from skillstack.core.schedules import Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.learners.regularizers.regularizer import Actions, Regularizer

# `swap` lists pairs of dimensions that change places, and `negate` dimensions that change sign. Or
# `matrix` lists the rows of M, where the mirror image of x is Mx.
MirrorMap: TypeAlias = Mapping[str, Sequence]


class Mirror(nn.Module):
    """A reflection of vectors, which undoes itself."""

    _matrix: Tensor

    def __init__(self, key: str, entries: MirrorMap | None, size: int):
        super().__init__()
        entries = entries or {}
        check_keys(f"{key}.", entries, ["swap", "negate", "matrix"])
        make = _given_matrix if "matrix" in entries else _signed_permutation
        self.register_buffer("_matrix", make(key, entries, size), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        return values @ self._matrix.T


def _given_matrix(key: str, entries: MirrorMap, size: int) -> Tensor:
    if len(entries) > 1:
        raise SkillstackError(f"{key} takes a matrix, or swap and negate, but not both.")
    try:
        matrix = torch.as_tensor(entries["matrix"], dtype=torch.float32)
    except (TypeError, ValueError) as error:
        raise SkillstackError(f"{key}.matrix must be a list of rows of numbers.") from error
    if matrix.shape != (size, size) or not (matrix @ matrix).allclose(torch.eye(size), atol=1e-3):
        raise SkillstackError(f"{key}.matrix must be {size} by {size}, and its own inverse.")
    return matrix


def _signed_permutation(key: str, entries: MirrorMap, size: int) -> Tensor:
    pairs, negated = entries.get("swap", []), entries.get("negate", [])
    lists = isinstance(pairs, Sequence) and isinstance(negated, Sequence)
    if not lists or not all(isinstance(each, Sequence) and len(each) == 2 for each in pairs):
        raise SkillstackError(f"{key} must look like {{swap: [[0, 3], [1, 4]], negate: [2]}}.")
    swapped = [index for pair in pairs for index in pair]
    for index in [*swapped, *negated]:
        if not isinstance(index, int) or not 0 <= index < size:
            raise SkillstackError(f"{key} has {size} entries, so no entry {index!r}.")
    if len(set(swapped)) < len(swapped):
        raise SkillstackError(f"{key}.swap names an entry twice.")
    order, signs = torch.arange(size), torch.ones(size)
    signs[list(negated)] = -1
    for left, right in pairs:
        if signs[left] != signs[right]:
            raise SkillstackError(f"{key} swaps {left} and {right}: negate both or neither.")
        order[left], order[right] = right, left
    return signs[:, None] * torch.eye(size)[order]


class MirrorSymmetry(Regularizer):
    """The squared distance between the action in the mirrored state and the mirrored action.

    observation: a map for each group that a mirror changes.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        observation: Mapping[str, MirrorMap],
        action: MirrorMap,
        command: MirrorMap | None = None,
        weight: Schedule = 1.0,
    ):
        super().__init__(interface, weight=weight)
        check_keys("observation.", observation, interface.observations)
        self.groups = list(observation)
        self.observation = nn.ModuleList(
            Mirror(f"observation.{name}", entries, interface.observations[name])
            for name, entries in observation.items()
        )
        self.action = Mirror("action", action, interface.action.size)
        self.command = Mirror("command", command, interface.command.size)

    def loss(self, actions: Actions) -> Tensor:
        seen = dict(actions.rows["observation"].items())
        for name, mirror in zip(self.groups, self.observation, strict=True):
            seen[name] = mirror(seen[name])
        mirrored = actions.at(seen, self.command(actions.rows["command"]))
        return (mirrored - self.action(actions.now)).square().sum(-1).mean()
