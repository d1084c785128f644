"""Left-right symmetry, as a reflection M of observations, actions and commands.

Abdolhosseini et al. (2019) use it in three ways, and each is here. An off-policy learner also
learns from mirror images of its transitions (`Mirror.augment`). PPO's networks are symmetric by
construction (`networks/symmetric.py`). `MirrorSymmetry` is a loss on the policy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import torch
from annotated_types import Len
from tensordict import TensorDict
from torch import Tensor, nn
from typing_extensions import TypedDict

from skillstack.core.errors import SkillstackError, check_keys
from skillstack.core.groups import Groups
from skillstack.core.settings import Natural, Number, Settings
from skillstack.core.spaces import Discrete, Goals, Space
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface


class MirrorMap(TypedDict, total=False):
    swap: list[Annotated[list[Natural], Len(2, 2)]]  # pairs of dimensions that change places
    negate: list[Natural]  # dimensions that change sign
    matrix: list[list[Number]]  # or else the rows of M, where the mirror image of x is Mx


@dataclass(frozen=True)
class Symmetry(Settings):
    """A learner's `symmetry`: what it learns on one side of the body, it knows on the other.

    A legged robot's or a humanoid's environment supplies the maps. For another body, give each as
    {swap: [[0, 3], [1, 4]], negate: [2]}, or as {matrix: ROWS}.
    """

    observation: Mapping[str, MirrorMap] | None = None
    """A map for each group that a reflection changes."""
    action: MirrorMap | None = None
    """Actions are negated about the middle of their range."""
    command: MirrorMap | None = None
    """By default, goals are reflected as their features are, a discrete command stays, and a skill
    has every second entry negated, so that it comes to mean forwards and then sideways."""

    def mirror(self, interface: Interface, goal_groups: Sequence[str] = ()) -> "Mirror | None":
        """For all the groups of `interface`. None if the environment finds its robot lopsided.

        goal_groups: those that commands are values of, if any.
        """
        sizes = interface.observations
        if interface.images.keys() & sizes.keys():
            raise SkillstackError("A symmetry cannot reflect images.")
        if self.observation is not None or self.action is not None:
            maps = self.observation or {}
            check_keys("observation.", maps, sizes)
            groups = {x: _matrix(f"observation.{x}", maps.get(x), n) for x, n in sizes.items()}
            action = _matrix("action", self.action, interface.action.size)
        elif (given := interface.mirrors) is not None and given.action is not None:
            if cut := sorted(sizes.keys() - given.groups.keys()):
                raise SkillstackError(
                    f"The group '{cut[0]}' has no mirror image: it is a sensor's, or holds entries "
                    "without their twins on the other side. Hide it, cut both or neither, or set "
                    "symmetry=null."
                )
            groups, action = {name: given.groups[name] for name in sizes}, given.action
        elif given is not None or interface.restored:
            return None
        else:
            raise SkillstackError(
                "A symmetry needs its `observation` and `action` maps, unless it is for the bottom "
                "level of a legged robot or a humanoid."
            )
        if self.command is not None:
            command = _matrix("command", self.command, interface.command.size)
            return Mirror(groups, action, command, torch.zeros(len(command)))
        return Mirror(groups, action, *_of_commands(interface.command, goal_groups, groups))


class Mirror(nn.Module):
    """The matrices of a reflection. A command z becomes `command` z + `command_shift`."""

    action: Tensor
    command: Tensor
    command_shift: Tensor

    def __init__(self, groups: Groups, action: Tensor, command: Tensor, command_shift: Tensor):
        super().__init__()
        self._indices = {name: f"group_{index}" for index, name in enumerate(groups)}
        tensors = {"action": action, "command": command, "command_shift": command_shift}
        for name, tensor in (tensors | {self._indices[x]: groups[x] for x in groups}).items():
            self.register_buffer(name, tensor, persistent=False)

    def of_group(self, name: str) -> Tensor:
        return self.get_buffer(self._indices[name])

    def observation(self, observation: Groups) -> dict[str, Tensor]:
        return {name: observation[name] @ self.of_group(name).T for name in self._indices}

    def commands(self, commands: Tensor) -> Tensor:
        return commands @ self.command.T + self.command_shift

    def augment(self, windows: TensorDict) -> TensorDict:
        """Replace (s, z, a, s') by (M s, M z, M a, M s') in half of `windows`, [length, count].

        It comes before the rewards are computed, so those are right whatever M does to z.
        """
        chosen = torch.rand(windows.shape[1], 1, device=self.action.device) < 0.5
        images: dict = {
            "action": windows["action"] @ self.action.T,
            "command": self.commands(windows["command"]),
        }
        for side in SIDES:
            images |= {(side, name): x for name, x in self.observation(windows[side]).items()}
        for key, image in images.items():
            windows[key] = torch.where(chosen, image, windows[key])
        return windows


def _of_commands(space: Space, goal_groups: Sequence[str], groups: Groups) -> tuple[Tensor, Tensor]:
    """The matrix and the shift. Goals need one where their bounds are not symmetric."""
    origin = torch.zeros(space.size)
    if isinstance(space, Goals) and goal_groups:
        features = torch.block_diag(*(groups[name] for name in goal_groups))
        shift = space.member(space.place(origin) @ features.T)
        return (space.member(space.place(torch.eye(space.size)) @ features.T) - shift).T, shift
    sign = 1.0 if isinstance(space, Discrete) else -1.0
    return (sign ** torch.arange(space.size)).diag(), origin


def _matrix(key: str, entries: MirrorMap | None, size: int) -> Tensor:
    entries = entries or {}
    return (_given_matrix if "matrix" in entries else _signed_permutation)(key, entries, size)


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
    swapped = [index for pair in pairs for index in pair]
    for index in [*swapped, *negated]:
        if index >= size:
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
