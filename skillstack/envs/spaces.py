"""An environment's spaces as the stack sees them, and the way back to its own units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Mirrors
from skillstack.core.settings import Few, checked
from skillstack.core.spaces import Box, Discrete, MultiDiscrete, Space, Unbounded, one_hot
from skillstack.envs.embodiment import Embodiment
from skillstack.envs.info_groups import InfoGroup, info_groups
from skillstack.envs.observations import GroupSource, Selection, find_sources, nested
from skillstack.networks.vision import Image

NativeAction = gymnasium.spaces.Box | gymnasium.spaces.Discrete | gymnasium.spaces.MultiDiscrete
# The keys by which Isaac Lab and mjlab part an observation for an asymmetric actor-critic.
ACTOR_KEYS, CRITIC_KEY = ("policy", "actor"), "critic"


@dataclass(frozen=True)
class EnvSpaces:
    """Stored with a run, so that a policy loads without its environment's code."""

    sources: Mapping[str, GroupSource]
    native_action: NativeAction
    tasks: tuple[str, ...] = ()
    frames: int = 1  # in the stack of each image
    privileged: tuple[str, ...] = ()  # the groups that the environment means for a critic alone
    from_info: Mapping[str, InfoGroup] = field(default_factory=dict)
    embodiment: Embodiment | None = None  # formats 1 and 2 stored none
    # Only a live environment has these two.
    mirrors: Mirrors | None = field(default=None, compare=False)
    doubtful_position: bool = False  # a key named `position`, which may well be no place

    @classmethod
    def of(
        cls,
        observation: gymnasium.Space,
        action: gymnasium.Space,
        groups: Mapping[str, Selection],
        tasks: Sequence[str] = (),
        frames: int = 1,
    ) -> "EnvSpaces":
        frames = checked(Few, "env.frames", frames)
        action = _binary_as_choices(action)
        if not isinstance(action, NativeAction):
            raise SkillstackError(
                "Actions must be a Box, a Discrete, a MultiDiscrete or a MultiBinary, not "
                f"{action}."
            )
        if isinstance(action, gymnasium.spaces.Box) and not np.issubdtype(
            action.dtype, np.floating
        ):
            raise SkillstackError(f"A Box of actions needs floats, not {action}.")
        from_info = info_groups(groups)
        sources = find_sources(observation, {x: groups[x] for x in groups if x not in from_info})
        if taken := sources.keys() & from_info.keys():
            raise SkillstackError(
                f"env.groups.{min(taken)}: the observation already has that group."
            )
        if tasks and "task" in sources:
            raise SkillstackError("env.tasks makes a group `task`, and the observation has one.")
        keys = {name: source.path[0] for name, source in sources.items() if source.path}
        asymmetric = set(keys.values()) & set(ACTOR_KEYS)
        privileged = [x for x, key in keys.items() if key == CRITIC_KEY and x not in groups]
        privileged = privileged if asymmetric else []
        return cls(sources, action, tuple(tasks), frames, tuple(privileged), from_info)

    @property
    def groups(self) -> dict[str, int]:
        sizes = {name: source.size for name, source in self.sources.items()}
        sizes |= {name: each.size for name, each in self.from_info.items()}
        sizes |= {name: math.prod(image) for name, image in self.images.items()}
        return sizes | ({"task": len(self.tasks)} if self.tasks else {})

    @property
    def images(self) -> dict[str, Image]:
        return {
            n: Image(self.frames, *each.image) for n, each in self.sources.items() if each.image
        }

    @property
    def action(self) -> Space:
        if isinstance(self.native_action, gymnasium.spaces.Discrete):
            return Discrete(int(self.native_action.n))
        if isinstance(self.native_action, gymnasium.spaces.MultiDiscrete):
            return MultiDiscrete(self.native_action.nvec.flatten().tolist())
        return (Box if self.native_action.is_bounded() else Unbounded)(self.native_action.low.size)

    def with_mirrors(self, mirror: Mapping[str, Any] | None) -> "EnvSpaces":
        """mirror: a matrix for the `action`, and one for each key of the observation that a
        reflection changes. It is None for a lopsided robot."""
        if mirror is None:
            return replace(self, mirrors=Mirrors({}, None))
        groups = {"task": torch.eye(len(self.tasks))} if self.tasks else {}
        for name, source in self.sources.items():
            key = str(source.path[0]) if source.path else "body"
            if key in mirror and mirror[key] is None:  # its image is not known
                continue
            if (whole := mirror.get(key)) is None:
                groups |= {} if source.image else {name: torch.eye(source.size)}
                continue
            kept = list(source.indices or range(len(whole)))
            matrix = torch.tensor(np.asarray(whole)[np.ix_(kept, kept)]).float()
            if (matrix @ matrix).allclose(torch.eye(len(kept)), atol=1e-3):
                groups[name] = matrix
        return replace(self, mirrors=Mirrors(groups, torch.tensor(mirror["action"]).float()))

    def check_same_actions(self, space: gymnasium.Space) -> None:
        """A policy acts in shares of the bounds that it was trained with."""
        trained, now = self.native_action, _binary_as_choices(space)
        if isinstance(trained, gymnasium.spaces.Box) and isinstance(now, gymnasium.spaces.Box):
            bounds = [trained.low, trained.high], [now.low, now.high]
            same = trained.shape == now.shape and np.allclose(*bounds, atol=0)
        else:
            same = trained == now
        if not same:
            raise SkillstackError(
                f"The environment's actions have changed since training: they were {trained} and "
                f"are {space}."
            )

    def read(self, observation: Any, task: Tensor | int = 0) -> dict[str, Tensor]:
        """An image is one frame. task: an index into `tasks`, for all environments or for each."""
        groups = {name: source.read(observation) for name, source in self.sources.items()}
        if self.tasks:
            first = next(iter(groups.values()))
            index = torch.as_tensor(task).to(first.device).expand(len(first))
            groups["task"] = torch.eye(len(self.tasks), device=first.device)[index]
        return groups

    def to_groups(self, observation: Any, task: Tensor | int = 0) -> dict[str, Tensor]:
        """As `read`, but it refuses values that are not finite, and so waits for their device."""
        groups = self.read(observation, task)
        for name, source in self.sources.items():
            if not (finite := groups[name].isfinite()).all():
                env, dimension = (~finite).nonzero()[0].tolist()
                value = groups[name][env, dimension].item()
                raise SkillstackError(source.not_finite(env, dimension, value))
        return groups

    def example(self, observation: Any) -> np.ndarray | Tensor:
        """One of its arrays, to tell its kind and device by."""
        return next(iter(self.sources.values())).find(observation)

    def is_batch(self, observation: Any) -> bool:
        return self.example(observation).ndim > len(next(iter(self.sources.values())).shape)

    def to_native(self, actions: Tensor) -> np.ndarray:
        """Members of `action`, [num_envs, size], as a NumPy environment takes them."""
        space = self.native_action
        if isinstance(space, gymnasium.spaces.Box):  # NumPy is quicker with so few numbers
            return _scaled(actions.numpy().astype(np.float64), *self._constants.numpy()).astype(
                space.dtype
            )
        return self.to_native_tensor(actions).numpy().astype(space.dtype)

    def from_native(self, actions: np.ndarray) -> Tensor:
        """The inverse of `to_native`, with no clipping."""
        space, given = self.native_action, torch.tensor(np.asarray(actions, np.float64))
        given = given.reshape(-1, *space.shape or ())
        if isinstance(space, gymnasium.spaces.Box):
            low, high = self._constants[:2]
            return (
                (2 * (given - low) / (high - low).clamp(min=1e-12) - 1)
                .reshape(len(given), -1)
                .float()
            )
        counts = [space.n] if isinstance(space, gymnasium.spaces.Discrete) else space.nvec.flat
        indices = (given - self._constants).reshape(len(given), -1).long().unbind(-1)
        return torch.cat(
            [one_hot(x, int(n)) for x, n in zip(indices, counts, strict=True)], -1
        ).float()

    def holds(self, actions: np.ndarray, slack: float) -> bool:
        """Whether native actions are in bounds, but for `slack` of a range."""
        members, space = self.from_native(actions), self.action
        if isinstance(space, Box):
            return isinstance(space, Unbounded) or bool(members.abs().max() <= 1 + 2 * slack)
        return bool((members.sum(-1) == np.size(actions[0])).all())

    def to_observation(self, groups: Mapping[str, Tensor]) -> Any:
        """The inverse of `read`, for any leading dimensions. An array whose entries are not all in
        `groups` is left out."""
        leaves: dict[Any, Any] = {}
        for name, source in self.sources.items():
            if name not in groups or source.image:
                continue
            values = groups[name].numpy(force=True)
            if source.choices:
                leaves[tuple(source.path)] = np.array(source.choices)[values.argmax(-1)]
                continue
            whole = np.full((*values.shape[:-1], *source.shape), np.nan, np.float32)
            flat = leaves.setdefault(tuple(source.path), whole).reshape(*values.shape[:-1], -1)
            flat[..., source.indices or slice(None)] = values
        partial = {tuple(x.path) for name, x in self.sources.items() if name not in groups}
        return nested({path: each for path, each in leaves.items() if path not in partial})

    def to_native_tensor(self, actions: Tensor) -> Tensor:
        """-1 and 1 become a Box's bounds. A dimension that has none is passed on as it is."""
        space = self.native_action
        if isinstance(space, gymnasium.spaces.Discrete):
            return actions.argmax(-1) + int(space.start)
        constants = self._constants.to(actions.device, non_blocking=True)
        if isinstance(space, gymnasium.spaces.MultiDiscrete):
            indices = MultiDiscrete(space.nvec.flatten().tolist()).indices(actions)
            return indices.reshape(-1, *space.shape) + constants
        return _scaled(actions, *constants.to(actions.dtype).unbind())

    @cached_property
    def _constants(self) -> Tensor:
        space = self.native_action
        if not isinstance(space, gymnasium.spaces.Box):
            return torch.tensor(space.start)
        low, high = torch.tensor(np.stack([space.low, space.high])).double()
        # With one bound, the range of width 2 lies against it.
        first = low.where(low.isfinite(), torch.where(high.isfinite(), high - 2, -1))
        return torch.stack([first, high.where(high.isfinite(), first + 2), low, high])

    def to_json(self) -> dict[str, Any]:
        space = self.native_action
        action: dict[str, Any]
        if isinstance(space, gymnasium.spaces.Discrete):
            action = {"n": int(space.n), "start": int(space.start)}
        elif isinstance(space, gymnasium.spaces.MultiDiscrete):
            choices = {"nvec": space.nvec.tolist(), "start": space.start.tolist()}
            action = choices | {"dtype": str(space.dtype)}
        else:
            action = {
                "low": space.low.tolist(),
                "high": space.high.tolist(),
                "dtype": str(space.dtype),
            }
        sources = {name: asdict(source) for name, source in self.sources.items()}
        return {
            "observation": sources,
            "action": action,
            "tasks": list(self.tasks),
            "frames": self.frames,
            "privileged": list(self.privileged),
            "embodiment": self.embodiment and asdict(self.embodiment),
        } | ({"from_info": dict(self.from_info)} if self.from_info else {})

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "EnvSpaces":
        sources = {name: GroupSource(**fields) for name, fields in stored["observation"].items()}
        action, tasks = stored["action"], tuple(stored["tasks"])
        space: NativeAction
        if "n" in action:
            space = gymnasium.spaces.Discrete(action["n"], start=action["start"])
        elif "nvec" in action:
            space = gymnasium.spaces.MultiDiscrete(**action)
        else:
            low, high = (np.array(action[key], dtype=action["dtype"]) for key in ("low", "high"))
            space = gymnasium.spaces.Box(low, high, dtype=low.dtype.type)
        from_info = {name: InfoGroup(*each) for name, each in stored.get("from_info", {}).items()}
        embodiment = stored["embodiment"] and Embodiment(**stored["embodiment"])
        privileged = tuple(stored["privileged"])
        return cls(sources, space, tasks, stored["frames"], privileged, from_info, embodiment)


def _binary_as_choices(space: gymnasium.Space) -> gymnasium.Space:
    if isinstance(space, gymnasium.spaces.MultiBinary):
        return gymnasium.spaces.MultiDiscrete(np.full(space.shape, 2), dtype=np.int8)
    return space


def _scaled(actions: Any, at_minus_one: Any, at_one: Any, low: Any, high: Any) -> Any:
    """Arrays or tensors."""
    share = (actions.reshape(-1, *low.shape) + 1) / 2
    return (at_minus_one * (1 - share) + at_one * share).clip(low, high)
