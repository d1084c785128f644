"""Soft actor-critic with a learned temperature (Haarnoja et al. 2018).

For discrete actions, expectations are sums over every action (Christodoulou 2019).
"""

import copy
import math
from collections.abc import Sequence

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import check_counts, check_fractions, check_positive
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Discrete, Space
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    RegularizerMakers,
    Regularizers,
)
from skillstack.levels.pace import Pace
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.levels.shared import Shared
from skillstack.levels.symmetry import Symmetry
from skillstack.networks.blocks import plain_mlp, polyak_update
from skillstack.networks.ensemble import Ensemble
from skillstack.networks.heads import Categorical, Expectation, SquashedGaussian
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Vision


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


def head_and_entropy(
    action: Space, target_entropy: Schedule | None
) -> tuple[Categorical | SquashedGaussian, Scheduled]:
    """The policy's head for `action`, and the entropy to aim for."""
    discrete = isinstance(action, Discrete)
    if target_entropy is None:
        target_entropy = 0.4 * math.log(action.size) if discrete else -action.size
    head = Categorical(action) if discrete else SquashedGaussian(action)
    return head, Scheduled("target_entropy", target_entropy)


class SAC(Learner):
    """Off-policy and maximum-entropy, with the soft value V(s) = E[min_i Q_i(s, a) - T log π(a|s)].

    Two critics regress on r + discount * V(s'), with Polyak-averaged targets, and the actor
    maximises V. The temperature T moves until the entropy meets its target.
    configs/learner/sac.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        hide: Sequence[str] = (),
        privileged: Sequence[str] = (),
        vision: Vision = Vision(),  # noqa: B008  (immutable)
        width: int = 128,
        depth: int = 2,
        warmup_steps: int = 200,
        updates_per_step: float = 0.75,
        batch_size: int = 128,
        learning_rate: Schedule = 2e-3,
        max_gradient_norm: float = 100.0,
        target_rate: float = 0.02,
        initial_temperature: float = 0.2,
        target_entropy: Schedule | None = None,
        regularizers: RegularizerMakers | None = None,
        symmetry: Symmetry | None = None,
    ):
        actor_groups, critic_groups = interface.actor_critic_groups(observations, hide, privileged)
        super().__init__(critic_groups, actor_groups)
        check_counts(batch_size=batch_size)
        check_fractions(target_rate=target_rate)
        check_positive(initial_temperature=initial_temperature)
        self.batch_size, self.target_rate = batch_size, target_rate
        self.pace, self.symmetry = Pace(updates_per_step, warmup_steps), symmetry

        action, command_size = interface.action, interface.command.size
        self.head, self.target_entropy = head_and_entropy(action, target_entropy)
        self.critic_inputs = seen = Inputs(self.groups, command_size, interface.images, vision)
        self.actor_inputs = Inputs(actor_groups, command_size, interface.images, vision, seen)
        # It starts near uniform, so the warm-up needs no random policy of its own.
        self.actor = plain_mlp(self.actor_inputs.size, width, depth, self.head.inputs, nn.ReLU)
        self.critics = Ensemble(2, self.critic_inputs.size + action.size, width, depth)
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.reward_normalizer = Normalizer(1)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(initial_temperature)))
        critics = [*self.critics.parameters(), *self.critic_inputs.parameters()]
        self.critic_optimizer = Optimizer(
            "critics", [(critics, 1)], learning_rate, max_gradient_norm
        )
        self.regularizers = Regularizers(regularizers, interface.seeing(actor_groups))
        policy = [*self.actor.parameters(), *self.regularizers.parameters(), self.log_temperature]
        self.actor_optimizer = Optimizer("actor", [(policy, 1)], learning_rate, max_gradient_norm)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        policy = self.head(self.actor(self.actor_inputs(observation, command)))
        draw = policy.sample() if explore else policy.mode
        notes = {"draw": draw, "log_prob": policy.log_prob(draw)}
        return Decision(self.head.action(draw), memory, notes)

    @torch.no_grad()
    def log_importance(self, rows: TensorDict) -> Tensor:
        # The tanh's slope is the same in both densities, and cancels.
        policy = self.head(self.actor(self.actor_inputs(rows["observation"], rows["command"])))
        return policy.log_prob(rows["notes", "draw"]) - rows["notes", "log_prob"]

    def shared(self) -> Shared:
        return Shared(log_importance=self.log_importance)

    def observe(self, rows: TensorDict) -> None:
        self.actor_inputs.observe(rows["observation"])
        self.critic_inputs.observe(rows["observation"])

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for batch in replay.batches(self.pace.advance(steps), self.batch_size):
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
        actions = Actions.memoryless(
            batch, lambda *seen: self.head.mean(self.actor(self.actor_inputs(*seen)))
        )
        loss, metrics = self.regularizers.add_to(temperature_loss - value, actions)
        self.actor_optimizer.step(loss)
        polyak_update(self.target_critics, self.critics, self.target_rate)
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
        return self.head.expectation(self.actor(self.actor_inputs(observation, command)))
