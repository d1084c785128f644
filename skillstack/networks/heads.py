"""What a policy network's outputs mean: distributions over an action space.

A head works with *draws*, which keep all that their density needs. `action` turns a draw into a
member of the space, and may lose some of that by clipping, squashing or projecting.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributions import Distribution, Independent, Normal, OneHotCategorical

from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import MultiDiscrete, Space, Unbounded

MIN_LOG_STD, MAX_LOG_STD = -5.0, 2.0


def squashed_log_prob(noise: Tensor, log_std: Tensor, unsquashed: Tensor) -> Tensor:
    """The log-density of tanh(u), where u = mean + exp(log_std) * noise. [..., size] to [...].

    The tanh's log-slope is 2 (log 2 - u - softplus(-2u)), where log(1 - tanh²) would underflow.
    """
    terms = 2 * (unsquashed + F.softplus(-2 * unsquashed)) - 0.5 * noise.square() - log_std
    return terms.sum(-1) - noise.shape[-1] * (0.5 * math.log(2 * math.pi) + math.log(4))


class Expectation(NamedTuple):
    """E[f(action)] is estimated by (weights * f(actions)).sum(0), and gradients pass through it."""

    actions: Tensor  # [n, batch, size]
    weights: Tensor  # [n, batch]
    log_probs: Tensor  # [n, batch]


class Head(nn.Module, ABC):
    """Reads `inputs` outputs of a network."""

    def __init__(self, space: Space, inputs: int):
        super().__init__()
        self.space, self.inputs = space, inputs

    @abstractmethod
    def forward(self, outputs: Tensor) -> Distribution:
        """The distribution of draws."""

    def sample(self, outputs: Tensor) -> Tensor:
        """A draw, with no gradient."""
        return self(outputs).sample()

    def action(self, draw: Tensor) -> Tensor:
        return self.space.project(draw)

    def mean(self, outputs: Tensor) -> Tensor:
        """The action without noise, before any clipping that would stop its gradient."""
        return self(outputs).mean


class Gaussian(Head):
    """A standard deviation that does not depend on the state, as is usual for PPO."""

    def __init__(self, space: Space, initial_std: float):
        super().__init__(space, space.size)
        self.log_std = nn.Parameter(torch.full((space.size,), math.log(initial_std)))

    def forward(self, outputs: Tensor) -> Distribution:
        return _diagonal(outputs, self.log_std)

    def sample(self, outputs: Tensor) -> Tensor:
        return torch.randn_like(outputs).mul_(self.log_std.detach().exp()).add_(outputs.detach())

    def action(self, draw: Tensor) -> Tensor:
        return draw if isinstance(self.space, Unbounded) else self.space.project(draw)


class SquashedGaussian(Head):
    """Actions are the tanh of draws, as is usual for SAC.

    max_std: a soft limit, under which a standard deviation s becomes 1 / (1 / s + 1 / max_std).
    """

    def __init__(self, space: Space, max_std: Schedule[float] | None = None):
        super().__init__(space, 2 * space.size)
        self.max_std = None if max_std is None else Scheduled(max_std)

    def forward(self, outputs: Tensor) -> Distribution:
        return _diagonal(*self._split(outputs))

    def _split(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = outputs.chunk(2, dim=-1)
        if self.max_std is not None:
            log_std = -((-log_std).exp() + 1 / self.max_std.value).log()
        return mean, log_std.clamp(MIN_LOG_STD, MAX_LOG_STD)

    def action(self, draw: Tensor) -> Tensor:
        return self.space.project(draw.tanh())

    def mean(self, outputs: Tensor) -> Tensor:
        return self(outputs).mean.tanh()

    def mode(self, outputs: Tensor) -> Tensor:
        """The likeliest draw."""
        return outputs.chunk(2, dim=-1)[0]

    def rsample(self, outputs: Tensor, noise: Tensor | None = None) -> Tensor:
        """A draw through which gradients pass, from standard normal `noise`."""
        mean, log_std = self._split(outputs)
        return mean.addcmul(log_std.exp(), torch.randn_like(mean) if noise is None else noise)

    def squashed_log_prob(self, outputs: Tensor, draw: Tensor) -> Tensor:
        """The log-density of tanh(`draw`)."""
        mean, log_std = self._split(outputs)
        return squashed_log_prob((draw - mean) / log_std.exp(), log_std, draw)

    def expectation(self, outputs: Tensor) -> Expectation:
        """One reparameterised sample, with its density after the tanh."""
        mean, log_std = self._split(outputs[None])
        noise = torch.randn_like(mean)
        draw = mean.addcmul(log_std.exp(), noise)
        log_prob = squashed_log_prob(noise, log_std, draw)
        return Expectation(self.action(draw), torch.ones_like(log_prob), log_prob)


class Categorical(Head):
    def __init__(self, space: Space):
        super().__init__(space, space.size)

    def forward(self, outputs: Tensor) -> Distribution:
        return OneHotCategorical(logits=outputs, validate_args=False)

    def expectation(self, outputs: Tensor) -> Expectation:
        """Every action, and so exact."""
        log_probs = outputs.log_softmax(-1).T
        actions = torch.eye(self.space.size, device=outputs.device)[:, None]
        return Expectation(actions.expand(-1, len(outputs), -1), log_probs.exp(), log_probs)


class MultiCategorical(Head):
    """Independent choices. A draw is [..., choices, most options], with impossible padding."""

    _columns: Tensor

    def __init__(self, space: MultiDiscrete):
        super().__init__(space, space.size)
        self._shape = len(space.counts), max(space.counts)
        real = torch.arange(max(space.counts)) < torch.tensor(space.counts)[:, None]
        self.register_buffer("_columns", real.flatten().nonzero()[:, 0], persistent=False)

    def forward(self, outputs: Tensor) -> Distribution:
        padding = outputs.new_full((*outputs.shape[:-1], math.prod(self._shape)), -1e9)
        logits = padding.index_copy(-1, self._columns, outputs).unflatten(-1, self._shape)
        each = OneHotCategorical(logits=logits, validate_args=False)
        return Independent(each, 1, validate_args=False)

    def action(self, draw: Tensor) -> Tensor:
        return draw.flatten(-2).index_select(-1, self._columns)

    def mean(self, outputs: Tensor) -> Tensor:
        return self.action(self(outputs).mean)


class _Normal(Normal):
    def sample(self, sample_shape: Any = ()) -> Tensor:
        """`torch.normal` would wait for a GPU, to check the deviations."""
        return self.rsample(sample_shape).detach()


def _diagonal(mean: Tensor, log_std: Tensor) -> Distribution:
    return Independent(_Normal(mean, log_std.exp(), validate_args=False), 1, validate_args=False)
