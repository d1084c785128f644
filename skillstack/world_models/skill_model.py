"""DADS's skill dynamics q(s' - s | context, skill): what a skill does to the features."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import torch
import torch.nn.functional as F
from annotated_types import Le
from torch import Tensor, nn

from skillstack.core.groups import Groups, join
from skillstack.core.rotations import turned
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import Few, Natural, Positive, Settings, Size
from skillstack.networks.blocks import mlp
from skillstack.networks.normalizers import Normalizer
from skillstack.world_models.skill_encoder import SkillEncoder


class Mixture(NamedTuple):
    """Diagonal Gaussians. log_weights: [..., components]; the rest: [..., components, size]."""

    log_weights: Tensor
    means: Tensor
    stds: Tensor

    @property
    def mean(self) -> Tensor:
        return (self.log_weights.exp()[..., None] * self.means).sum(-2)

    def log_prob(self, value: Tensor) -> Tensor:
        """[..., size] to [...]."""
        parts = value[..., None, :], self.means, self.stds
        # With the few features first, a CPU's vector instructions run along the batch.
        dimensions = max(each.ndim for each in parts)
        value, means, stds = (
            x[(None,) * (dimensions - x.ndim)].movedim(-1, 0).contiguous() for x in parts
        )
        log_normalizer = (stds.log() + 0.5 * math.log(2 * math.pi)).sum(0)
        each = -0.5 * ((value - means) / stds).square().sum(0) - log_normalizer
        return each[..., 0] if each.shape[-1] == 1 else (self.log_weights + each).logsumexp(-1)


@dataclass(frozen=True)
class SkillModelSettings(Settings):
    heading: str | None = None
    """A group with the cosine and sine of a body's yaw. Skills are then in that body's frame."""
    components: Few = 1
    """Of the Gaussian mixture."""
    width: Size = 64
    depth: Annotated[Natural, Le(16)] = 1
    """Its hidden layers. With any, it follows skills that drift to the body's fastest directions,
    and its reward then draws their neighbours there too."""
    std: Schedule[Positive] = 2.0
    """Of q(Δx | z), in units of recent changes. If it is large, the reward is nearly linear in Δx,
    and so favours speed over predictability."""
    learn_std: bool = False
    """If true, `std` is the floor of the learned one."""


class SkillModel(nn.Module):
    """A mixture over the change of the `features` groups in one decision, in standard units.

    Each feature is standardised on its own, so their units do not matter. With `learn_std`, the
    scheduled `std` is the floor of the learned one. With an `encoder`, the groups may be its
    outputs, and the other methods take observations that `encode` has added them to.

    Of the groups `values` it models the next value, and not the change.

    With a `heading`, the change of two features, x and y, is modelled in the body's frame, and
    `predict` turns it back into the world's.
    """

    def __init__(
        self,
        features: Mapping[str, int],
        context: Mapping[str, int],
        skill_size: int,
        settings: SkillModelSettings,
        encoder: SkillEncoder | None = None,
        values: Mapping[str, int] | None = None,
    ):
        super().__init__()
        components, learn_std, heading = settings.components, settings.learn_std, settings.heading
        self.features, self.context, self.learn_std = dict(features), dict(context), learn_std
        self.values = dict(values or {})
        self.predicted = self.features | self.values
        self.size, context_size = sum(self.predicted.values()), sum(context.values())
        self.moving = sum(features.values())  # the first so many dimensions are changes
        self.std = Scheduled(settings.std)
        # Skills speed up as they are learned, so the unit of change follows the recent ones.
        self.change_normalizer = Normalizer(self.size, rate=0.02)
        self.context_normalizer = Normalizer(context_size)
        self._outputs = [1, self.size, self.size if learn_std else 0]
        outputs = components * sum(self._outputs)
        self.network = mlp(
            context_size + skill_size,
            settings.width,
            outputs,
            depth=settings.depth,
            zero_output=True,
        )
        # Components that start equal would get equal gradients and stay so.
        self.offsets = nn.Parameter(0.1 * torch.randn(components, self.size))
        # An untrained model already gives each skill a direction of its own. The policy can follow
        # that map from its first update, where one fitted to random actions would be noise.
        self.linear = nn.Linear(skill_size, self.size, bias=False)
        # In a body's frame, the skill (1, 0) may as well start out as forwards.
        (nn.init.eye_ if heading and skill_size == self.size else nn.init.orthogonal_)(
            self.linear.weight
        )
        self.own_parameters = list(self.parameters())  # without the encoder's
        self.encoder, self.groups = encoder, self.predicted | self.context  # those that it reads
        if encoder is not None:
            raw = self.groups.keys() - encoder.state.keys() - encoder.context.keys()
            self.groups = encoder.groups | {name: self.groups[name] for name in sorted(raw)}
        self.heading = heading
        self.frame = {heading: 2} if heading else {}
        self.groups = self.groups | self.frame

    def encode(self, observation: Groups) -> Groups:
        if self.encoder is None:
            return observation
        return dict(observation.items()) | self.encoder(observation)

    def observe(self, observation: Groups, next_observation: Groups) -> None:
        self.change_normalizer.update(self._raw_change(observation, next_observation))
        if self.context:
            self.context_normalizer.update(join(observation, self.context))

    def change(self, observation: Groups, next_observation: Groups) -> Tensor:
        """What the model is a distribution of: [..., size]."""
        return self.change_normalizer.standardize(self._raw_change(observation, next_observation))

    def forward(self, observation: Groups, skill: Tensor) -> Mixture:
        """The leading dimensions of the context groups and of `skill` broadcast."""
        inputs = skill
        if self.context:
            context = self.context_normalizer(join(observation, self.context))
            shape = torch.broadcast_shapes(context.shape[:-1], skill.shape[:-1])
            inputs = torch.cat([context.expand(*shape, -1), skill.expand(*shape, -1)], dim=-1)
        outputs = self.network(inputs).unflatten(-1, (len(self.offsets), -1))
        logits, means, raw_stds = outputs.split(self._outputs, dim=-1)
        means = means + self.offsets + self.linear(skill)[..., None, :]
        stds = self.std.value + (
            F.softplus(raw_stds) if self.learn_std else torch.zeros_like(means)
        )
        return Mixture(logits[..., 0].log_softmax(-1), means, stds)

    def predict(self, observation: Groups, skill: Tensor, decisions: float) -> dict[str, Tensor]:
        """The observation expected after `skill` is held for so many of its level's decisions.

        Groups that it does not predict stay as they are.
        """
        mean = self.change_normalizer.restore(self(observation, skill).mean)
        parts = dict(zip(self.predicted, mean.split([*self.predicted.values()], -1), strict=True))
        for name in self.features:
            change = decisions * parts[name]
            if self.heading:
                change = turned(change, *observation[self.heading].unbind(-1))
            parts[name] = observation[name] + change
        return {**observation, **parts}

    def _raw_change(self, observation: Groups, next_observation: Groups) -> Tensor:
        changes = [next_observation[name] - observation[name] for name in self.features]
        if self.heading is not None:
            cosine, sine = observation[self.heading].unbind(-1)
            changes = [turned(each, cosine, -sine) for each in changes]
        return torch.cat([*changes, *(next_observation[name] for name in self.values)], dim=-1)
