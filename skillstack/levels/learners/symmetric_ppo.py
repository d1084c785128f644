"""PPO with networks that are mirror-symmetric by construction (Abdolhosseini et al. 2019, NET)."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError, check_keys
from skillstack.levels.interface import Interface
from skillstack.levels.learners.mirrors import read_mirrors
from skillstack.levels.learners.ppo import PPO
from skillstack.levels.part import Metrics
from skillstack.networks.heads import Gaussian
from skillstack.networks.inputs import Inputs, VelocityInputs


class Symmetric(nn.Module):
    """g(x) = (f(x) + N f(M x)) / 2, so that g(M x) = N g(x). While N is 0, g is only f / 2."""

    input_mirror: Tensor  # M
    output_mirror: Tensor  # N

    def __init__(self, network: nn.Module, inputs: int, outputs: int):
        super().__init__()
        self.network = network
        self.register_buffer("input_mirror", torch.zeros(inputs, inputs))
        self.register_buffer("output_mirror", torch.zeros(outputs, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        direct, mirrored = self.network(torch.stack([inputs, inputs @ self.input_mirror.T]))
        return (direct + mirrored @ self.output_mirror.T) / 2


class SymmetricPPO(PPO):
    """What it learns with one leg it knows with the other, and it cannot learn a limp.

    The environment gives the reflection, as `read_mirrors` describes. For a lopsided robot, it
    learns as PPO does. A reflection negates every second entry of a command, such as y. `settings`
    are those of PPO.
    """

    actor: Symmetric
    critic: Symmetric

    def __init__(self, interface: Interface, **settings: Any):
        check_keys("", settings, inspect.signature(PPO).parameters)
        super().__init__(interface, **settings)
        if self.critic_inputs.images or not isinstance(self.head, Gaussian):
            raise SkillstackError("SymmetricPPO needs continuous actions, and reads no images.")
        self._group_mirrors: dict[str, Tensor] = {}

    def read_metadata(self, metadata: Mapping[str, Any]) -> None:
        like = self.actor.input_mirror
        if not (given := read_mirrors("SymmetricPPO", metadata, like)):
            return
        self.actor.output_mirror.copy_(given["action"])
        self.critic.output_mirror.fill_(1)
        self._group_mirrors = {
            x: given.get(x, torch.eye(size).to(like)) for x, size in self.groups.items()
        }
        self.actor.input_mirror.copy_(self._mirror_of(self.actor_inputs))
        self.critic.input_mirror.copy_(self._mirror_of(self.critic_inputs))

    def update(self, rollout: TensorDict) -> Metrics:
        metrics = super().update(rollout)
        if mirrors := self._group_mirrors:  # so that standardising commutes with the reflection
            mirrored = {name: rollout["observation", name] @ x.T for name, x in mirrors.items()}
            self.actor_inputs.observe(mirrored)
            self.critic_inputs.observe(mirrored)
        return metrics

    def _mirror_of(self, inputs: Inputs) -> Tensor:
        signs = [(-1) ** index for index in range(inputs.size - sum(inputs.vectors.values()))]
        if isinstance(inputs, VelocityInputs):
            signs = list(inputs.MIRROR_SIGNS)
        groups = [self._group_mirrors[name] for name in inputs.vectors]
        return torch.block_diag(*groups, groups[0].new_tensor(signs).diag())

    def _network(self, inputs: int, width: int, depth: int, outputs: int) -> nn.Module:
        return Symmetric(super()._network(inputs, width, depth, outputs), inputs, outputs)
