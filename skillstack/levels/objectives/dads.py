"""DADS (Sharma et al. 2020): skills whose effects are predictable and unlike each other's.

It maximises the mutual information I(s'; z | s) between a skill z and the next state, through a
learned skill dynamics model q(s' | s, z). Here q is a Gaussian mixture over the change of some
*features* of s, by default the position, given z and optionally some *context* from s. With L
skills z_i drawn from the skill prior p(z), the intrinsic reward is

    r(s, z, s') = log q(s' | s, z) - log [ (q(s' | s, z) + sum_i q(s' | s, z_i)) / (L + 1) ].

For discrete skills the average runs over every skill instead, once each.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Annotated, Any

import torch
import torch.nn.functional as F
from annotated_types import Ge
from tensordict import TensorDict
from torch import Tensor

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
)
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import FirstSteps, LearningRate, Schedule, Scheduled
from skillstack.core.settings import BatchSize, Many, Names, Natural, Number, takes_settings
from skillstack.core.spaces import Discrete
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.collapse import CollapseWatch
from skillstack.levels.objectives.objective import Outcomes, Scaled
from skillstack.levels.objectives.skills import SkillDiscovery, SkillFitting, by_entry, whitening
from skillstack.levels.offers import ObjectiveOffer
from skillstack.levels.pace import UpdatesPerStep
from skillstack.levels.part import Metrics, build_part
from skillstack.networks.eigen import main_axes
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.penalties import Penalties, WeightPenalty
from skillstack.world_models.skill_encoder import STATE, SkillEncoder
from skillstack.world_models.skill_model import Mixture, SkillModel, SkillModelSettings

# The covariance of d-dimensional skills' effects is estimated from so many skills for each d. With
# fewer, its least eigenvalues come out near 0, and whitening amplifies their axes.
SKILLS_PER_DIMENSION = 16
CONTEXTS = 32  # of a batch, over which that covariance is pooled


@dataclass(frozen=True)
class DADSModel(SkillModelSettings):
    features: Names = None
    """The groups whose change it predicts. By default the position if there is one, or else all."""
    values: Names = ()
    """Groups whose next value it predicts, such as a height or a yaw rate, for skills to hold.
    With null, all."""
    context: Names = ()
    """Groups that it is also given. The body's state gives the answer away."""
    encoder: Callable[[Interface], SkillEncoder] | None = None
    """For learned features instead: +skill_encoder@levels.NAME.objectives.dads.encoder=NAME."""


@dataclass(frozen=True)
class DADSFitting(SkillFitting):
    learning_rate: LearningRate = 3e-4
    batch_size: BatchSize = 512
    updates_per_step: UpdatesPerStep = 0.004
    importance_clip: Annotated[Number, Ge(1)] | None = None
    """c. On SAC, weigh transitions by their action's density now over then, from 1/c to c."""


@dataclass(frozen=True)
class DADSReward(Scaled):
    """The learner sees clip(scale * (normalised reward + offset))."""

    prior_samples: Many = 32
    """L, the skills to compare with. Discrete skills use every one instead."""
    spread: bool = True
    """The remedy for collapse. False gives the paper's reward."""
    spread_about_zero: bool = False
    """Spread skills about no change, and not the mean one, so that none pays for standing."""
    warmup_steps: Natural = 0
    """The reward is 0 for so many environment steps."""
    normalize: bool = True
    """By the running mean and standard deviation."""
    offset: Schedule[Number] = 0.5
    survival_bonus: Number = 0.0
    """Added to `offset` once any episode has failed, so that staying up pays where a body can fall.
    Without it, toppling in the skill's direction would pay better than a first step."""
    scale_with_std: bool = False
    """Also multiply by `std`, so that the reward fades as that is annealed."""
    clip_min: Schedule[Number] = -10.0
    clip_max: Schedule[Number] = 10.0


def skill_reward(true: Tensor, alternatives: Tensor) -> Tensor:
    """log q(s'|z) - log mean_i q(s'|z_i), equation 6 of the paper, from log-densities.

    true: [...]. alternatives: [..., n], with the true skill among them once, so that the reward
    is at most log n.
    """
    return true - alternatives.logsumexp(-1) + math.log(alternatives.shape[-1])


def skill_covariance(means: Tensor) -> Tensor:
    """Of means, [..., skills, size], about their average in each context, pooled over those."""
    centred = (means - means.mean(-2, keepdim=True)).flatten(0, -2)
    return centred.T @ centred / len(centred)


class DADS(SkillDiscovery, Resumable):
    """Fits q, and rewards a transition for being likelier under its own skill than under others.

    q works on changes that are standardised by their recent mean and deviation, so `std` and the
    means mu(z) are in those units, whatever the features' own.

    Plain DADS can collapse: all skills move along one line, at different speeds. With `spread`, the
    reward uses W (mu(z) - mean_z mu) in place of mu(z). W whitens the means' covariance over
    skills, along as many axes as they can span. The new means surround the origin evenly, at about
    the distance of a typical standardised change. Each skill is then rewarded for moving towards
    its own, also in a direction that no skill uses yet. q itself stays a plain maximum-likelihood
    fit, as a planner above needs. That origin is the mean change, so if most skills go left, one
    that stands still counts as going right. `spread_about_zero` makes it no change at all.

    An off-policy learner gets `relabel_fraction` of each
    batch under new skills from the prior. That is valid because the dynamics do not depend on z,
    and r is computed afresh.
    """

    _can_fail: Tensor

    @takes_settings
    def __init__(
        self,
        interface: Interface,
        model: DADSModel,
        fitting: DADSFitting,
        reward: DADSReward,
        penalties: Penalties,
    ):
        super().__init__(interface, {}, fitting)  # the groups follow from the skill model
        latent = model.encoder and build_part("encoder", model.encoder, interface)
        self.skill_model = SkillModel(
            _features(interface, model, latent),
            interface.vector_inputs(model.context) | (latent.context if latent else {}),
            self.skills.size,
            model,
            latent,
            interface.vectors(model.values),
        )
        _check_heading(interface, self.skill_model)
        self.groups = self.skill_model.groups
        self.rank = min(self.skills.rank, self.skill_model.size)
        trained = [(self.skill_model.own_parameters, 1)]
        self.optimizer = Optimizer("skill model", trained, fitting.learning_rate)
        self._whitening: Tensor | None = None  # of the skills' effects at the latest fit
        self.penalty, self.importance_clip = WeightPenalty(penalties), fitting.importance_clip
        self._log_importance = interface.learner.log_importance
        if self.importance_clip is not None and self._log_importance is None:
            raise SkillstackError(
                "importance_clip needs an off-policy learner that knows the densities of its "
                "actions, such as SAC."
            )
        self.settings, self.warmup = reward, FirstSteps(reward.warmup_steps)
        self.reward_normalizer, self._has_old_statistics = Normalizer(1, rate=0.02), False
        self.offset, self.scale = Scheduled(reward.offset), Scheduled(reward.scale)
        self.clip_min, self.clip_max = Scheduled(reward.clip_min), Scheduled(reward.clip_max)
        if self.clip_min.value > self.clip_max.value:
            raise SkillstackError("clip_min exceeds clip_max.")
        self.watch = CollapseWatch()
        self.register_buffer("_can_fail", torch.zeros(()), persistent=False)
        self._has_no_position = not (
            model.features
            or self.skill_model.values
            or latent
            or "position" in interface.observations
        )
        self.finite_check = FiniteCheck(
            "DADS's reward is not finite: its skill model has diverged."
        )

    def offer(self) -> ObjectiveOffer:
        return ObjectiveOffer(skill_model=self.skill_model)

    def begin_run(self) -> None:
        """The reward's size goes with 1 / std². Under the statistics of an earlier, narrower model,
        it would all but vanish beside any cost, and trained skills would learn to stand still."""
        self._has_old_statistics = True

    def observe(self, batch: TensorDict) -> None:
        if self.settings.survival_bonus:
            failures = (batch["terminated"] & ~batch["success"]).sum().float()
            self._can_fail.add_(distributed.mean(failures).sign()).clamp_(max=1)
        if (encoder := self.skill_model.encoder) is not None:
            encoder.observe(batch["observation"])
            encoder.observe_change(batch["observation"], batch["next_observation"])

    def embed(self, observation: Groups) -> Tensor | None:
        encoder = self.skill_model.encoder
        return None if encoder is None else encoder(observation)[STATE]

    def _encoded(self, batch: TensorDict) -> TensorDict:
        """The batch with the encoder's outputs as its observations, if there is an encoder."""
        if self.skill_model.encoder is None:
            return batch
        return batch.copy().update({side: self.skill_model.encoder(batch[side]) for side in SIDES})

    def reward(self, batch: TensorDict) -> Tensor:
        """The intrinsic reward as the learner sees it."""
        if self.warmup.lasts:
            return torch.zeros_like(batch["env_reward"])
        reward = self.raw_reward(self._encoded(batch), batch["command"])
        if self.settings.normalize:
            reward = (reward - self.reward_normalizer.mean) / self.reward_normalizer.std
        offset = self.offset.value + self.settings.survival_bonus * self._can_fail
        scale = self.scale.value * (
            self.skill_model.std.value if self.settings.scale_with_std else 1
        )
        return (scale * (reward + offset)).clamp(self.clip_min.value, self.clip_max.value)

    def raw_reward(self, batch: TensorDict, skill: Tensor) -> Tensor:
        """r(s, z, s') of the module's equation, with `spread` if it is on, for z = `skill`."""
        observation = batch["observation"]
        true = self.skill_model(observation, skill)
        others = self._alternatives(observation, self.settings.prior_samples)
        if self.settings.spread:
            centre = self.finite_check.require_finite(others.mean).mean(-2)[..., None, :]
            if self._whitening is None:
                matrix = whitening(self._covariance(observation), self.rank).detach()
            else:
                matrix = self._whitening.to(centre)
            true = true._replace(means=(true.means - centre) @ matrix)
            others = others._replace(means=(others.means - centre[..., None, :]) @ matrix)
        # The model is fitted to every change, but one outlier must not outweigh a batch's rewards.
        change = self.skill_model.change(observation, batch["next_observation"]).clamp(-10, 10)
        if self.settings.spread and self.settings.spread_about_zero:
            normalizer = self.skill_model.change_normalizer
            rest = (normalizer.mean / normalizer.std)[: self.skill_model.moving]
            change = change + F.pad(rest, (0, self.skill_model.size - len(rest)))
        log_true, log_others = true.log_prob(change), others.log_prob(change[..., None, :])
        if not isinstance(self.skills, Discrete):
            log_others = torch.cat([log_true[..., None], log_others], dim=-1)
        return self.finite_check.require_finite(skill_reward(log_true, log_others))

    def _covariance(self, observation: Groups) -> Tensor:
        """How the predicted effect varies with the skill, pooled over some of the contexts."""
        contexts = {x: observation[x].flatten(0, -2)[:CONTEXTS] for x in self.skill_model.context}
        count = max(self.settings.prior_samples, SKILLS_PER_DIMENSION * self.skills.size)
        means = self._alternatives(contexts, count).mean
        return skill_covariance(self.finite_check.require_finite(means))

    def _alternatives(self, observation: Groups, count: int) -> Mixture:
        """q(. | s, z_i) for every discrete skill, or for prior samples that the batch shares."""
        device = self.reward_normalizer.mean.device
        if isinstance(self.skills, Discrete):
            skills = torch.eye(self.skills.size, device=device)
        else:
            skills = self.skills.sample(count, device=device)
        context = {name: observation[name][..., None, :] for name in self.skill_model.context}
        return self.skill_model(context, skills)

    def fit(self, batch: TensorDict) -> Metrics:
        """One maximum-likelihood step for q, on transitions under the skills that made them.

        It then refreshes what the reward takes from q: the whitening W and the reward's statistics.
        """
        with torch.no_grad():
            batch = self._encoded(batch)
        observation, next_observation = batch["observation"], batch["next_observation"]
        self.skill_model.observe(observation, next_observation)
        change = self.skill_model.change(observation, next_observation)
        log_prob = self.skill_model(observation, batch["command"]).log_prob(change)
        loss = -(self.importance_weights(batch) * log_prob).mean()
        self.optimizer.step(loss + self.penalty(self.skill_model.network))
        with torch.no_grad():
            covariance = self._covariance(observation)
            self._whitening = whitening(covariance, self.rank)
            # Normalise the mix of true and relabelled skills that the learner will see.
            reward = self.raw_reward(batch, self.redraw(batch["command"]))
            if self._has_old_statistics:
                self.reward_normalizer.count.zero_()
                self._has_old_statistics = False
            self.reward_normalizer.update(reward)
            axes = main_axes(covariance, self.rank)[0].sqrt().flip(0)
            others = self._alternatives(observation, self.settings.prior_samples)
            better = self._better_skills(batch, others, change)
        metrics = {"loss": loss.detach(), "raw_reward": reward.mean(), "better_skills": better}
        return metrics | self.watch.update(axes)

    def importance_weights(self, batch: TensorDict) -> Tensor:
        """clip(pi(a|s,z) / pi_old(a|s,z), 1/c, c), as in off-policy DADS (Sharma et al. 2020b)."""
        if self.importance_clip is None or self._log_importance is None:
            return torch.ones_like(batch["env_reward"])
        limit = math.log(self.importance_clip)
        return self._log_importance(batch).clamp(-limit, limit).exp()

    def _better_skills(self, batch: TensorDict, others: Mixture, change: Tensor) -> Tensor:
        """The mean number of `others` under which a change is likelier than under its own skill."""
        log_others = others.log_prob(change[..., None, :])
        if isinstance(self.skills, Discrete):  # it is among the others, and must equal itself
            log_true = (log_others * batch["command"]).sum(-1)
        else:
            log_true = self.skill_model(batch["observation"], batch["command"]).log_prob(change)
        return (log_others > log_true[..., None]).sum(-1).float().mean()

    def training_state(self) -> dict[str, Any]:
        state = {"whitening": self._whitening, "can_fail": self._can_fail}
        return state | {"has_old_statistics": self._has_old_statistics}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self._whitening = state["whitening"]
        self._can_fail.fill_(float(state.get("can_fail", 0)))  # not in formats 1 and 2
        self._has_old_statistics = state.get("has_old_statistics", False)

    def effects(self, outcomes: Outcomes) -> dict[str, Tensor]:
        """In a body's frame, a path that turns is told by its mean velocity."""
        model = self.skill_model
        if model.encoder is not None:
            return super().effects(outcomes)
        found = {f"change in {x}": outcomes.last[x] - outcomes.first[x] for x in model.features}
        if model.heading and "velocity" in outcomes.mean:
            found = {"velocity": outcomes.mean["velocity"]}
        return by_entry(found | {name: outcomes.mean[name] for name in model.values})

    def path_groups(self, present: Collection[str]) -> list[str]:
        """Where `eval` and `play` measure distance: in `position`, or else in the features."""
        features = self.skill_model.features
        if self.skill_model.encoder is None and "position" not in features:
            return list(self.skill_model.predicted)
        return super().path_groups(present)

    def concern(self) -> str | None:
        """A warning for the user during training, if one is due."""
        if not self.watch.collapsed:
            hint = (
                "DADS predicts every dimension of the observation. If some of them hold the "
                "body's position, set env.position."
            )
            return hint if self._has_no_position else None
        advice = (
            "Check that the body can move its features in more than one direction"
            if self.settings.spread
            else "Set the objective's spread=true"
        )
        return f"The skills have collapsed onto a line, whatever the reward says. {advice}."


def _check_heading(interface: Interface, model: SkillModel) -> None:
    if model.heading is None:
        return
    is_planar = list(model.features.values()) == [2] and not model.encoder
    if interface.vectors([model.heading]) != model.frame or not is_planar:
        raise SkillstackError(
            "heading must name a group of a cosine and a sine, and the features must be an x and "
            "a y, with no encoder."
        )


def _features(
    interface: Interface, model: DADSModel, encoder: SkillEncoder | None
) -> dict[str, int]:
    names, values = model.features, interface.vectors(model.values)
    if encoder is not None:
        if names is not None or values:
            raise SkillstackError("An encoder's state is the features: set only one of the two.")
        return encoder.state
    if names is None and interface.observations.keys() <= interface.images.keys():
        raise SkillstackError("DADS does not predict pixels. Give it an encoder, or use METRA.")
    if names is None and "position" in interface.observations.keys() - values.keys():
        names = ["position"]
    features = {} if names is None and values else interface.vectors(names)
    if not (features or values):
        raise SkillstackError("features must name at least one observation group.")
    if both := sorted(features.keys() & values.keys()):
        raise SkillstackError(f"features and values both name '{both[0]}'. Give it to one.")
    return features
