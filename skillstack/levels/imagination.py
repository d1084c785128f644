"""A level's reward for transitions that a model has imagined."""

from collections.abc import Callable, Mapping, Sequence

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import NeedsAnotherLearner
from skillstack.core.groups import Groups
from skillstack.levels.interface import Interface


class RewardFunction:
    """reward: the sum of the objectives' rewards for a batch of transitions.

    groups: the observation groups that they read, and that a model must therefore predict.
    """

    def __init__(
        self,
        reward: Callable[[TensorDict], Tensor],
        groups: Mapping[str, int],
        interface: Interface,
    ):
        self._reward, self.groups, self._interface = reward, dict(groups), interface

    def __call__(
        self,
        path: Sequence[Groups],
        command: Tensor,
        action: Tensor,
        env_reward: Tensor,
        terminated: Tensor,
    ) -> Tensor:
        """The reward of each step, with its gradient: [steps, batch].

        path: the observations from the first step's start to the last one's end.
        command: [batch, size], held throughout. The rest are [steps, batch, ...].
        """
        observations = {name: torch.stack([each[name] for each in path]) for name in self.groups}
        transitions = TensorDict(
            observation={name: each[:-1] for name, each in observations.items()},
            next_observation={name: each[1:] for name, each in observations.items()},
            command=command.expand(len(action), -1, -1),
            action=action,
            env_reward=env_reward,
            duration=torch.full_like(env_reward, self._interface.action_steps),
            terminated=terminated,
            batch_size=env_reward.shape,
        )
        return self._reward(transitions)

    def check(self) -> None:
        """Fail now, with a message, if an objective cannot reward an imagined step."""
        if images := self.groups.keys() & self._interface.images.keys():
            raise NeedsAnotherLearner(f"The reward needs predictions of the image '{min(images)}'.")

        def ones(*shape: int) -> Tensor:
            return torch.ones(shape, requires_grad=True)

        path = [{name: ones(2, size) for name, size in self.groups.items()}] * 2
        command, action = self._interface.command, self._interface.action
        try:
            with torch.random.fork_rng(devices=[]):
                self(path, command.sample(2), ones(1, 2, action.size), ones(1, 2), ones(1, 2) < 0)
        except (KeyError, RuntimeError) as error:
            raise NeedsAnotherLearner(
                "An objective cannot reward imagined transitions, which carry gradients and hold "
                f"only what a model predicts: {str(error.args[0]).splitlines()[0]}"
            ) from error
