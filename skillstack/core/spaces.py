"""The spaces of commands and actions. A member of any of them is a float vector."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import torch
import torch.nn.functional as F
from annotated_types import Ge, Le, Len
from torch import Tensor

from skillstack.core.errors import (
    SkillstackError,
)
from skillstack.core.settings import Fraction, Natural, Number, Positive, Settings, Size, checked


@dataclass(frozen=True)
class Space(Settings, ABC):
    """A set of commands or actions, whose members are vectors of `size` numbers."""

    size: Annotated[Natural, Le(16_384)]

    @property
    def rank(self) -> int:
        """The number of directions in which members differ."""
        return self.size

    @abstractmethod
    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        """Members drawn from the uniform prior: [*shape, size]."""

    @abstractmethod
    def project(self, vectors: Tensor) -> Tensor:
        """The nearest members. Gradients pass, so that a continuous learner drives any space."""

    def for_robot(self, robot: Mapping[str, Any]) -> "Space":
        """With the bounds that follow from what the environment says of its robot, if anything."""
        return self

    def sweep(self, count: int) -> Tensor:
        """`count` members that show the space off: in the plane, evenly round the unit circle."""
        if self.size == 1:
            return self.project(torch.linspace(-1, 1, count)[:, None])
        if self.size == 2:
            angles = torch.arange(count) * (2 * math.pi / count)
            return torch.stack([angles.cos(), angles.sin()], dim=-1)
        return self.sample(count)

    def from_user(self, command: Tensor) -> Tensor:
        """The vectors for commands as a user gives them."""
        command = command.reshape(1) if command.ndim == 0 else command
        if command.shape[-1] != self.size or not command.isfinite().all():
            raise SkillstackError(
                f"A command for {self} is {self.size} finite numbers, not {command.tolist()}."
            )
        return command

    def one_from_user(self, command: Any) -> Tensor:
        """The vector for one command as it is typed in a config."""
        try:
            return self.from_user(torch.tensor(command, dtype=torch.float32)).reshape(self.size)
        except (TypeError, ValueError, RuntimeError) as error:
            raise SkillstackError(f"{command!r} is not one command for {self}.") from error

    def label(self, member: Tensor) -> str:
        return ", ".join(f"{round(value, 2) + 0.0:.2f}" for value in member.tolist())


@dataclass(frozen=True)
class Box(Space):
    """Vectors with every dimension from -1 to 1. `Box(0)` is the space of a level with no
    command."""

    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        return torch.rand(*shape, self.size, device=device) * 2 - 1

    def project(self, vectors: Tensor) -> Tensor:
        return vectors.clamp(-1, 1)


@dataclass(frozen=True)
class Unbounded(Box):
    """An environment's actions, where some have no bounds. Only PPO goes beyond -1 and 1."""


@dataclass(frozen=True, init=False)
class Goals(Box):
    """Places between `low` and `high`, which users give in the observation's own units."""

    low: tuple[float, ...]
    high: tuple[float, ...]

    def __init__(self, low: Sequence[Number], high: Sequence[Number]):
        low, high = checked(Sequence[Number], "low", low), checked(Sequence[Number], "high", high)
        if not len(low) == len(high) > 0:
            raise SkillstackError(f"low and high must be lists of one length, not {low}, {high}.")
        if any(start >= end for start, end in zip(low, high, strict=True)):
            raise SkillstackError(f"low ({low}) must be below high ({high}) in every entry.")
        vars(self).update(size=len(low), low=tuple(low), high=tuple(high))

    def place(self, member: Tensor) -> Tensor:
        low, high = self._bounds(member)
        return low + (high - low) * (member + 1) / 2

    def member(self, place: Tensor) -> Tensor:
        low, high = self._bounds(place)
        return 2 * (place - low) / (high - low) - 1

    def _bounds(self, like: Tensor) -> Tensor:
        bounds = torch.tensor([self.low, self.high], dtype=like.dtype)
        return bounds.to(like.device, non_blocking=True)

    def distance(self, place: Tensor, member: Tensor) -> Tensor:
        return (place - self.place(member)).norm(dim=-1)

    def from_user(self, command: Tensor) -> Tensor:
        return self.member(super().from_user(command))

    def label(self, member: Tensor) -> str:
        return super().label(self.place(member))


@dataclass(frozen=True, init=False)
class Velocities(Goals):
    """Horizontal velocities in the world's frame, up to `max_speed`. Users give them in m/s.

    The prior is zero with the probability `standing`. Otherwise it has any direction, and a speed
    from `min_speed` to `max_speed`.
    """

    min_speed: float
    standing: float

    def __init__(
        self, max_speed: Positive = 1.6, min_speed: Positive = 0.3, standing: Fraction = 0.1
    ):
        max_speed = checked(Positive, "max_speed", max_speed)
        min_speed = checked(Positive, "min_speed", min_speed)
        if min_speed > max_speed:
            raise SkillstackError(f"min_speed ({min_speed}) exceeds max_speed ({max_speed}).")
        super().__init__([-max_speed] * 2, [max_speed] * 2)
        vars(self).update(min_speed=min_speed, standing=checked(Fraction, "standing", standing))

    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        share, chance = torch.rand(2, *shape, 1, device=device)
        return self._at(share) * (chance >= self.standing) * Sphere(2).sample(*shape, device=device)

    def project(self, vectors: Tensor) -> Tensor:
        return vectors / vectors.norm(dim=-1, keepdim=True).clamp(min=1)

    def sweep(self, count: int) -> Tensor:
        """Evenly round the circle, at four speeds in turn."""
        shares = torch.tensor([0.6, 0.2, 0.8, 0.4])[torch.arange(count) % 4]
        return self._at(shares[:, None]) * super().sweep(count)

    def is_moving(self, members: Tensor) -> Tensor:
        """A speed of under half of `min_speed` is a command to stand."""
        return members.norm(dim=-1) >= self.min_speed / self.high[0] / 2

    def _at(self, share: Tensor) -> Tensor:
        slowest = self.min_speed / self.high[0]
        return slowest + share * (1 - slowest)


@dataclass(frozen=True, init=False)
class Joystick(Goals):
    """Speeds forwards and to the left, in m/s, and a yaw rate, in rad/s, all in the body's frame.

    limits: the most of each. By default, a leg of length L gives 0.55 and 0.3 of sqrt(g L), and
    0.22 of sqrt(g / L): about 1.0, 0.5 and 1.2 for a Go2.
    The prior is zero with the probability `standing`. Two in five of the others go straight ahead,
    which is what brings a robot up stairs. In the rest, each of the last two is zero a third of
    the time.
    """

    limits: tuple[float, ...] | None
    standing: float

    def __init__(self, limits: Sequence[Positive] | None = None, standing: Fraction = 0.1):
        limits = checked(Annotated[Sequence[Positive], Len(3, 3)] | None, "limits", limits)
        super().__init__([-each for each in limits or [1] * 3], limits or [1] * 3)
        vars(self).update(
            limits=limits and tuple(limits), standing=checked(Fraction, "standing", standing)
        )

    @staticmethod
    def is_moving(command: Tensor) -> Tensor:
        return command.abs().amax(-1) > 0

    def for_robot(self, robot: Mapping[str, Any]) -> "Joystick":
        if self.limits is not None:
            return self
        if (length := robot.get("leg_length")) is None:
            raise SkillstackError(
                "This environment is no legged robot's, so give the joystick's limits."
            )
        speed = math.sqrt(9.81 * length)
        return Joystick(
            [round(x, 3) for x in (0.55 * speed, 0.3 * speed, 0.22 * speed / length)],
            self.standing,
        )

    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        x, y, yaw = super().sample(*shape, device=device).unbind(-1)
        ahead, sideways, turning, moving, straight = torch.rand(5, *shape, device=device)
        mixed = torch.stack(
            [x * (ahead > 0.15), y * (sideways > 1 / 3), yaw * (turning > 1 / 3)], dim=-1
        )
        forwards = torch.stack([0.25 + 0.75 * x.abs(), 0 * y, 0 * yaw], dim=-1)
        return (
            forwards.where(straight[..., None] < 0.4, mixed) * (moving >= self.standing)[..., None]
        )

    def sweep(self, count: int) -> Tensor:
        """Forwards, standing, each other way alone, and then draws from the prior."""
        plain = 0.7 * torch.tensor(
            [[1, 0, 0], [0, 0, 0], [0, 0, 1], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, -1]]
        )
        return torch.cat([plain, self.sample(count)])[:count]


@dataclass(frozen=True, init=False)
class Placement(Goals):
    """An arm's command: x, y and z in the world, and then 0 to bring the object there, or 1 to let
    go and bring the open hand there. A user may leave out the 0.

    workspace: its lowest and its highest corner. By default, the arm's.
    The prior lets go with the probability `letting_go`, and otherwise is on the table in half of
    its draws.
    """

    workspace: tuple[tuple[float, ...], ...] | None
    letting_go: float

    def __init__(
        self, workspace: Sequence[Sequence[Number]] | None = None, letting_go: Fraction = 0.25
    ):
        corner = Annotated[Sequence[Number], Len(3, 3)]
        workspace = checked(Annotated[Sequence[corner], Len(2, 2)] | None, "workspace", workspace)
        low, high = workspace or ([0] * 3, [1] * 3)
        super().__init__([*low, 0], [*high, 1])
        letting_go = checked(Fraction, "letting_go", letting_go)
        vars(self).update(workspace=workspace and (tuple(low), tuple(high)), letting_go=letting_go)

    def for_robot(self, robot: Mapping[str, Any]) -> "Placement":
        if "workspace" not in robot:
            raise SkillstackError(
                "This command is for an arm's environment, such as skillstack/Arm-v0."
            )
        return Placement(self.workspace or robot["workspace"], self.letting_go)

    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        x, y, z, chance = super().sample(*shape, device=device).unbind(-1)
        lets_go = chance < 2 * self.letting_go - 1
        z = z.where(lets_go | (torch.rand_like(z) < 0.5), -1)
        return torch.stack([x, y, z, 2.0 * lets_go - 1], dim=-1)

    def project(self, vectors: Tensor) -> Tensor:
        """The hand may go a little beyond the workspace, to clear what is in it."""
        return torch.cat([vectors[..., :3].clamp(-2, 2), 2.0 * (vectors[..., 3:] > 0) - 1], dim=-1)

    def sweep(self, count: int) -> Tensor:
        """Places for the object, in turn on the table and in the upper three quarters."""
        members = Box(4).sample(count)
        members[:, 2], members[:, 3] = 0.25 + 0.75 * members[:, 2], -1
        members[::2, 2] = -1
        return members

    def from_user(self, command: Tensor) -> Tensor:
        return super().from_user(F.pad(command, (0, 1)) if command.shape[-1:] == (3,) else command)

    def label(self, member: Tensor) -> str:
        return Space.label(self, self.place(member)[:3]) + ", let go" * bool(member[3] > 0)


@dataclass(frozen=True)
class Sphere(Space):
    """Vectors of length 1."""

    size: Annotated[Size, Ge(2)]
    standing: Fraction = 0.0
    """The share of the prior that is the zero vector instead: the skill that stays where it is."""

    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        directions = self.project(torch.randn(*shape, self.size, device=device))
        if not self.standing:
            return directions
        return directions * (torch.rand(*shape, 1, device=device) >= self.standing)

    def project(self, vectors: Tensor) -> Tensor:
        """Unless zero is a member, it is equally near to all, and goes to the first axis."""
        length = vectors.norm(dim=-1, keepdim=True)
        directions = vectors / length.clamp(min=1e-12)
        if self.standing:
            return directions
        return directions + F.pad((length == 0).to(vectors.dtype), (0, self.size - 1))

    def sweep(self, count: int) -> Tensor:
        """Without zero."""
        return Space.sweep(Sphere(self.size), count)


@dataclass(frozen=True)
class Discrete(Space):
    """`size` choices, as one-hot vectors. Users give the index."""

    size: Annotated[Size, Ge(2)]

    @property
    def rank(self) -> int:
        return self.size - 1

    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        return self._one_hot(torch.randint(self.size, shape, device=device))

    def project(self, vectors: Tensor) -> Tensor:
        straight_through = vectors - vectors.detach()
        return self._one_hot(vectors.argmax(-1)) + straight_through

    def sweep(self, count: int) -> Tensor:
        return self._one_hot(torch.arange(count) % self.size)

    def from_user(self, command: Tensor) -> Tensor:
        if command.ndim > 1 or not torch.isin(command, torch.arange(self.size)).all():
            raise SkillstackError(
                f"A command for {self} is an index from 0 to {self.size - 1}, "
                f"not {command.tolist()}."
            )
        return self._one_hot(command.long())

    def label(self, member: Tensor) -> str:
        return str(int(member.argmax()))

    def _one_hot(self, indices: Tensor) -> Tensor:
        return one_hot(indices, self.size).float()


@dataclass(frozen=True, init=False)
class MultiDiscrete(Space):
    """Several choices at once, as one-hot vectors end to end. Only an environment acts in it."""

    counts: tuple[int, ...]  # of each choice's options

    def __init__(self, counts: Sequence[int]):
        vars(self).update(size=sum(counts), counts=tuple(counts))

    def sample(self, *shape: int, device: torch.device | None = None) -> Tensor:
        return self.project(torch.rand(*shape, self.size, device=device))

    def project(self, vectors: Tensor) -> Tensor:
        indices = self.indices(vectors).unbind(-1)
        one_hots = [one_hot(*pair) for pair in zip(indices, self.counts, strict=True)]
        return torch.cat(one_hots, dim=-1) + (vectors - vectors.detach())

    def indices(self, vectors: Tensor) -> Tensor:
        """[..., size] to [..., choices]."""
        return torch.stack([each.argmax(-1) for each in vectors.split(list(self.counts), -1)], -1)


def one_hot(indices: Tensor, size: int) -> Tensor:
    """PyTorch's reads the indices to check them, which a compiled update cannot."""
    return (indices[..., None] == torch.arange(size, device=indices.device)).long()
