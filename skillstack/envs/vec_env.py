"""All that training and evaluation know of an environment: a batch of them, in tensors."""

from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from skillstack.envs.spaces import EnvSpaces


class Step(NamedTuple):
    """What a batch of actions led to. Each tensor's first dimension is the environments."""

    outcome: dict[str, Tensor]  # the next observation s', from before any reset
    reward: Tensor
    terminated: Tensor
    truncated: Tensor
    success: Tensor
    # False where a next-step auto-reset ignored the action and began an episode instead.
    moved: Tensor
    observation: dict[str, Tensor]  # what to act on next

    @property
    def ended(self) -> Tensor:
        return self.terminated | self.truncated

    def cpu(self) -> "Step":
        return Step._make(on_cpu(each) if isinstance(each, dict) else each.cpu() for each in self)


def on_cpu(groups: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: values.cpu() for name, values in groups.items()}


class VecEnv(Protocol):
    """It resets finished episodes by itself. No tensor that it has returned changes afterwards."""

    num_envs: int
    spaces: EnvSpaces
    device: torch.device  # of its tensors, from the first `reset` on
    resets_in_step: bool  # if so, every action makes a transition, and `moved` is always true
    action_repeat: int  # the simulator's steps in each of this one's
    step_lengths: Tensor | int  # the same in the latest step, which an episode's end may have cut
    time_limit: int | None  # in this one's steps
    task: Tensor  # each environment's index in `spaces.tasks`
    fresh: Tensor  # where the latest observation is the first of an episode
    steps: int  # simulated so far, summed over the environments
    resets: int  # calls of `reset` so far
    reports_success: bool

    def reset(self, seed: int) -> dict[str, Tensor]: ...

    def restart(self, instances: Tensor) -> dict[str, Tensor]:
        """Begin a new episode where the mask says, and observe every environment."""

    def step(self, actions: Tensor) -> Step:
        """actions: members of `spaces.action`, [num_envs, size]."""

    def root_moves(self) -> Tensor:
        """Where each root was before and after the last step, if known: [num_envs, 2, size]."""

    def flipped(self) -> Tensor | None:
        """Where the last step has left a body on its back, if that is known."""

    def check_finite(self) -> None:
        """Raise if any observation or reward so far was not finite. It waits for the device."""

    def training_state(self) -> dict[str, Any]: ...

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if the episodes could not be put back, and so need a reset."""
