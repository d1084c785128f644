"""MPPI: the trajectory search behind both planners, for all environments at once."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.settings import Count, Many, NotNegative, Positive, Settings, Size
from skillstack.core.spaces import Space


def rollout_return(
    rewards: Tensor, terminated: Tensor | None, value: Tensor, discount: float
) -> Tensor:
    """The return of imagined steps and of the `value` after them, cut at the first termination.

    rewards, terminated (None if nothing does): [horizon, ...]; value and the result: [...].
    """
    for step in reversed(range(len(rewards))):
        later = value if terminated is None else value * ~terminated[step]
        value = rewards[step].add(later, alpha=discount)
    return value


@dataclass(frozen=True)
class MPPI(Settings):
    """Refits a Gaussian over action sequences to its best samples (Williams et al. 2015).

    An elite's weight is exp(`temperature` * its return), as in TD-MPC2.
    """

    horizon: Size = 3
    """The actions in a sequence."""
    samples: Many = 64
    elites: Count = 8
    iterations: Many = 3
    temperature: NotNegative = 0.5
    """Higher is greedier."""
    min_std: NotNegative = 0.05
    max_std: Positive = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elites > self.samples:
            raise SkillstackError(f"elites ({self.elites}) exceeds samples ({self.samples}).")
        if self.min_std > self.max_std:
            raise SkillstackError(f"min_std ({self.min_std}) exceeds max_std ({self.max_std}).")

    def __call__(
        self,
        score: Callable[[Tensor], Tensor],
        space: Space,
        mean: Tensor,
        seeds: Tensor | None = None,
        explore: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """The actions to take, [num_envs, size], and the `mean` to start the next search from.

        score: action sequences [horizon, num_envs, n, size] to returns [num_envs, n].
        mean: [num_envs, horizon, size].
        seeds: sequences, shaped like `score`'s, that compete with the samples in every iteration.
        """
        mean = mean.transpose(0, 1)[:, :, None]
        std = torch.full_like(mean, self.max_std)
        seed_returns = None
        for _ in range(self.iterations):
            noise = torch.randn(*mean.shape[:2], self.samples, space.size, device=mean.device)
            actions = space.project(mean + std * noise)
            candidates = actions if seeds is None else torch.cat([actions, seeds], 2)
            if seed_returns is None:  # seeds are scored once, in the first samples' call
                returns = score(candidates)
                seed_returns = returns[:, self.samples :]
            else:
                returns = torch.cat([score(actions), seed_returns], 1)
            best, index = returns.topk(self.elites, dim=1)
            elites = candidates.take_along_dim(index[None, :, :, None], dim=2)
            weights = (self.temperature * best).softmax(1)[:, :, None]
            mean = (weights * elites).sum(2, keepdim=True)
            variance = (weights * (elites - mean).square()).sum(2, keepdim=True)
            std = variance.sqrt().clamp(self.min_std, self.max_std)

        mean, std = mean[:, :, 0], std[:, :, 0]
        action = mean[0] + std[0] * torch.randn_like(mean[0]) if explore else mean[0]
        shifted = torch.cat([mean[1:], torch.zeros_like(mean[:1])])
        return space.project(action), shifted.transpose(0, 1)
