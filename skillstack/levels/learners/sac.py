"""Soft actor-critic with a learned temperature (Haarnoja et al. 2018).

For discrete actions, expectations are sums over every action (Christodoulou 2019).
"""

import copy
import math
from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate, Schedule, Scheduled
from skillstack.core.settings import BatchSize, Fraction, Natural, Number, Positive, takes_settings
from skillstack.core.spaces import Discrete, Space
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import ActorCritic, Decision, Learner
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    Regularized,
    Regularizers,
)
from skillstack.levels.offers import LearnerOffer
from skillstack.levels.pace import LEARNER_GROUP, Pace, UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.networks.blocks import plain_mlp, polyak_update
from skillstack.networks.ensemble import Ensemble
from skillstack.networks.heads import Categorical, Expectation, SquashedGaussian
from skillstack.networks.inputs import inputs_for
from skillstack.networks.normalizers import Normalizer


@dataclass(frozen=True)
class SACUpdates(Regularized):
    warmup_steps: Natural = 200
    """Environment steps with no updates."""
    updates_per_step: UpdatesPerStep = 0.75
    """For each environment step, however many environments there are."""
    batch_size: BatchSize = 128
    learning_rate: LearningRate = 2e-3
    max_gradient_norm: Positive = 100.0
    target_rate: Fraction = 0.02
    """Of the target critics."""
    initial_temperature: Positive = 0.2
    target_entropy: Schedule[Number] | None = None
    """By default, minus the action's size, or 0.4 log(choices)."""


@dataclass(frozen=True)
class SACSettings(SACUpdates):
    noise_correlation: Fraction = 0.0
    """Of the noise on continuous actions when it collects data, from one step to the next."""
    entropy_per_dimension: Schedule[Number] = -1.0
    """Without `target_entropy`, that of continuous actions is this times their size."""
    max_std: Schedule[Positive] | None = None
    """A soft limit on their standard deviation, before the tanh. Without one, the policy is
    noisiest where it earns least, which can keep it from ever earning more there."""


def soft_value(policy: Expectation, q: Tensor, temperature: Tensor) -> Tensor:
    """E[min of the critics - temperature * log pi], equation 3. q: [critics, n, batch]."""
    return (policy.weights * (q.amin(0) - temperature * policy.log_probs)).sum(0)


def action_values(critics: Ensemble, state: Tensor, actions: Tensor) -> Tensor:
    """[batch, size] and [n, batch, size] to [critics, n, batch]."""
    return critics(torch.cat([state.expand(len(actions), -1, -1), actions], dim=-1))


def scaled_reward(reward: Tensor, seen: Normalizer) -> Tensor:
    """Reward scaling: r / max(1, the root mean square of all rewards so far).

    The critics' last layer would take thousands of updates to grow to the size of large rewards.
    """
    return reward / (seen.mean.square() + seen.variance).sqrt().clamp(min=1)


def correlated(noise: Tensor, correlation: float) -> Tensor:
    """The next of the series e_t = c e_{t-1} + sqrt(1 - c²) N(0, 1)."""
    return correlation * noise + math.sqrt(1 - correlation**2) * torch.randn_like(noise)


def policy_head(
    action: Space, max_std: Schedule[float] | None = None
) -> Categorical | SquashedGaussian:
    return (
        Categorical(action) if isinstance(action, Discrete) else SquashedGaussian(action, max_std)
    )


class TargetEntropy(nn.Module):
    """`total` if there is one, or else 0.4 log(choices), or `per_dimension` times the size."""

    def __init__(
        self, action: Space, total: Schedule[float] | None, per_dimension: Schedule[float] = -1.0
    ):
        super().__init__()
        if total is None and isinstance(action, Discrete):
            total = 0.4 * math.log(action.size)
        self.each = Scheduled(per_dimension if total is None else total)
        self.count = action.size if total is None else 1

    @property
    def value(self) -> float:
        return self.count * self.each.value


class SAC(Learner):
    """Off-policy and maximum-entropy, with the soft value V(s) = E[min_i Q_i(s, a) - T log π(a|s)].

    Two critics regress on r + discount * V(s'), with Polyak-averaged targets, and the actor
    maximises V. The temperature T moves until the entropy meets its target.
    """

    compiled_method = "update"

    @takes_settings
    def __init__(self, interface: Interface, networks: ActorCritic, updates: SACSettings):
        actor_groups, critic_groups = interface.actor_critic_groups(
            networks.observations, networks.hide, networks.privileged
        )
        super().__init__(critic_groups, actor_groups)
        self.settings, self.symmetry = updates, networks.symmetry
        self.pace = Pace(updates.updates_per_step, updates.warmup_steps, LEARNER_GROUP)
        vision, width, depth = networks.vision, networks.width, networks.depth
        rates = updates.learning_rate, updates.max_gradient_norm

        action, command = interface.action, interface.command
        self.head = policy_head(action, updates.max_std)
        self.target_entropy = TargetEntropy(
            action, updates.target_entropy, updates.entropy_per_dimension
        )
        self.critic_inputs = seen = inputs_for(self.groups, command, interface.images, vision)
        self.actor_inputs = inputs_for(actor_groups, command, interface.images, vision, seen)
        # It starts near uniform, so the warm-up needs no random policy of its own.
        self.actor = plain_mlp(self.actor_inputs.size, width, depth, self.head.inputs, nn.ReLU)
        self.critics = Ensemble(2, self.critic_inputs.size + action.size, width, depth)
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.reward_normalizer = Normalizer(1)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(updates.initial_temperature)))
        critics = [*self.critics.parameters(), *self.critic_inputs.parameters()]
        self.critic_optimizer = Optimizer("critics", [(critics, 1)], *rates)
        self.regularizers = Regularizers(updates.regularizers, interface.seeing(actor_groups))
        policy = [*self.actor.parameters(), *self.regularizers.parameters(), self.log_temperature]
        self.actor_optimizer = Optimizer("actor", [(policy, 1)], *rates)

    def initial_memory(self) -> Tensor:
        is_correlated = self.settings.noise_correlation and isinstance(self.head, SquashedGaussian)
        return torch.zeros(self.head.space.size if is_correlated else 0)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        policy = self.head(outputs := self._outputs(observation, command))
        if explore and memory.shape[-1] and isinstance(self.head, SquashedGaussian):
            memory = correlated(memory, self.settings.noise_correlation)
            draw = self.head.rsample(outputs, memory)
        else:
            draw = policy.sample() if explore else policy.mode
        notes = {"draw": draw, "log_prob": policy.log_prob(draw)}
        return Decision(self.head.action(draw), memory, notes)

    @torch.no_grad()
    def log_importance(self, batch: TensorDict) -> Tensor:
        # The tanh's slope is the same in both densities, and cancels.
        policy = self.head(self._outputs(batch["observation"], batch["command"]))
        return policy.log_prob(batch["notes", "draw"]) - batch["notes", "log_prob"]

    def offer(self) -> LearnerOffer:
        return super().offer()._replace(log_importance=self.log_importance)

    def observe(self, batch: TensorDict) -> None:
        self.actor_inputs.observe(batch["observation"])
        self.critic_inputs.observe(batch["observation"])

    def gains_by_compiling(self, steps: int) -> bool:
        return self.pace.planned(steps) >= 10_000

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for batch in replay.batches(self.pace.advance(steps), self.settings.batch_size):
            metrics = self.update(batch[0])
        return metrics

    def update(self, batch: TensorDict) -> Metrics:
        """One step each for the critics, the actor and the temperature, on transitions: [batch]."""
        observation, command = batch["observation"], batch["command"]
        self.reward_normalizer.update(batch["reward"])
        targets, state = self.value_targets(batch), self.critic_inputs(observation, command)
        q = action_values(self.critics, state, batch["action"][None])
        critic_loss = (q - targets).square().mean()
        self.critic_optimizer.step(critic_loss)

        policy, temperature = (
            self._policy(observation, command),
            self.log_temperature.detach().exp(),
        )
        value = soft_value(
            policy, action_values(self.critics, state.detach(), policy.actions), temperature
        ).mean()
        entropy = -(policy.weights * policy.log_probs).sum(0).mean().detach()
        temperature_loss = self.log_temperature * (entropy - self.target_entropy.value)
        actions = Actions.memoryless(batch, lambda *seen: self.head.mean(self._outputs(*seen)))
        loss, metrics = self.regularizers.add_to(temperature_loss - value, actions)
        self.actor_optimizer.step(loss)
        polyak_update(self.target_critics, self.critics, self.settings.target_rate)
        return metrics | {
            "critic_loss": critic_loss.detach(),
            "value": value.detach(),
            "entropy": entropy,
            "temperature": temperature,
        }

    @torch.no_grad()
    def value_targets(self, batch: TensorDict) -> Tensor:
        """reward + discount * the next soft value, under the transition's own command."""
        reward = scaled_reward(batch["reward"], self.reward_normalizer)
        observation, command = batch["next_observation"], batch["command"]
        policy = self._policy(observation, command)
        q = action_values(
            self.target_critics, self.critic_inputs(observation, command), policy.actions
        )
        return reward + batch["discount"] * soft_value(policy, q, self.log_temperature.exp())

    def _policy(self, observation: Groups, command: Tensor) -> Expectation:
        return self.head.expectation(self._outputs(observation, command))

    def _outputs(self, observation: Groups, command: Tensor) -> Tensor:
        return self.actor(self.actor_inputs(observation, command))
