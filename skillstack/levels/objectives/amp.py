"""Adversarial motion priors (Peng et al. 2021): moving in the style of reference clips."""

from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any

import torch
import torch.nn.functional as F
from annotated_types import Ge
from tensordict import TensorDict
from torch import Tensor

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
    located,
)
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import join
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate, Schedule, Scheduled
from skillstack.core.settings import (
    BatchSize,
    Count,
    Few,
    Fraction,
    Names,
    NotNegative,
    Positive,
    Settings,
    Size,
    takes_settings,
)
from skillstack.core.spaces import Space, Velocities
from skillstack.levels.interface import Interface
from skillstack.levels.motion_task import MotionTask, MotionTaskSettings
from skillstack.levels.objectives.discriminator_replay import DiscriminatorReplay
from skillstack.levels.objectives.objective import EpisodeState, Objective, Scaled
from skillstack.levels.offers import ObjectiveOffer
from skillstack.levels.pace import Pace, UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.motion.reference import Reference
from skillstack.motion.sources import MotionSource, parse_sources
from skillstack.networks.discriminator import Discriminator, classification_loss, gradient_penalty
from skillstack.networks.normalizers import Normalizer


@dataclass(frozen=True)
class ClipSettings(Settings):
    motions: Any = "skillstack/walk"
    """A file, a folder, or a list of them or of {path, weight, command}."""
    joint_map: str | PathLike | None = None
    """A YAML file, for a body or a skeleton of your own."""
    mirror: bool = True
    """Also learn from each clip with left and right swapped."""
    features: Names = ("body",)
    """The groups that the discriminator sees."""
    window: Annotated[Size, Ge(2)] = 2
    """In so many consecutive frames."""


@dataclass(frozen=True)
class DiscriminatorSettings(Settings):
    width: Size = 128
    depth: Few = 2
    learning_rate: LearningRate = 3e-4
    batch_size: BatchSize = 256
    """Windows of each kind: recent, replayed and expert."""
    recent_rows: Count = 8192
    """The recent ones come from so many of the newest transitions."""
    updates_per_step: UpdatesPerStep = 0.0015
    replay_capacity: Count = 50_000
    """Windows, in the discriminator's own replay."""
    keep_probability: Fraction = 0.1
    """That it admits a new one once it is full."""
    gradient_penalty: Schedule[NotNegative] = 1.0
    """More flattens the reward, and other objectives then win."""
    weight_decay: Schedule[NotNegative] = 1e-4
    logit_weight_decay: Schedule[NotNegative] = 0.01
    """Of the last layer."""


@dataclass(frozen=True)
class StyleReward(Scaled):
    normalize: bool = True
    """Divide the reward by the standard deviation of its discounted returns."""
    clip_max: Schedule[Positive] = 5.0


def style_reward(logit: Tensor) -> Tensor:
    """-log(1 - D), where D = sigmoid(logit)."""
    return F.softplus(logit)


class AMP(Objective):
    """A discriminator D learns to tell windows of the clips from the policy's, and r = -log(1 - D).

    Its loss is the cross-entropy, a gradient penalty on the clips' windows, and weight decay. The
    learner sees scale * min(r / std(discounted returns of r), clip_max). Its `MotionTask` starts
    and ends episodes. If the motions have commands, D is also given the one nearest to the
    transition's. Under a velocity command to stand, which no walk can judge, r = 0 and D learns
    nothing.
    """

    _label_commands: Tensor  # [labels, command size]
    _source_labels: Tensor

    @takes_settings
    def __init__(
        self,
        interface: Interface,
        clips: ClipSettings,
        fitting: DiscriminatorSettings,
        reward: StyleReward,
        episodes: MotionTaskSettings,
    ):
        super().__init__(interface.vector_inputs(clips.features))
        if interface.action_steps != 1:
            raise SkillstackError(
                "AMP compares frames that are one environment step apart, so it needs a level "
                "that decides at every step."
            )
        if (
            (window := clips.window) > 2
            and interface.learner.mirrors_replay
            and not interface.restored
        ):
            raise SkillstackError(
                "A symmetry does not reflect the frames before a transition, so beside one, an "
                "off-policy learner needs window=2."
            )
        sources, size = parse_sources(clips.motions), sum(self.groups.values())
        commands, labels = _labels(sources, interface.command)
        self.register_buffer("_label_commands", commands, persistent=False)
        self.register_buffer("_source_labels", labels, persistent=False)
        self.reference = Reference(sources, clips.joint_map, clips.mirror, self.groups, window)
        self.window, self.commands = window, interface.command
        # Two objectives of a level share this key only if they would store the same under it.
        self._past = "past", "+".join([*self.groups, str(window)])

        self.discriminator = Discriminator(
            size, window, len(commands), fitting.width, fitting.depth
        )
        self.optimizer = Optimizer(
            "discriminator", [(self.discriminator.parameters(), 1)], fitting.learning_rate
        )
        self.discriminator_replay = DiscriminatorReplay(
            fitting.replay_capacity, fitting.keep_probability, (window, size)
        )
        self.pace, self.fitting = Pace(fitting.updates_per_step), fitting
        self.gradient_penalty = Scheduled(fitting.gradient_penalty)
        self.weight_decay = Scheduled(fitting.weight_decay)
        self.logit_weight_decay = Scheduled(fitting.logit_weight_decay)
        self.normalize, self.discount = reward.normalize, interface.discount
        self.return_normalizer = Normalizer(1, rate=0.002)
        self._new_returns: list[Tensor] = []
        self.clip_max, self.scale = Scheduled(reward.clip_max), Scheduled(reward.scale)
        self.finite_check = FiniteCheck(
            "AMP's reward is not finite: its discriminator has diverged."
        )
        self.task = MotionTask(self.reference, episodes, self.discriminator.normalizer.update)

    def offer(self) -> ObjectiveOffer:
        return ObjectiveOffer(motion_task=self.task)

    def initial_episode_state(self) -> EpisodeState:
        size = sum(self.groups.values())
        counts = {name: torch.zeros((), dtype=torch.long) for name in ("steps", "rejections")}
        returns = self._label_commands.new_zeros(())  # on the discriminator's device
        return counts | {"past": torch.zeros(self.window - 2, size), "return": returns}

    def on_transition(self, batch: TensorDict, state: EpisodeState) -> EpisodeState:
        """Store with each transition the frames before it, and count its episode's rejections.

        Before an episode's first frame come copies of it. Such windows are rewarded, but the
        discriminator neither learns from them nor rejects them.
        """
        frame = join(batch["observation"], self.groups)[:, None]
        past = torch.where(state["steps"][:, None, None] == 0, frame, state["past"])
        whole = state["steps"] >= self.window - 2
        batch[*self._past, "frames"], batch[*self._past, "whole"] = past, whole

        logit = self.discriminator(*self._inputs(batch))
        judged = self._is_judged(batch).to(logit.device)
        returns = self.discount * state["return"] + judged * style_reward(logit)
        self._new_returns.append(returns)
        return {
            "steps": state["steps"] + 1,
            "rejections": self.task.rejections(
                state["rejections"], logit, judged & whole.to(judged)
            ),
            "past": torch.cat([past, frame], dim=1)[:, 1:],
            "return": returns,
        }

    def observe(self, batch: TensorDict) -> None:
        returns, self._new_returns = self._new_returns, []
        self.return_normalizer.update(torch.cat(returns or [batch["env_reward"][:0]]))
        self.discriminator_replay.offer(*self._whole_inputs(batch))

    def reward(self, batch: TensorDict) -> Tensor:
        reward = self._is_judged(batch) * style_reward(self.discriminator(*self._inputs(batch)))
        self.finite_check.require_finite(reward)
        if self.normalize:
            # The first few returns are all alike, which says nothing of their spread.
            reward = reward / self.return_normalizer.std.clamp(min=0.01)
        return self.scale.value * reward.clamp(max=self.clip_max.value)

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for _ in range(self.pace.advance(steps)):
            agent = self._whole_inputs(
                replay.sample_recent(self.fitting.batch_size, self.fitting.recent_rows)
            )
            if all(distributed.each(len(agent[0]))):
                metrics = self.fit(*agent)
        return metrics

    def fit(self, agent: Tensor, agent_labels: Tensor) -> Metrics:
        """One step on the policy's recent windows, as many older ones, and as many of the clips."""
        discriminator, labels = self.discriminator, len(self._label_commands)
        expert, sources = self.reference.sample(len(agent))
        expert_labels = self._source_labels[sources]
        discriminator.normalizer.update(torch.cat([agent, expert]))
        fakes = {
            "agent": (agent, agent_labels),
            "replay": self.discriminator_replay.sample(len(agent)),
        }
        if labels > 1:
            wrong = (expert_labels + torch.randint_like(expert_labels, 1, labels)) % labels
            fakes["mislabelled"] = expert, wrong
        logits = {name: discriminator(*batch) for name, batch in fakes.items()}
        normalised = discriminator.normalizer(expert).requires_grad_()
        real = discriminator.of_normalised(normalised, expert_labels)

        loss = classification_loss(real, torch.cat(list(logits.values())))
        penalty, (weights, logit_weights) = (
            gradient_penalty(real, normalised),
            discriminator.weight_decays(),
        )
        self.optimizer.step(
            loss
            + self.gradient_penalty.value * penalty
            + self.weight_decay.value * weights
            + self.logit_weight_decay.value * logit_weights
        )
        metrics = {"loss": loss, "gradient_penalty": penalty}
        for name, logit in (logits | {"expert": real}).items():
            metrics[f"{name}_logit"] = logit.mean()
            metrics[f"{name}_accuracy"] = ((logit > 0) == (name == "expert")).float().mean()
        return {name: value.detach() for name, value in metrics.items()}

    def _inputs(self, batch: TensorDict) -> tuple[Tensor, Tensor]:
        """The discriminator's: windows [..., window, size] that end with each transition, and
        labels."""
        pair = [join(batch[key], self.groups) for key in ("observation", "next_observation")]
        windows = torch.stack(pair, dim=-2)
        if self.window > 2:
            windows = torch.cat([batch[*self._past, "frames"], windows], dim=-2)
        windows = windows.to(self._label_commands.device).index_fill(-1, self.reference.left_out, 0)
        commands = batch["command"].to(self._label_commands.device)[..., None, :]
        return windows, (commands - self._label_commands).square().sum(-1).argmin(-1)

    def _whole_inputs(self, batch: TensorDict) -> tuple[Tensor, Tensor]:
        windows, labels = self._inputs(batch)
        if self.window == 2 and not isinstance(self.commands, Velocities):
            return windows, labels
        kept = self._is_judged(batch)
        if self.window > 2:
            kept = kept & batch[*self._past, "whole"]
        return windows[kept], labels[kept]

    def _is_judged(self, batch: TensorDict) -> Tensor:
        commands = batch["command"]
        if isinstance(self.commands, Velocities):
            return self.commands.is_moving(commands)
        return commands.new_ones(commands.shape[:-1], dtype=torch.bool)


def _labels(sources: list[MotionSource], space: Space) -> tuple[Tensor, Tensor]:
    """The distinct commands of the sources, and each source's index among them."""
    given = [source.command is not None for source in sources]
    if not any(given):
        return torch.zeros(1, space.size), torch.zeros(len(sources), dtype=torch.long)
    if not all(given) or space.size == 0:
        raise SkillstackError(
            "Give a command to every entry of motions, on a level that takes commands, or to none."
        )
    with located("motions"):
        commands = [space.one_from_user(source.command) for source in sources]
    return torch.stack(commands).unique(dim=0, return_inverse=True)
