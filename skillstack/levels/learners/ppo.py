"""PPO (Schulman et al. 2017), with generalised advantage estimation (Schulman et al. 2016)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import torch
from tensordict import TensorDict
from torch import Tensor, nn
from torch.distributions import Distribution, kl_divergence

from skillstack.core import distributed
from skillstack.core.compilation.tracing import is_tracing
from skillstack.core.errors import (
    SkillstackError,
)
from skillstack.core.groups import Groups
from skillstack.core.learning_rates import AdaptiveRate
from skillstack.core.optimizer import Optimizer
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import LearningRate, Schedule, Scheduled
from skillstack.core.settings import (
    Count,
    Fraction,
    Many,
    NotNegative,
    Positive,
    Settings,
    Size,
    takes_settings,
)
from skillstack.core.spaces import Discrete, MultiDiscrete, Unbounded
from skillstack.core.transitions import NO_TRANSITION
from skillstack.levels.interface import Interface
from skillstack.levels.learners.focus import Focus
from skillstack.levels.learners.learner import ActorCritic, Decision, Learner
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    Regularized,
    Regularizers,
)
from skillstack.levels.part import Metrics, build_part
from skillstack.levels.replay import Replay
from skillstack.levels.symmetry import Mirror
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.heads import Categorical, Gaussian, Head, MultiCategorical
from skillstack.networks.inputs import VelocityInputs, policy_inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.symmetric import Symmetric
from skillstack.networks.tanh import Tanh

DEFAULT_MINIBATCH_SIZE = 256
CPU_CHUNK = 1024  # transitions whose activations stay in a CPU's cache


@dataclass(frozen=True)
class PPONetworks(ActorCritic):
    width: Size = 64
    initial_std: Positive = 0.7
    """Of continuous actions, whose bounds are -1 and 1."""


@dataclass(frozen=True)
class PPOLoss(Regularized):
    gae_lambda: Fraction = 0.95
    """For each decision."""
    normalize_advantages: Literal["minibatch", "rollout"] = "minibatch"
    """Where their mean and deviation come from."""
    clip: Schedule[Positive] = 0.2
    value_clip: Positive | None = None
    """In standard deviations of recent returns."""
    entropy_weight: Schedule[NotNegative] = 0.0
    bounds_weight: NotNegative = 0.01
    """Of the loss on action means outside the bounds."""
    focus: Callable[[Interface], Focus] | None = None
    """Which transitions the actor learns from: +focus@levels.NAME.learner.focus=worst_group."""


@dataclass(frozen=True)
class PPOUpdates(Settings):
    rollout_size: Count = 2048
    """Decisions between updates, summed over the environments."""
    epochs: Many = 8
    minibatch_size: Count | None = None
    """At most so many transitions in each. By default, 256."""
    minibatches: Count | None = None
    """Or so many in an epoch."""
    learning_rate: LearningRate = 1e-3
    critic_rate_factor: Positive = 1.0
    """The critic learns at so many times that rate."""
    max_gradient_norm: Positive = 0.5
    """For the actor, and for the critic."""
    target_kl: Positive | None = None
    """Adapt the learning rate to keep each update's KL divergence near this."""
    adapt_rate: Literal["minibatch", "rollout"] = "rollout"
    """Whether that is done after each update, or before each gradient step."""
    min_learning_rate: Positive = 1e-5
    max_learning_rate: Positive = 1e-2

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minibatch_size and self.minibatches:
            raise SkillstackError("Set minibatch_size or minibatches, not both.")
        if (given := self.minibatch_size or self.minibatches or 0) > self.rollout_size:
            name = "minibatches" if self.minibatches else "minibatch_size"
            raise SkillstackError(f"{name} ({given}) exceeds rollout_size ({self.rollout_size}).")
        if self.adapt_rate == "minibatch" and self.target_kl is None:
            raise SkillstackError("adapt_rate=minibatch needs a target_kl to adapt the rate to.")

    def adaptive_rate(self) -> AdaptiveRate | None:
        if self.target_kl is None:
            return None
        if not isinstance(rate := self.learning_rate, float):
            raise SkillstackError(
                "learning_rate is a schedule and target_kl adapts it: set only one of the two."
            )
        return AdaptiveRate(rate, self.target_kl, self.min_learning_rate, self.max_learning_rate)


def linked_advantages(errors: Tensor, decay: Tensor, successor: Tensor) -> Tensor:
    """GAE, A[i] = errors[i] + decay[i] * A[successor[i]], for transitions in any order: all are
    [batch].

    A chain ends at NO_TRANSITION. Each pass doubles the number of transitions that a sum has
    reached.
    """
    advantages, decay = errors, decay * (successor != NO_TRANSITION)
    for _ in range(len(errors).bit_length()):
        advantages = advantages + decay * advantages[successor]
        decay, successor = decay * decay[successor], successor[successor]
    return advantages


def surrogate_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Minus equation 7 of the paper."""
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


def value_loss(value: Tensor, old_value: Tensor, target: Tensor, clip: float | None) -> Tensor:
    """The squared error. With `clip`, it does not reward moving further from `old_value`."""
    error = (value - target).square()
    if clip is not None:
        clipped = old_value + (value - old_value).clamp(-clip, clip)
        error = torch.maximum(error, (clipped - target).square())
    return error.mean()


def bounds_loss(mean: Tensor) -> Tensor:
    """The squared distance of action means, [batch, size], from the box of -1 to 1."""
    return (mean.abs() - 1).clamp(min=0).square().sum(-1).mean()


class PPO(Learner, Resumable):
    """Maximises E[min(r A, clip(r, 1 - ε, 1 + ε) A)] on policy, with r = π(a|s) / π_old(a|s).

    A is the generalised advantage estimate, and the critic regresses on A + V(s). The rollout is
    the transitions stored since the last update.
    """

    off_policy = False
    compiled_method: str | None = "_step"
    exact_forward = True  # rounding would move the ratio as far as an update does

    @takes_settings
    def __init__(
        self, interface: Interface, networks: PPONetworks, loss: PPOLoss, updates: PPOUpdates
    ):
        actor_groups, critic_groups = interface.actor_critic_groups(
            networks.observations, networks.hide, networks.privileged
        )
        weigher = build_part("focus", loss.focus or Focus, interface)
        super().__init__(critic_groups | weigher.groups, actor_groups)
        if updates.rollout_size > interface.replay_capacity:
            raise SkillstackError(
                f"rollout_size ({updates.rollout_size}) exceeds the level's replay_capacity "
                f"({interface.replay_capacity})."
            )
        self.loss, self.updates, self.focus = loss, updates, weigher
        self.regularizers = Regularizers(loss.regularizers, interface.seeing(actor_groups))
        self.symmetry, self._mirror_observation = networks.symmetry, _unmirrored
        # Above another level, a decision may still be under way when an update changes the policy.
        self._notes_log_prob, self._restored = interface.below is not None, interface.restored
        self.clip, self.entropy_weight = Scheduled(loss.clip), Scheduled(loss.entropy_weight)
        self.bounds_weight = 0.0 if isinstance(interface.action, Unbounded) else loss.bounds_weight
        self._action_steps = interface.action_steps
        self.learned = 0  # how many of replay's transitions it has used up
        vision, width, depth = networks.vision, networks.width, networks.depth

        action, command = interface.action, interface.command
        self.head: Head
        if isinstance(action, Discrete):
            self.head = Categorical(action)
        elif isinstance(action, MultiDiscrete):
            self.head = MultiCategorical(action)
        else:
            self.head = Gaussian(action, networks.initial_std)
        if self.symmetry and (self.remembers_episode or not isinstance(self.head, Gaussian)):
            raise SkillstackError("PPO's symmetry needs continuous actions, and no memory.")
        # The ratio compares two policies on one image, so the actor's is not shifted.
        steady = replace(vision, shift=0)
        self.actor_inputs = policy_inputs(actor_groups, command, interface.images, steady)
        self.critic_inputs = policy_inputs(critic_groups, command, interface.images, vision)
        self.actor = self._network(self.actor_inputs.size, width, depth, self.head.inputs)
        self.critic = self._network(self.critic_inputs.size, width, depth, 1)
        # The critic predicts in units of recent returns, so that the reward's units do not matter.
        self.return_normalizer = Normalizer(1, rate=0.1)

        self.adaptive_rate = updates.adaptive_rate()
        rates = self.adaptive_rate or updates.learning_rate, updates.max_gradient_norm
        policy = nn.ModuleList([self.actor, self.actor_inputs, self.head, self.regularizers])
        value = nn.ModuleList([self.critic, self.critic_inputs])
        self.actor_optimizer = Optimizer("actor", [(policy.parameters(), 1)], *rates, 1e-5)
        self.critic_optimizer = Optimizer(
            "critic", [(value.parameters(), updates.critic_rate_factor)], *rates, 1e-5
        )

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        outputs = self.actor(self.actor_inputs(observation, command))
        draw = self.head.sample(outputs) if explore else self.head(outputs).mode
        return Decision(self.head.action(draw), memory, self._notes(outputs, draw))

    def _notes(self, outputs: Tensor, draw: Tensor) -> dict[str, Tensor]:
        if not self._notes_log_prob:
            return {"draw": draw}
        return {"draw": draw, "log_prob": self.head(outputs).log_prob(draw)}

    def use_mirror(self, mirror: Mirror) -> None:
        if mirror.command_shift.abs().sum() > 1e-4 and not self._restored:
            raise SkillstackError(
                "PPO's symmetry needs the command's low and high to be mirror images of each other."
            )
        networks = cast(tuple[Symmetric, Symmetric], (self.actor, self.critic))
        networks[0].output_mirror.copy_(mirror.action)
        networks[1].output_mirror.fill_(1)
        for network, inputs in zip(networks, (self.actor_inputs, self.critic_inputs), strict=True):
            command = mirror.command
            if isinstance(inputs, VelocityInputs):
                command = command.new_tensor(inputs.MIRROR_SIGNS).diag()
            groups = map(mirror.of_group, inputs.vectors)
            network.input_mirror.copy_(torch.block_diag(*groups, command))
        self._mirror_observation = mirror.observation

    def gains_by_compiling(self, steps: int) -> bool:
        updates = self.updates
        passes = steps / self._action_steps * updates.epochs
        size = updates.rollout_size / self._minibatch_count(updates.rollout_size)
        return updates.adapt_rate == "rollout" and passes / size >= 10_000

    def learn(self, replay: Replay, steps: int) -> Metrics:
        counts = distributed.each(replay.written - self.learned)
        if len(counts) * min(counts) < self.updates.rollout_size:
            return {}
        rollout, self.learned = replay.since(self.learned), replay.written
        return self.update(rollout)

    def update(self, rollout: TensorDict) -> Metrics:
        """The epochs on one rollout, [batch], which has each transition's `successor`."""
        batch, old_policy, metrics = self._prepare(rollout)
        steps = [
            self._step(x) for _ in range(self.updates.epochs) for x in self._minibatches(batch)
        ]
        with torch.no_grad():
            kl = distributed.mean(kl_divergence(old_policy, self._policy(batch)).mean())
        rate = kl.new_full((), self.actor_optimizer.learning_rate.value)
        if self.adaptive_rate is not None and self.updates.adapt_rate == "rollout":
            self.adaptive_rate.adapt(kl.item())
        # Only now, so that the policy that acted is the one that the first ratio compares with.
        # With their mirror images, standardising commutes with the reflection.
        for seen in (rollout["observation"], self._mirror_observation(rollout["observation"])):
            if seen is not None:
                self.actor_inputs.observe(seen)
                self.critic_inputs.observe(seen)
        means = {name: torch.stack([each[name] for each in steps]).mean() for name in steps[0]}
        return means | metrics | {"kl": kl, "learning_rate": rate}

    def values(self, rollout: TensorDict) -> tuple[Tensor, Tensor]:
        """Of each transition's observation and of its next one, both under the transition's own
        command."""

        def of(key: str, rows: TensorDict) -> Tensor:
            outputs = self._run("critic", self.critic_inputs(rows[key], rows["command"]), rows)
            return self.return_normalizer.restore(outputs[..., 0])

        now, successor = of("observation", rollout), rollout["successor"]
        if not now.is_cpu:  # picking rows out would wait for the GPU
            return now, of("next_observation", rollout)
        after, last = now[successor], successor == NO_TRANSITION
        after[last] = of("next_observation", rollout.select("next_observation", "command")[last])
        return now, after

    @torch.no_grad()
    def advantages(self, rollout: TensorDict) -> tuple[Tensor, Tensor]:
        """The advantages and the values."""
        value, next_value = self.values(rollout)
        errors = rollout["reward"] + rollout["discount"] * next_value - value
        decay = self.loss.gae_lambda * rollout["discount"]
        return linked_advantages(errors, decay, rollout["successor"]), value

    @torch.no_grad()
    def _prepare(self, rollout: TensorDict) -> tuple[TensorDict, Distribution, Metrics]:
        """What stays fixed through the epochs, the policy that acted, and metrics."""
        advantage, value = self.advantages(rollout)
        returns = advantage + value
        # `value_clip` limits how far the critic's output moves, so take it before its unit changes.
        old_output = (value - self.return_normalizer.mean) / self.return_normalizer.std
        self.return_normalizer.update(returns)
        weight, metrics = self.focus(rollout, returns)
        fixed = {
            "draw": rollout["notes", "draw"],
            "weight": weight,
            "advantage": advantage,
            "value": old_output,
            "target": self.return_normalizer.standardize(returns),
        }
        batch = TensorDict(fixed, [len(rollout)], value.device)
        if not (images := self.critic_inputs.images):  # nothing that the epochs train is in these
            for network in ("actor", "critic"):
                batch[f"{network}_inputs"] = self._inputs(network, rollout)
        if images or self.regularizers or self.remembers_episode:  # else it slows each minibatch
            batch.update(rollout.exclude("serial"))
        if self.loss.normalize_advantages == "rollout":
            batch["advantage"] = _standardized(advantage)
        policy = self._policy(batch)
        batch["log_prob"] = policy.log_prob(batch["draw"])
        if (noted := rollout.get(("notes", "log_prob"), None)) is not None:
            batch["log_prob"] = noted.where(~noted.isnan(), batch["log_prob"])  # NaN if migrated
        unexplained = advantage.var(correction=0) / returns.var(correction=0).clamp(min=1e-20)
        return batch, policy, metrics | {"explained_variance": 1 - unexplained}

    def _step(self, batch: TensorDict) -> Metrics:
        policy = self._policy(batch)
        ratio = (policy.log_prob(batch["draw"]) - batch["log_prob"]).exp()
        if self.adaptive_rate is not None and self.updates.adapt_rate == "minibatch":
            # E[r - 1 - log r] estimates the KL divergence. An update's first step is at 0.
            kl = distributed.mean((ratio - 1 - ratio.log()).mean()).item()
            if kl > 1e-9:
                self.adaptive_rate.adapt(kl)
        advantage = batch["advantage"]
        if self.loss.normalize_advantages == "minibatch":
            advantage = _standardized(advantage)
        advantage = batch["weight"] * advantage
        surrogate = surrogate_loss(ratio, advantage, self.clip.value)
        entropy, bounds = policy.entropy().mean(), bounds_loss(policy.mean)
        value = self._run("critic", self._inputs("critic", batch), batch)[:, 0]
        critic_loss = value_loss(value, batch["value"], batch["target"], self.loss.value_clip)

        loss = surrogate - self.entropy_weight.value * entropy + self.bounds_weight * bounds
        loss, metrics = self.regularizers.add_to(loss, self._actions(batch))
        self.actor_optimizer.backward(loss)
        self.critic_optimizer.backward(critic_loss)
        self.actor_optimizer.descend()
        self.critic_optimizer.descend()
        metrics |= {
            "surrogate_loss": surrogate,
            "value_loss": critic_loss,
            "bounds_loss": bounds,
            "entropy": entropy,
            "clip_fraction": ((ratio - 1).abs() > self.clip.value).float().mean(),
        }
        return {name: value.detach() for name, value in metrics.items()}

    def _policy(self, batch: TensorDict) -> Distribution:
        return self.head(self._run("actor", self._inputs("actor", batch), batch))

    def _inputs(self, network: str, batch: TensorDict) -> Tensor:
        if (known := batch.get(f"{network}_inputs", None)) is not None:
            return known
        return self.get_submodule(f"{network}_inputs")(batch["observation"], batch["command"])

    # With `act` and `values`, the next four are all that knows what kind of network this has.

    def _network(self, inputs: int, width: int, depth: int, outputs: int) -> nn.Module:
        network = plain_mlp(inputs, width, depth, outputs, Tanh)
        return network if self.symmetry is None else Symmetric(network, inputs, outputs)

    def _run(self, network: str, inputs: Tensor, batch: TensorDict) -> Tensor:
        """The outputs of the actor or the critic, for `inputs` that stand for the batch's
        transitions."""
        layers = self.get_submodule(network)
        if inputs.is_cpu and not is_tracing() and len(inputs) > CPU_CHUNK:
            return torch.cat([layers(chunk) for chunk in inputs.split(CPU_CHUNK)])
        return layers(inputs)

    def _minibatches(self, batch: TensorDict) -> Sequence[TensorDict]:
        """Of one epoch. A rollout's length varies a little, and a compiled step needs one size. So
        they cover a whole number of eighths of `rollout_size`, and leave the rest out at random."""
        lengths = distributed.each(len(batch))
        least = min(self.updates.rollout_size // len(lengths), *lengths)
        used = len(batch) - (len(batch) - least) % max(least // 8, 1)
        count = min(self._minibatch_count(sum(distributed.each(used))), *lengths)
        chosen = torch.randperm(len(batch), device=batch.device)[: used - used % count]
        return batch.apply(
            lambda values: values.index_select(0, chosen).unflatten(0, (count, -1)),
            batch_size=[count, used // count],
        ).unbind(0)

    def _minibatch_count(self, transitions: int) -> int:
        size = self.updates.minibatch_size or DEFAULT_MINIBATCH_SIZE
        return self.updates.minibatches or math.ceil(transitions / size)

    def _actions(self, batch: TensorDict) -> Actions:
        return Actions.memoryless(
            batch, lambda *seen: self.head.mean(self._run("actor", self.actor_inputs(*seen), batch))
        )

    def training_state(self) -> dict[str, Any]:
        return {"rows_learned": self.learned}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.learned = state["rows_learned"]


def _unmirrored(observation: Groups) -> Groups | None:
    return None


def _standardized(advantage: Tensor) -> Tensor:
    _, mean, variance = distributed.moments(advantage)
    return (advantage - mean) / (variance.sqrt() + 1e-8)
