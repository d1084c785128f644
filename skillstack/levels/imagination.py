"""A level's reward for transitions that a model has imagined."""

from collections.abc import Callable, Sequence
from typing import cast

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError, where_raised
from skillstack.core.groups import Groups
from skillstack.levels.interface import USE_TDMPC2, Interface
from skillstack.levels.part import Part

PROBE = 5, 7  # imagined steps and starts. No usual size of a group could pass for either.


class RewardFunction:
    """reward: the sum of the objectives' rewards for a batch of transitions."""

    def __init__(
        self,
        reward: Callable[[TensorDict], Tensor],
        objectives: nn.Module,
        interface: Interface,
    ):
        self._reward, self.objectives, self._interface = reward, objectives, interface
        # Those that they read, and that a model must therefore predict.
        read = (cast(Part, each).groups for each in objectives.children())
        self.groups = {name: size for groups in read for name, size in groups.items()}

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
            raise SkillstackError(
                f"The reward needs predictions of the image '{min(images)}'. {USE_TDMPC2}"
            )
        try:
            self._try(with_gradients=False)
        except KeyError as error:
            raise SkillstackError(
                "An objective cannot reward imagined transitions, which hold only what a model "
                f"predicts, and only the groups that it declares: {_first_line(error)}"
            ) from error
        except (RuntimeError, TypeError, ValueError, IndexError, AttributeError) as error:
            raise SkillstackError(
                f"An objective's reward failed, on a batch of shape {PROBE}: {where_raised(error)}"
            ) from error
        try:
            self._try(with_gradients=True)
        except RuntimeError as error:
            raise SkillstackError(
                "An objective cannot reward imagined transitions, which carry gradients: "
                f"{_first_line(error)} {USE_TDMPC2}"
            ) from error

    def _try(self, with_gradients: bool) -> None:
        def ones(*shape: int) -> Tensor:
            return torch.ones(shape, requires_grad=with_gradients)

        steps, count = PROBE
        path = [{name: ones(count, size) for name, size in self.groups.items()}] * (steps + 1)
        command, action = self._interface.command, ones(*PROBE, self._interface.action.size)
        with torch.random.fork_rng(devices=[]), torch.set_grad_enabled(with_gradients):
            self(path, command.sample(count), action, ones(*PROBE), ones(*PROBE) < 0)


def _first_line(error: Exception) -> str:
    return str(error.args[0]).splitlines()[0]
