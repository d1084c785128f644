"""A reward that is a function of the user's, in place of an environment's own."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError, suggestion, where_raised
from skillstack.core.groups import Groups
from skillstack.envs.spaces import EnvSpaces


class _Groups(dict):
    def __missing__(self, name: str) -> Tensor:
        raise SkillstackError(
            f"The reward function reads {name!r}, and the groups are {', '.join(self)}."
            f"{suggestion(str(name), self)}"
        )


class StepReward:
    """function(observation, action, next_observation), of one step of the simulator.

    Observations are groups of tensors, [batch, size], and actions are in the environment's units.
    """

    def __init__(self, function: Callable[..., Any], spaces: EnvSpaces):
        if not callable(function):
            raise SkillstackError(f"env.reward must name a function, and not {function!r}.")
        self.function, self.spaces = function, spaces

    @torch.no_grad()
    def __call__(self, observation: Groups, action: Tensor, next_observation: Groups) -> Tensor:
        """action: members of `spaces.action`."""
        before, after = (
            _Groups({x: y.clone() for x, y in each.items()})
            for each in (observation, next_observation)
        )
        try:
            result = self.function(before, self.spaces.to_native_tensor(action), after)
            reward = torch.as_tensor(result).to(action.device, torch.float32)
        except SkillstackError:
            raise
        except Exception as error:
            raise SkillstackError(
                "The reward function, which is called as f(observation, action, next_observation) "
                f"with torch tensors, failed: {where_raised(error)}"
            ) from error
        if reward.shape not in ((len(action),), (len(action), 1)):
            raise SkillstackError(
                f"The reward function must return one number for each of a batch's {len(action)} "
                f"steps, and it gave the shape {list(reward.shape)}."
            )
        if reward.is_cpu and not reward.isfinite().all():
            raise SkillstackError(
                f"The reward function's value is not finite in {int((~reward.isfinite()).sum())} "
                f"of a batch's {len(action)} steps."
            )
        return reward.flatten()


class WithReward(gymnasium.Wrapper):
    """One environment with such a reward. groups: as for `make_environment`."""

    def __init__(self, env: gymnasium.Env, function: Callable[..., Any], groups: Mapping[str, Any]):
        super().__init__(env)
        self._spaces = EnvSpaces.of(env.observation_space, env.action_space, groups)
        self._reward = StepReward(function, self._spaces)

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        self._groups = self._spaces.read(observation)
        return observation, info

    def step(self, action: Any) -> Any:
        observation, _, *rest = self.env.step(action)
        before, self._groups = self._groups, self._spaces.read(observation)
        reward = self._reward(before, self._spaces.from_native(action), self._groups)
        return observation, float(reward), *rest
