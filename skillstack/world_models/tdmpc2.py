"""TD-MPC2's networks (Hansen, Su and Wang 2024).

The encoder, the dynamics and the termination head never see the command: they model the world.
The reward, the values and the policy prior do.
"""

import copy
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, NamedTuple

import torch
from annotated_types import Ge
from torch import Tensor, nn

from skillstack.core.compilation.tracing import is_tracing
from skillstack.core.settings import Count, Few, Fraction, Positive, Settings, Size
from skillstack.core.spaces import Space
from skillstack.networks.blocks import mlp
from skillstack.networks.heads import squashed_log_prob
from skillstack.networks.inputs import Inputs
from skillstack.networks.two_hot import TwoHot
from skillstack.world_models.encoder import Encoder, latent_network

MIN_LOG_STD, MAX_LOG_STD = -10.0, 2.0


class PriorAction(NamedTuple):
    sample: Tensor
    log_prob: Tensor


@dataclass(frozen=True)
class LatentModelSettings(Settings):
    width: Size = 128
    latent_size: Size = 64
    simplex_size: Count = 8
    """The latent state is made of softmaxes of this size."""
    q_heads: Annotated[Few, Ge(2)] = 2
    bins: Annotated[Size, Ge(2)] = 101
    symlog_limit: Positive = 10.0
    """Rewards and values may reach e^limit - 1 in size."""
    dropout: Fraction = 0.0
    """In the Q heads."""


class LatentModel(nn.Module):
    def __init__(self, inputs: Inputs, command: Space, action: Space, sizes: LatentModelSettings):
        super().__init__()
        width, bins = sizes.width, sizes.bins
        encoder = Encoder(inputs, width, sizes.latent_size, sizes.simplex_size)
        self.encoder, self.action_space = encoder, action
        self.two_hot = TwoHot(bins, sizes.symlog_limit)
        latent = encoder.latent_size
        everything = latent + action.size + command.size
        self.dynamics = latent_network(latent + action.size, width, latent, encoder.simplex_size, 2)
        self.reward = mlp(everything, width, bins, zero_output=True)
        self.termination = mlp(latent, width, 1, depth=1)
        nn.init.constant_(self.termination.get_parameter("3.bias"), -4)  # it is rare
        self.policy = mlp(latent + command.size, width, 2 * action.size)
        self.q = nn.ModuleList(
            mlp(everything, width, bins, dropout=sizes.dropout, zero_output=True)
            for _ in range(sizes.q_heads)
        )
        self.target_q = copy.deepcopy(self.q).requires_grad_(False)

    def next(self, latent: Tensor, action: Tensor) -> Tensor:
        return self.dynamics(torch.cat([latent, action], dim=-1))

    def rollout(self, latent: Tensor, actions: Tensor) -> Tensor:
        """`latent`, and the state after each of `actions`: [length + 1, ..., size]."""
        return torch.stack(list(accumulate(actions, self.next, initial=latent)))

    def reward_logits(self, latent: Tensor, action: Tensor, command: Tensor) -> Tensor:
        return self.reward(torch.cat([latent, action, command], dim=-1))

    def termination_logit(self, next_latent: Tensor) -> Tensor:
        return self.termination(next_latent)[..., 0]

    def q_logits(self, latent: Tensor, action: Tensor, command: Tensor) -> Tensor:
        """Every head's: [heads, ..., bins]."""
        inputs = torch.cat([latent, action, command], dim=-1)
        return torch.stack([head(inputs) for head in self.q])

    def q_pair(
        self, latent: Tensor, action: Tensor, command: Tensor, *, target: bool = False
    ) -> Tensor:
        """The values of two heads picked at random: [2, ...]."""
        heads = self.target_q if target else self.q
        inputs = torch.cat([latent, action, command], dim=-1)
        if len(heads) > 2 and is_tracing():  # the graph must serve every pair
            logits = torch.stack([head(inputs) for head in heads])
            chosen = torch.rand(len(heads), device=logits.device).topk(2).indices
            return self.two_hot.decode(logits[chosen])
        pair = torch.randperm(len(heads))[:2].tolist() if len(heads) > 2 else (0, 1)
        return self.two_hot.decode(torch.stack([heads[index](inputs) for index in pair]))

    def mode(self, latent: Tensor, command: Tensor) -> Tensor:
        """The prior's action without noise."""
        mean, _ = self.policy(torch.cat([latent, command], dim=-1)).chunk(2, dim=-1)
        return self.action_space.project(mean.tanh())

    def sample(self, latent: Tensor, command: Tensor) -> Tensor:
        """An action of the prior's, where its density is not needed."""
        *_, unsquashed = self._draw(latent, command)
        return self.action_space.project(unsquashed.tanh())

    def prior(self, latent: Tensor, command: Tensor) -> PriorAction:
        noise, log_std, unsquashed = self._draw(latent, command)
        return PriorAction(
            sample=self.action_space.project(unsquashed.tanh()),
            log_prob=squashed_log_prob(noise, log_std, unsquashed),
        )

    def _draw(self, latent: Tensor, command: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean, raw = self.policy(torch.cat([latent, command], dim=-1)).chunk(2, dim=-1)
        log_std = MIN_LOG_STD + (MAX_LOG_STD - MIN_LOG_STD) * (raw.tanh() + 1) / 2
        noise = torch.randn_like(mean)
        return noise, log_std, mean + log_std.exp() * noise
