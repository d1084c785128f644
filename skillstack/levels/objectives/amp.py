"""Adversarial motion priors (Peng et al. 2021): moving in the style of reference clips."""

import sys
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
    check_counts,
    check_fractions,
    check_not_negative,
    check_positive,
    check_switches,
    located,
)
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import join
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Space, Velocities
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.discriminator_replay import DiscriminatorReplay
from skillstack.levels.objectives.objective import Objective, Tally
from skillstack.levels.pace import Pace
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.levels.shared import Shared
from skillstack.motion.reference import Reference
from skillstack.motion.screening import Body
from skillstack.motion.sources import Motions, Source, parse_sources
from skillstack.networks.discriminator import Discriminator, classification_loss, gradient_penalty
from skillstack.networks.normalizers import Normalizer


def style_reward(logit: Tensor) -> Tensor:
    """-log(1 - D), where D = sigmoid(logit)."""
    return F.softplus(logit)


class AMP(Objective):
    """A discriminator D learns to tell windows of the clips from the policy's, and r = -log(1 - D).

    Its loss is the cross-entropy, a gradient penalty on the clips' windows, and weight decay. The
    learner sees scale * min(r / std(discounted returns of r), clip_max). Episodes may start in a
    frame of a clip (reference state initialisation) and end after `max_rejections` (early
    termination). If the motions have commands, D is also given the one nearest to the transition's.
    Under a velocity command to stand, which no walk can judge, r = 0 and D learns nothing.
    configs/objective/amp.yaml describes each setting.
    """

    _label_commands: Tensor  # [labels, command size]
    _source_labels: Tensor

    def __init__(
        self,
        interface: Interface,
        *,
        motions: Motions = "skillstack/walk",
        joint_map: str | None = None,
        mirror: bool = True,
        features: Sequence[str] = ("body",),
        window: int = 2,
        width: int = 128,
        depth: int = 2,
        learning_rate: Schedule = 3e-4,
        batch_size: int = 256,
        recent_rows: int = 8192,
        updates_per_step: float = 0.0015,
        replay_capacity: int = 50_000,
        keep_probability: float = 0.1,
        gradient_penalty: Schedule = 1.0,
        weight_decay: Schedule = 1e-4,
        logit_weight_decay: Schedule = 0.01,
        normalize: bool = True,
        clip_max: Schedule = 5.0,
        scale: Schedule = 1.0,
        start_probability: float = 0.8,
        max_rejections: int | None = None,
        rejection_threshold: float = 0.1,
    ):
        super().__init__(interface.vector_inputs(features))
        if interface.action_steps != 1:
            raise SkillstackError(
                "AMP compares frames that are one environment step apart, so it needs a level "
                "that decides at every step."
            )
        check_counts(2, window=window)
        if window > 2 and interface.mirrors_replay and not interface.restored:
            raise SkillstackError(
                "A symmetry does not reflect the frames before a transition, so beside one, an "
                "off-policy learner needs window=2."
            )
        check_counts(batch_size=batch_size, recent_rows=recent_rows)
        check_fractions(
            start_probability=start_probability, rejection_threshold=rejection_threshold
        )
        check_switches(mirror=mirror, normalize=normalize)
        if max_rejections is not None:
            check_counts(max_rejections=max_rejections)
        sources, size = parse_sources(motions), sum(self.groups.values())
        commands, labels = _labels(sources, interface.command)
        self.register_buffer("_label_commands", commands, persistent=False)
        self.register_buffer("_source_labels", labels, persistent=False)
        self.reference = Reference(sources, joint_map, mirror, self.groups, window)
        self.window, self.commands = window, interface.command
        # Two objectives of a level share this key only if they would store the same under it.
        self._past = "past", "+".join([*self.groups, str(window)])

        self.discriminator = Discriminator(size, window, len(commands), width, depth)
        self.optimizer = Optimizer(
            "discriminator", [(self.discriminator.parameters(), 1)], learning_rate
        )
        self.discriminator_replay = DiscriminatorReplay(
            replay_capacity, keep_probability, (window, size)
        )
        self.pace, self.batch_size = Pace(updates_per_step), batch_size
        self.recent_rows = recent_rows
        self.gradient_penalty = Scheduled("gradient_penalty", gradient_penalty, check_not_negative)
        self.weight_decay = Scheduled("weight_decay", weight_decay, check_not_negative)
        self.logit_weight_decay = Scheduled(
            "logit_weight_decay", logit_weight_decay, check_not_negative
        )
        self.normalize, self.discount = normalize, interface.discount
        self.return_normalizer = Normalizer(1, rate=0.002)
        self._new_returns: list[Tensor] = []
        self.clip_max = Scheduled("clip_max", clip_max, check_positive)
        self.scale = Scheduled("scale", scale)
        self.finite_check = FiniteCheck(
            "AMP's reward is not finite: its discriminator has diverged."
        )
        self.start_probability = start_probability
        self.max_rejections, self.rejection_threshold = max_rejections, rejection_threshold

    def shared(self) -> Shared:
        return Shared(reference=self.reference)

    def prepare(self, make_body: Callable[[], Body]) -> None:
        if not len(self.reference.clip):
            for warning in self.reference.read(make_body()):
                print(f"Warning: {warning}", file=sys.stderr)
            self.discriminator.normalizer.update(self.reference.features)

    def starts(self, count: int) -> tuple[Tensor, Tensor, Tensor] | None:
        if self.start_probability == 0:
            return None
        frames = self.reference.draw(count)
        chosen = torch.rand(count) < self.start_probability
        return chosen, self.reference.qpos[frames].cpu(), self.reference.qvel[frames].cpu()

    def blank_tally(self) -> Tally:
        size = sum(self.groups.values())
        counts = {name: torch.zeros((), dtype=torch.long) for name in ("steps", "rejections")}
        returns = self._label_commands.new_zeros(())  # on the discriminator's device
        return counts | {"past": torch.zeros(self.window - 2, size), "return": returns}

    def follow(self, rows: TensorDict, tally: Tally) -> tuple[Tally, Tensor]:
        """Store with each transition the frames before it, and terminate episodes that have
        strayed.

        Before an episode's first frame come copies of it. Such windows are rewarded, but the
        discriminator neither learns from them nor rejects them.
        """
        frame = join(rows["observation"], self.groups)[:, None]
        past = torch.where(tally["steps"][:, None, None] == 0, frame, tally["past"])
        whole = tally["steps"] >= self.window - 2
        rows[*self._past, "frames"], rows[*self._past, "whole"] = past, whole

        logit = self.discriminator(*self._inputs(rows))
        judged = self._is_judged(rows).to(logit.device)
        returns = self.discount * tally["return"] + judged * style_reward(logit)
        self._new_returns.append(returns)
        rejections = tally["rejections"]
        if self.max_rejections is not None:  # the environment must know now, so this waits
            rejected = whole & (judged & (logit.sigmoid() < self.rejection_threshold)).cpu()
            rejections = (rejections + 1) * rejected
        tally = {
            "steps": tally["steps"] + 1,
            "rejections": rejections,
            "past": torch.cat([past, frame], dim=1)[:, 1:],
            "return": returns,
        }
        return tally, rejections >= (self.max_rejections or torch.inf)

    def observe(self, rows: TensorDict) -> None:
        returns, self._new_returns = self._new_returns, []
        self.return_normalizer.update(torch.cat(returns or [rows["env_reward"][:0]]))
        self.discriminator_replay.offer(*self._whole_inputs(rows))

    def reward(self, rows: TensorDict) -> Tensor:
        reward = self._is_judged(rows) * style_reward(self.discriminator(*self._inputs(rows)))
        self.finite_check.require_finite(reward)
        if self.normalize:
            # The first few returns are all alike, which says nothing of their spread.
            reward = reward / self.return_normalizer.std.clamp(min=0.01)
        return self.scale.value * reward.clamp(max=self.clip_max.value)

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for _ in range(self.pace.advance(steps)):
            agent = self._whole_inputs(replay.sample_recent(self.batch_size, self.recent_rows))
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


def _labels(sources: list[Source], space: Space) -> tuple[Tensor, Tensor]:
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
