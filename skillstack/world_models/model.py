"""The world model of a level: p(s', r, k, termination | s, a), in the space of observations.

It sees neither the level's command nor its objectives. So one real transition teaches it what holds
under every command, and it outlives any reward. A run stores it apart from the policy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.core.rotations import turned
from skillstack.core.settings import Count, Few, Settings, Size
from skillstack.core.transitions import has_next_observation
from skillstack.networks.inputs import Inputs
from skillstack.networks.linear import Linear
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Vision

MIN_STD, STD_LOSS_WEIGHT = 1e-3, 0.1
UNTRAINED_END_LOGIT = -5.0  # termination is rare
SCALARS, ENDS = 2, 2  # the reward and the duration; termination and failure


class Prediction(NamedTuple):
    """Of one decision. Above the bottom level, that is a command, held until control comes back."""

    observation: Groups
    duration: Tensor | float  # in environment steps
    failure: Tensor | None = None  # the probability that the episode terminates without success
    termination: Tensor | None = None  # and that it terminates at all
    env_reward: Tensor | None = None


@dataclass(frozen=True)
class ModelShape(Settings):
    """All that is needed to build a model for its weights."""

    inputs: Mapping[str, Count]  # the groups that it reads. A move seldom depends on the position.
    outputs: Mapping[str, Count]  # the groups that it predicts
    action_size: Count
    width: Size
    depth: Few = 2
    angles: Sequence[str] = ()  # of the inputs, those that it reads as sines and cosines
    heading: str | None = None  # a cosine and a sine, in whose frame it and `position` change
    norm_gains: bool = False  # whether LayerNorm has them. Weight decay would shrink them.

    def check_serves(self, wanted: "ModelShape") -> None:
        """A model may predict other groups than a new one would."""
        for name in (each.name for each in fields(self) if each.name != "outputs"):
            if (own := getattr(self, name)) != getattr(wanted, name):
                raise SkillstackError(
                    f"The given model has {name}={own}, and these settings ask for "
                    f"{getattr(wanted, name)}."
                )


class Model(nn.Module):
    """A diagonal Gaussian over y = (s' - s, r, k), standardised, and the chances of an ending.

    k is the decision's duration. Whoever is given the model descends its `losses`.
    """

    _is_scalar: Tensor  # of the dimensions of y

    def __init__(self, shape: ModelShape):
        super().__init__()
        self.shape, size = shape, sum(shape.outputs.values()) + SCALARS
        self.inputs = Inputs(shape.inputs, 0, {}, Vision(), angles=shape.angles)
        self.normalizer, self._heads = Normalizer(size), [size, size, ENDS]
        self.register_buffer("_is_scalar", torch.arange(size) >= size - SCALARS, persistent=False)
        inputs, outputs = self.inputs.size + shape.action_size, sum(self._heads)
        self.network = nn.Sequential()
        for before, after in pairwise([inputs, *[shape.width] * shape.depth]):
            norm = nn.LayerNorm(after, elementwise_affine=shape.norm_gains)
            self.network.extend([Linear(before, after), norm, nn.SiLU()])
        self.network.append(last := nn.Linear(shape.width, outputs))
        # Much of a body's motion is linear: each angle changes by its velocity.
        self.linear = nn.Linear(inputs, outputs, bias=False)
        nn.init.normal_(last.weight, std=0.01)
        nn.init.zeros_(last.bias)
        nn.init.zeros_(self.linear.weight)

    def forward(self, observation: Groups, action: Tensor, noise: bool = False) -> Prediction:
        """The mean or, with `noise`, a reparameterised sample, through whose mean gradients pass.

        The next observation has the groups of `observation`. Any that it does not predict stay.
        """
        y, raw_std, logits = self._outputs(observation, action)
        if noise:
            y = y.addcmul(_std(raw_std.detach()), torch.randn_like(y))
        sizes = [*self.shape.outputs.values(), *[1] * SCALARS]
        *changes, reward, duration = self.normalizer.restore(y).split(sizes, dim=-1)
        after = dict(observation)
        for name, change in zip(self.shape.outputs, changes, strict=True):
            if name in after:
                after[name] = after[name] + self._turned(name, change, observation, 1)
        termination, failure = logits.sigmoid().unbind(-1)
        duration = duration.detach()[..., 0].clamp(min=1)
        return Prediction(after, duration, failure, termination, reward[..., 0])

    def observe(self, transitions: TensorDict) -> None:
        self.inputs.observe(transitions["observation"])
        targets = self._targets(transitions)
        self.normalizer.update(targets.where(~targets.isnan(), self.normalizer.mean))

    def meet(self, data: TensorDict) -> None:
        """As `observe`, for a data set. A trained model keeps its units, but for the reward's."""
        if not self.normalizer.count:
            self.observe(data)
        elif (rewards := data["env_reward"]).isfinite().all():
            self.normalizer.set_entry(-SCALARS, rewards.mean(), rewards.var() + 1e-8)

    def losses(self, transitions: TensorDict) -> dict[str, Tensor]:
        """The mean is fitted by squared error, and the deviation by likelihood about that mean.

        One likelihood for both would let the model give up on what is hard to predict, such as
        contacts, by calling it noise (Seitzer et al. 2022).
        """
        mean, raw_std, logits = self._outputs(transitions["observation"], transitions["action"])
        known = has_next_observation(transitions, self.shape.outputs)[..., None] | self._is_scalar
        targets = self.normalizer.standardize(self._targets(transitions))
        known = known & ~targets.isnan()  # a data set may lack the reward
        error = known * (mean - targets.nan_to_num()).square()
        std, terminated = _std(raw_std), transitions["terminated"]
        negative_log_likelihood = error.detach() / (2 * std.square()) + known * std.log()
        ends = torch.stack([terminated, terminated & ~transitions["success"]], dim=-1)
        return {
            "model_loss": error.mean(),
            "std_loss": STD_LOSS_WEIGHT * (std.detach() * negative_log_likelihood).mean(),
            "termination_loss": F.binary_cross_entropy_with_logits(logits, ends.float()),
        }

    def rollout_loss(self, windows: TensorDict) -> Tensor:
        """mean_t ‖ŝ_t - s_t‖² / t, where ŝ follows from the first s and the real actions alone.

        windows: [steps, batch]. The division by t weights steps equally if their errors are
        independent. What remains is a bias, which one step's error hides in its noise.
        """
        seen, errors = dict(windows["observation"][0].items()), []
        for step, real in enumerate(windows.unbind(0), 1):
            seen, after = self(seen, real["action"]).observation, real["next_observation"]
            misses = [
                self._turned(x, seen[x] - after[x], real["observation"], -1)
                for x in self.shape.outputs
            ]
            scaled = torch.cat(misses, dim=-1) / self.normalizer.std[:-SCALARS]
            errors.append(scaled.square().mean(-1) / step)
        known = windows["valid"] & has_next_observation(windows, self.shape.outputs)
        return (known * torch.stack(errors)).mean()

    def within(self, groups: Mapping[str, int]) -> "Model":
        """Itself or, for an environment that lacks some of its outputs, a copy without them."""
        outputs = {x: size for x, size in self.shape.outputs.items() if groups.get(x) == size}
        if outputs == self.shape.outputs:
            return self
        kept = [name in outputs for name, size in self.shape.outputs.items() for _ in range(size)]
        of_y = torch.tensor([*kept, *[True] * SCALARS])
        of_heads, last = torch.cat([of_y, of_y, of_y[-ENDS:]]), len(self.network) - 1
        weights = self.state_dict()
        for key in ("normalizer.mean", "normalizer.variance"):
            weights[key] = weights[key][of_y]
        for key in (f"network.{last}.weight", f"network.{last}.bias", "linear.weight"):
            weights[key] = weights[key][of_heads]
        narrower = Model(replace(self.shape, outputs=outputs))
        narrower.load_state_dict(weights)
        return narrower

    def _outputs(self, observation: Groups, action: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs = self.inputs(observation, action)
        outputs = self.network(inputs) + self.linear(inputs)
        mean, raw_std, logits = outputs.split(self._heads, dim=-1)
        return mean, raw_std, logits + UNTRAINED_END_LOGIT

    def _targets(self, transitions: TensorDict) -> Tensor:
        before, after = transitions["observation"], transitions["next_observation"]
        changes = [self._turned(x, after[x] - before[x], before, -1) for x in self.shape.outputs]
        scalars = [transitions[key][..., None] for key in ("env_reward", "duration")]
        return torch.cat([*changes, *scalars], dim=-1)

    def _turned(self, name: str, change: Tensor, observation: Groups, sign: int) -> Tensor:
        """From the body's frame to the world's, or with a `sign` of -1 back."""
        if (heading := self.shape.heading) is None or name not in ("position", heading):
            return change
        cosine, sine = observation[heading].unbind(-1)
        return turned(change, cosine, sign * sine)


def _std(raw: Tensor) -> Tensor:
    return F.softplus(raw.contiguous()) + MIN_STD
