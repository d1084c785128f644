"""The adapter from other people's vector environments to `VecEnv`.

It takes Gymnasium's, of NumPy arrays or of tensors, and the batched simulators of mjlab, Isaac Lab
and ManiSkill. Tensors stay on their device, and NumPy goes no further than this.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor

from skillstack.core.errors import SkillstackError, located
from skillstack.envs.adapters.finite_values import FiniteValues
from skillstack.envs.adapters.instances import SUCCESS_KEYS, Instances
from skillstack.envs.embodiment import Embodiment
from skillstack.envs.frames import FrameStack
from skillstack.envs.observations import Selection
from skillstack.envs.own_rewards import StepReward
from skillstack.envs.spaces import EnvSpaces
from skillstack.envs.vec_env import Step

FINAL_OBSERVATION_KEYS = ("final_obs", "final_observation")  # ManiSkill's is the second
_REWARD = ""  # which is no group's name


class Environment:
    """Wraps `vector`, in whichever auto-reset mode it has, and gives it tensors if it gives them.

    groups: for each group to make, the indices to cut from a Box or the Dict key to rename.
    "info.goal[0:2]" takes it from the info of `reset`, if `vector` has auto-reset disabled.
    tasks: names that the environments take in turn. The one-hot group `task` says which each has.
    frames: how many of an image's latest frames its group holds.

    An environment of tensors that declares no mode resets in the same step. If it then gives no
    final observation, the last one before it stands in: a time-out bootstraps from V(s) in place
    of V(s'), as in rsl_rl. Such simulators may also end an episode on success while they pay for
    every step near it, as ManiSkill does, which would teach a learner to put success off. So their
    success with a positive reward is a truncation, unless the metadata says `success_is_terminal`.
    """

    def __init__(
        self,
        vector: Any,
        groups: Mapping[str, Selection] | None = None,
        tasks: Sequence[str] = (),
        frames: int = 3,
    ):
        self.vector, self.num_envs = vector, int(_attribute(vector, "num_envs"))
        observations, actions = (
            _gymnasium_space(_attribute(vector, f"single_{name}_space"))
            for name in ("observation", "action")
        )
        self.metadata: Mapping[str, Any] = _attribute(vector, "metadata", {})
        # The simulator's steps in each of this one's, and in the latest, which an ending may cut.
        self.action_repeat = vector.envs[0].action_repeat if isinstance(vector, Instances) else 1
        self.step_lengths: Tensor | int = 1
        self.reward_terms: Mapping[str, Any] = {}  # of the latest step, if its info names them
        self.spaces = self._described(
            EnvSpaces.of(observations, actions, groups or {}, tasks, frames), groups or {}
        )
        self._frames, self._finite = FrameStack(self.spaces.images), FiniteValues(self._describe)
        spec = _attribute(vector, "spec", None)
        self.time_limit: int | None = (spec and spec.max_episode_steps) or _attribute(
            vector, "max_episode_length", None
        )
        self.steps = self.resets = 0
        self.recipe: dict[str, Any] = {}  # the arguments of `make_environment`, if that made it
        self.reports_success = False
        self.reward: StepReward | None = None  # in place of its own
        # A SyncVectorEnv shares its metadata with every other one of the same environment class.
        declared = self.metadata.get("autoreset_mode")
        self._declared_mode = _attribute(vector, "autoreset_mode", declared)
        self._settle(torch.device("cpu"), takes_tensors=False)
        if self.spaces.from_info and self._mode != AutoresetMode.DISABLED:
            raise SkillstackError(
                "A group from info needs single environments, or a vector one with "
                "autoreset_mode=AutoresetMode.DISABLED."
            )
        self._from_info: dict[str, Tensor] = {}

    def _described(self, spaces: EnvSpaces, groups: Mapping[str, Selection]) -> EnvSpaces:
        """With what the environments show of themselves beyond their spaces."""
        envs = _attribute(self.vector, "envs", [self.vector])[: len(spaces.tasks) or 1]
        # The Control Suite's `position` is joint angles, and no place has more than 3 dimensions.
        is_suite = "dm_control" in type(getattr(envs[0], "unwrapped", None)).__module__
        size = 0 if "position" in groups else spaces.groups.get("position", 0)
        spaces = replace(
            spaces,
            embodiment=Embodiment.of(envs, self.action_repeat),
            doubtful_position=size > (0 if is_suite else 3),
        )
        return spaces.with_mirrors(self.metadata["mirror"]) if "mirror" in self.metadata else spaces

    def _settle(self, device: torch.device, takes_tensors: bool) -> None:
        """What only an observation can show."""
        self.device, self._takes_tensors = device, takes_tensors
        default = AutoresetMode.SAME_STEP if takes_tensors else AutoresetMode.NEXT_STEP
        self._mode = AutoresetMode(self._declared_mode or default)
        self.resets_in_step = self._mode != AutoresetMode.NEXT_STEP
        self.task = torch.arange(self.num_envs, device=device) % max(len(self.spaces.tasks), 1)
        self._nowhere = torch.zeros(self.num_envs, dtype=torch.bool, device=device)
        self._resetting, self.fresh = self._nowhere, ~self._nowhere

    def reset(self, seed: int) -> dict[str, Tensor]:
        # Gymnasium gives environment i seed + i: unhashed, neighbouring seeds would share streams.
        first = int(np.random.SeedSequence(seed).generate_state(1)[0] >> 1)
        self.resets += 1
        native, info = self.vector.reset(seed=first)
        example = self.spaces.example(native)
        takes_tensors = isinstance(example, Tensor)
        self._settle(torch.as_tensor(example).device, takes_tensors)
        self._keep(info, self.fresh)
        self._latest = self._checked(self._groups(native))
        return self._frames.restart(self._latest)

    def restart(self, instances: Tensor) -> dict[str, Tensor]:
        """Begin a new episode where the mask `instances` says, and observe every environment."""
        self.fresh = self.fresh | instances
        mask = instances if self._takes_tensors else instances.numpy()
        native, info = self.vector.reset(options={"reset_mask": mask})
        self._keep(info, instances)
        self._latest = self._checked(self._groups(native))
        return self._frames.restart(self._latest, instances)

    def step(self, actions: Tensor) -> Step:
        convert = self.spaces.to_native_tensor if self._takes_tensors else self.spaces.to_native
        native, rewards, terminations, truncations, info = self.vector.step(convert(actions))
        moved = ~self._resetting
        if self.action_repeat > 1:
            self.step_lengths = torch.tensor([each.latest_length for each in self.vector.envs])
        self.steps += (
            self.num_envs if self.resets_in_step else int(moved.sum())
        ) * self.action_repeat
        groups, reward = self._checked(self._groups(native)), self._own(rewards, torch.float32)
        self._finite.record(_REWARD, reward[:, None], self.steps)
        terminated, truncated = (
            self._own(each, torch.bool) for each in (terminations, truncations)
        )
        ended, success = terminated | truncated, self._success(info)
        self.reward_terms = info.get("reward_terms", {})

        before, self._latest, self.fresh = self._latest, groups, ended
        if self._mode == AutoresetMode.NEXT_STEP:
            self._resetting, self.fresh = ended, ~moved
            self._frames.push(groups)
            observation = outcome = self._frames.restart(groups, self.fresh)
            reward, success = reward * moved, success & moved
        elif (ended.is_cpu or self._mode == AutoresetMode.DISABLED) and not ended.any():
            observation = outcome = self._frames.push(groups)
        elif self._mode == AutoresetMode.SAME_STEP:
            outcome = self._frames.push(self._with_final(groups, before, info, ended))
            observation = self._frames.restart(groups, ended)
            if "final_info" in info:
                success = torch.where(ended, self._success(info["final_info"]), success)
        else:
            outcome, observation = self._frames.push(groups), self.restart(ended)
        if self.reward is not None:
            reward = self.reward(before, actions, outcome) * self.step_lengths * moved
            self.reward_terms = {}
        if self._takes_tensors and not self.metadata.get("success_is_terminal"):
            paid = terminated & success & (reward > 0)
            terminated, truncated = terminated & ~paid, truncated | paid
        return Step(outcome, reward, terminated, truncated, success, moved, observation)

    def root_moves(self) -> Tensor:
        """Where each root was before and after the last step, if known: [num_envs, 2, size]."""
        envs = self.vector.envs if isinstance(self.vector, Instances) else []
        if len({each.root_size for each in envs}) != 1:
            return torch.zeros(self.num_envs, 2, 0)
        return torch.tensor(np.array([each.latest_move for each in envs]), dtype=torch.float32)

    def flipped(self) -> Tensor | None:
        """Where the last step has left a MuJoCo body on its back. None if there is no such body."""
        found = _attribute(self.vector, "flipped", lambda: None)()
        return None if found is None else torch.as_tensor(found).cpu()

    def check_finite(self) -> None:
        """Raise if any observation or reward so far was not finite. On the CPU, `step` has."""
        _attribute(self.vector, "check_simulation", lambda: None)()
        self._finite.check()

    def training_state(self) -> dict[str, Any]:
        """Empty, unless the vector environment has these two methods as well."""
        if (save := getattr(self.vector, "training_state", None)) is None:
            return {}
        return {
            "vector": save(),
            "resetting": self._resetting,
            "fresh": self.fresh,
            "frames": self._frames.stacks,
            "latest": self._latest,
        }

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if the episodes could not be put back, and so need a reset."""
        load = getattr(self.vector, "load_training_state", None)
        if not (state and load and load(state["vector"])):
            return False
        self._resetting, self.fresh = (state[key].to(self.device) for key in ("resetting", "fresh"))
        self._frames.stacks, self._latest = (
            {name: values.to(self.device) for name, values in state[key].items()}
            for key in ("frames", "latest")
        )
        self._from_info = {name: self._latest[name] for name in self.spaces.from_info}
        return True

    def close(self) -> None:
        self.vector.close()

    def _own(self, values: Any, dtype: torch.dtype) -> Tensor:
        """A copy, since simulators write each step into the same buffers."""
        copy = torch.asarray(
            values, dtype=dtype, device=self.device, copy=True, requires_grad=False
        )
        return copy if copy.shape == (self.num_envs,) else copy.reshape(self.num_envs)

    def _keep(self, info: Mapping[str, Any], restarted: Tensor) -> None:
        for name, group in self.spaces.from_info.items():
            new = torch.tensor(group.read(info, self.num_envs), device=self.device)
            self._from_info[name] = new.where(restarted[:, None], self._from_info.get(name, new))

    def _groups(self, native: Any, task: Tensor | None = None) -> dict[str, Tensor]:
        with located(f"At environment step {self.steps}"):
            return self.spaces.read(native, self.task if task is None else task) | self._from_info

    def _checked(self, groups: dict[str, Tensor]) -> dict[str, Tensor]:
        for name, values in groups.items():
            if values.is_floating_point():
                self._finite.record(name, values, self.steps)
        return groups

    def _describe(self, name: str, env: int, dimension: int, value: float) -> str:
        if name == _REWARD:
            return f"the reward of instance {env} is not finite: {value}."
        if name in self.spaces.from_info:
            return f"{self.spaces.from_info[name]} of instance {env} is not finite: {value}."
        return self.spaces.sources[name].not_finite(env, dimension, value)

    def _with_final(
        self, groups: dict[str, Tensor], before: dict[str, Tensor], info: Any, ended: Tensor
    ) -> dict[str, Tensor]:
        """`groups`, with the final observation of each episode that has ended."""
        given = next((info[key] for key in FINAL_OBSERVATION_KEYS if key in info), None)
        if given is None and not self._takes_tensors:
            raise SkillstackError(
                "This vector environment resets in the same step, so its info needs "
                "`final_obs`: the last observation of each episode that has ended."
            )
        if given is None:
            final = before
        elif isinstance(given, list) or (isinstance(given, np.ndarray) and given.dtype == object):
            final = {name: values.clone() for name, values in groups.items()}
            for env in ended.nonzero()[:, 0].tolist():  # Gymnasium's: one observation for each
                for name, values in self._groups(given[env], self.task[env]).items():
                    final[name][env] = values[0]
        else:
            final = self._groups(given)
        return self._checked(
            {name: torch.where(ended[:, None], final[name], x) for name, x in groups.items()}
        )

    def _success(self, info: Mapping[str, Any]) -> Tensor:
        for key in SUCCESS_KEYS:
            if key in info:
                self.reports_success, values = True, info[key]
                is_tensor = isinstance(values, Tensor)
                return self._own(values if is_tensor else np.asarray(values, bool), torch.bool)
        return self._nowhere


def _attribute(vector: Any, name: str, *default: Any) -> Any:
    """Of `vector` or of what it wraps. Simulators share these names, but no base class."""
    for owner in (vector, getattr(vector, "unwrapped", vector)):
        if (value := getattr(owner, name, None)) is not None:
            return value
    if not default:
        raise SkillstackError(f"A vector environment needs `{name}`, and {vector} has none.")
    return default[0]


def _gymnasium_space(space: Any) -> gymnasium.Space:
    """mjlab has a Box and a Dict of its own."""
    if isinstance(space, gymnasium.Space):
        return space
    if isinstance(children := getattr(space, "spaces", None), Mapping):
        return gymnasium.spaces.Dict({key: _gymnasium_space(x) for key, x in children.items()})
    low, high = (
        np.broadcast_to(x, space.shape).astype(space.dtype) for x in (space.low, space.high)
    )
    return gymnasium.spaces.Box(low, high, dtype=low.dtype.type)
