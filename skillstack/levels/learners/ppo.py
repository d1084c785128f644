"""PPO (Schulman et al. 2017), with generalised advantage estimation (Schulman et al. 2016)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, cast

import torch
from tensordict import TensorDict
from torch import Tensor, nn
from torch.distributions import Distribution, kl_divergence

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
    check_choices,
    check_counts,
    check_fractions,
    check_not_negative,
    check_positive,
)
from skillstack.core.groups import Groups
from skillstack.core.learning_rates import AdaptiveRate
from skillstack.core.optimizer import Optimizer
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Discrete, MultiDiscrete, Unbounded
from skillstack.levels.interface import Interface
from skillstack.levels.learners.focus import Focus
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    RegularizerMakers,
    Regularizers,
)
from skillstack.levels.part import Metrics, build_part
from skillstack.levels.replay import NO_TRANSITION, Replay
from skillstack.levels.symmetry import Mirror, Symmetry
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.heads import Categorical, Gaussian, Head, MultiCategorical
from skillstack.networks.inputs import VelocityInputs, policy_inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.symmetric import Symmetric
from skillstack.networks.tanh import Tanh
from skillstack.networks.vision import Vision

DEFAULT_MINIBATCH_SIZE = 256
CPU_CHUNK = 4096  # transitions whose activations stay in a CPU's cache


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
    the transitions stored since the last update. configs/learner/ppo.yaml describes each setting.
    """

    off_policy = False

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        hide: Sequence[str] = (),
        privileged: Sequence[str] = (),
        vision: Vision = Vision(),  # noqa: B008  (immutable)
        width: int = 64,
        depth: int = 2,
        initial_std: float = 0.7,
        rollout_size: int = 2048,
        epochs: int = 8,
        minibatch_size: int | None = None,
        minibatches: int | None = None,
        gae_lambda: float = 0.95,
        clip: Schedule = 0.2,
        value_clip: float | None = None,
        entropy_weight: Schedule = 0.0,
        bounds_weight: float = 0.01,
        max_gradient_norm: float = 0.5,
        learning_rate: Schedule = 1e-3,
        target_kl: float | None = None,
        min_learning_rate: float = 1e-5,
        max_learning_rate: float = 1e-2,
        regularizers: RegularizerMakers | None = None,
        focus: Callable[[Interface], Focus] | None = None,
        normalize_advantages: Literal["minibatch", "rollout"] = "minibatch",
        adapt_rate: Literal["minibatch", "rollout"] = "rollout",
        critic_rate_factor: float = 1.0,
        symmetry: Symmetry | None = None,
    ):
        actor_groups, critic_groups = interface.actor_critic_groups(observations, hide, privileged)
        weigher = build_part("focus", focus or Focus, interface)
        super().__init__(critic_groups | weigher.groups, actor_groups)
        self.focus = weigher
        self.regularizers = Regularizers(regularizers, interface.seeing(actor_groups))
        self.symmetry, self._mirror_observation = symmetry, _unmirrored
        # Above another level, a decision may still be under way when an update changes the policy.
        self._notes_log_prob = interface.below != "environment"
        self._restored = interface.restored
        check_counts(rollout_size=rollout_size, epochs=epochs)
        check_fractions(gae_lambda=gae_lambda)
        check_positive(
            initial_std=initial_std,
            critic_rate_factor=critic_rate_factor,
            min_learning_rate=min_learning_rate,
            max_learning_rate=max_learning_rate,
        )
        check_choices(
            ["minibatch", "rollout"],
            normalize_advantages=normalize_advantages,
            adapt_rate=adapt_rate,
        )
        if adapt_rate == "minibatch" and target_kl is None:
            raise SkillstackError("adapt_rate=minibatch needs a target_kl to adapt the rate to.")
        self.normalize_advantages, self.adapt_rate = normalize_advantages, adapt_rate
        check_not_negative(bounds_weight=bounds_weight)
        if value_clip is not None:
            check_positive(value_clip=value_clip)
        if rollout_size > interface.replay_capacity:
            raise SkillstackError(
                f"rollout_size ({rollout_size}) exceeds the level's replay_capacity "
                f"({interface.replay_capacity})."
            )
        _check_minibatches(rollout_size, minibatch_size=minibatch_size, minibatches=minibatches)
        self.rollout_size, self.epochs, self.gae_lambda = rollout_size, epochs, gae_lambda
        self.minibatch_size = minibatch_size or DEFAULT_MINIBATCH_SIZE
        self.minibatches = minibatches
        self.clip, self.value_clip = Scheduled("clip", clip, check_positive), value_clip
        self.entropy_weight = Scheduled("entropy_weight", entropy_weight, check_not_negative)
        self.bounds_weight = 0.0 if isinstance(interface.action, Unbounded) else bounds_weight
        self.rows_learned = 0

        action, command = interface.action, interface.command
        self.head: Head
        if isinstance(action, Discrete):
            self.head = Categorical(action)
        elif isinstance(action, MultiDiscrete):
            self.head = MultiCategorical(action)
        else:
            self.head = Gaussian(action, initial_std)
        if symmetry is not None and (self.remembers_episode or not isinstance(self.head, Gaussian)):
            raise SkillstackError("PPO's symmetry needs continuous actions, and no memory.")
        # The ratio compares two policies on one image, so the actor's is not shifted.
        steady = replace(vision, shift=0)
        self.actor_inputs = policy_inputs(actor_groups, command, interface.images, steady)
        self.critic_inputs = policy_inputs(critic_groups, command, interface.images, vision)
        self.actor = self._network(self.actor_inputs.size, width, depth, self.head.inputs)
        self.critic = self._network(self.critic_inputs.size, width, depth, 1)
        # The critic predicts in units of recent returns, so that the reward's units do not matter.
        self.return_normalizer = Normalizer(1, rate=0.1)

        self.adaptive_rate = None
        if target_kl is not None:
            if not isinstance(learning_rate, Real):
                raise SkillstackError(
                    "learning_rate is a schedule and target_kl adapts it: set only one of the two."
                )
            self.adaptive_rate = AdaptiveRate(
                float(learning_rate), target_kl, min_learning_rate, max_learning_rate
            )
        rate = self.adaptive_rate or learning_rate
        policy = nn.ModuleList([self.actor, self.actor_inputs, self.head, self.regularizers])
        value = nn.ModuleList([self.critic, self.critic_inputs])
        self.actor_optimizer = Optimizer(
            "actor", [(policy.parameters(), 1)], rate, max_gradient_norm, 1e-5
        )
        self.critic_optimizer = Optimizer(
            "critic", [(value.parameters(), critic_rate_factor)], rate, max_gradient_norm, 1e-5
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

    def learn(self, replay: Replay, steps: int) -> Metrics:
        counts = distributed.each(replay.written - self.rows_learned)
        if len(counts) * min(counts) < self.rollout_size:
            return {}
        rollout, self.rows_learned = replay.since(self.rows_learned), replay.written
        return self.update(rollout)

    def update(self, rollout: TensorDict) -> Metrics:
        """The epochs on one rollout, [batch], which has each transition's `successor`."""
        batch, old_policy, metrics = self._prepare(rollout)
        counts = distributed.each(len(batch))
        count = min(self.minibatches or math.ceil(sum(counts) / self.minibatch_size), *counts)
        steps = [
            self._step(_selected(batch, index))
            for _ in range(self.epochs)
            for index in self._minibatches(batch, count)
        ]
        with torch.no_grad():
            kl = distributed.mean(kl_divergence(old_policy, self._policy(batch)).mean())
        rate = kl.new_full((), self.actor_optimizer.learning_rate.value)
        if self.adaptive_rate is not None and self.adapt_rate == "rollout":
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
        now, after = (
            self._run("critic", self.critic_inputs(rollout[key], rollout["command"]), rollout)[
                ..., 0
            ]
            for key in ("observation", "next_observation")
        )
        return self.return_normalizer.restore(now), self.return_normalizer.restore(after)

    @torch.no_grad()
    def advantages(self, rollout: TensorDict) -> tuple[Tensor, Tensor]:
        """The advantages and the values."""
        value, next_value = self.values(rollout)
        errors = rollout["reward"] + rollout["discount"] * next_value - value
        decay = self.gae_lambda * rollout["discount"]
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
        if self.normalize_advantages == "rollout":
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
        if self.adaptive_rate is not None and self.adapt_rate == "minibatch":
            # E[r - 1 - log r] estimates the KL divergence. An update's first step is at 0.
            kl = distributed.mean((ratio - 1 - ratio.log()).mean()).item()
            if kl > 1e-9:
                self.adaptive_rate.adapt(kl)
        advantage = batch["advantage"]
        if self.normalize_advantages == "minibatch":
            advantage = _standardized(advantage)
        advantage = batch["weight"] * advantage
        surrogate = surrogate_loss(ratio, advantage, self.clip.value)
        entropy, bounds = policy.entropy().mean(), bounds_loss(policy.mean)
        value = self._run("critic", self._inputs("critic", batch), batch)[:, 0]
        critic_loss = value_loss(value, batch["value"], batch["target"], self.value_clip)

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
        if inputs.is_cpu and len(inputs) > CPU_CHUNK:
            return torch.cat([layers(chunk) for chunk in inputs.split(CPU_CHUNK)])
        return layers(inputs)

    def _minibatches(self, batch: TensorDict, count: int) -> Sequence[Tensor]:
        return torch.randperm(len(batch), device=batch.device).tensor_split(count)

    def _actions(self, batch: TensorDict) -> Actions:
        return Actions.memoryless(
            batch, lambda *seen: self.head.mean(self._run("actor", self.actor_inputs(*seen), batch))
        )

    def training_state(self) -> dict[str, Any]:
        return {"rows_learned": self.rows_learned}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.rows_learned = state["rows_learned"]


def _unmirrored(observation: Groups) -> Groups | None:
    return None


def _selected(batch: TensorDict, indices: Tensor) -> TensorDict:
    """batch[indices], by a quicker kernel."""
    return batch.apply(lambda values: values.index_select(0, indices), batch_size=indices.shape)


def _standardized(advantage: Tensor) -> Tensor:
    _, mean, variance = distributed.moments(advantage)
    return (advantage - mean) / (variance.sqrt() + 1e-8)


def _check_minibatches(rollout_size: int, **settings: int | None) -> None:
    given = {name: value for name, value in settings.items() if value is not None}
    if len(given) > 1:
        raise SkillstackError("Set minibatch_size or minibatches, not both.")
    check_counts(**given)
    for name, value in given.items():
        if value > rollout_size:
            raise SkillstackError(f"{name} ({value}) exceeds rollout_size ({rollout_size}).")
