"""Stochastic value gradients (Heess et al. 2015): improve a policy through a learned model.

As in Dreamer (Hafner et al. 2020), short rollouts start from real states, and both actor and
critic learn from their λ-returns. As in SAC-SVG (Amos et al. 2021), the model predicts
observations, and an entropy bonus has a learned temperature.
"""

import copy
import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import (
    SkillstackError,
    check_counts,
    check_fractions,
    check_not_negative,
    check_positive,
)
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Box, Discrete, MultiDiscrete
from skillstack.levels.imagination import RewardFunction
from skillstack.levels.interface import USE_TDMPC2, Interface
from skillstack.levels.learners.learner import Actor, Decision, Learner, check_actors
from skillstack.levels.learners.sac import scaled_reward
from skillstack.levels.pace import Pace
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.levels.symmetry import Symmetry
from skillstack.networks.blocks import plain_mlp, polyak_update
from skillstack.networks.ensemble import Ensemble
from skillstack.networks.heads import SquashedGaussian
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Vision
from skillstack.world_models.dynamics import Dynamics
from skillstack.world_models.search import MPPI


def lambda_returns(rewards: Tensor, discounts: Tensor, next_values: Tensor, mix: float) -> Tensor:
    """G_t = r_t + discount_t [(1 - λ) V(s_{t+1}) + λ G_{t+1}], where G_H = V(s_H) and λ = `mix`.

    All are [horizon, ...].
    """
    one_step, weights = rewards + (1 - mix) * discounts * next_values, mix * discounts
    returns = [next_values[-1]]
    for own, weight in zip(one_step.unbind()[::-1], weights.unbind()[::-1], strict=True):
        returns.append(own.addcmul(weight, returns[-1]))
    return torch.stack(returns[:0:-1])


class Rollout(NamedTuple):
    """Imagined steps: [horizon, batch], and one more of `states`."""

    states: Tensor  # the networks' inputs: features of the observation, and the command
    actor_outputs: Tensor
    draws: Tensor  # the actions before their tanh
    rewards: Tensor
    discounts: Tensor


class SVG(Learner):
    """Learns dynamics p(s' | s, a) from replay, and an actor and critics inside them.

    Each update fits the model to real transitions, and then rolls the actor out in it for
    `horizon` steps. The level's own objectives reward those steps, so no reward network has to
    chase an intrinsic reward as it changes. With the λ-return G of the rewards r - T log π,

        the actor maximises mean_t G_t, by its gradient through the model and the rewards, and
        two critics V(s, z) regress on G_t, which bootstraps from the lesser of their slow copies.

    The temperature T moves until the entropy meets its target. A search is optional: MPPI over
    corrections to the actor's actions. configs/learner/svg.yaml describes each setting.
    """

    heavy = "model_losses", "imagined_returns"

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        hide: Sequence[str] = (),
        angles: Sequence[str] | None = None,
        model_width: int = 256,
        model_batch_size: int = 256,
        model_learning_rate: Schedule = 2e-3,
        model_weight_decay: float = 0.3,
        width: int = 128,
        horizon: int = 6,
        return_lambda: float = 0.9,
        batch_size: int = 96,
        learning_rate: Schedule = 2e-3,
        max_gradient_norm: float = 1.0,
        target_rate: float = 0.05,
        initial_temperature: float = 0.02,
        entropy_per_dimension: Schedule = -0.3,
        warmup_steps: int = 500,
        updates_per_step: Schedule = 0.25,
        noise_scale: Schedule = 1.0,
        noise_correlation: float = 0.0,
        explore_with: Actor = "prior",
        act_with: Actor = "prior",
        search: MPPI = MPPI(horizon=2, samples=32, iterations=2, temperature=20.0, max_std=0.3),  # noqa: B008
        symmetry: Symmetry | None = None,
    ):
        super().__init__(interface.inputs(observations, hide))
        if images := self.groups.keys() & interface.images.keys():
            raise SkillstackError(
                f"SVG does not predict images, such as '{min(images)}'. {USE_TDMPC2}"
            )
        if isinstance(interface.action, Discrete | MultiDiscrete):
            raise SkillstackError(
                f"SVG follows gradients, so its actions cannot be discrete. {USE_TDMPC2}"
            )
        if math.isinf(interface.action_steps):
            raise SkillstackError(
                "A model must know how long actions last: set the control_interval of each level "
                "below."
            )
        check_actors(explore_with=explore_with, act_with=act_with)
        check_counts(horizon=horizon, batch_size=batch_size, model_batch_size=model_batch_size)
        check_fractions(return_lambda=return_lambda, target_rate=target_rate)
        check_fractions(noise_correlation=noise_correlation)
        check_not_negative(model_weight_decay=model_weight_decay)
        check_positive(initial_temperature=initial_temperature)
        self.horizon, self.return_lambda, self.target_rate = horizon, return_lambda, target_rate
        self.batch_size, self.model_batch_size = batch_size, model_batch_size
        self.noise_scale = Scheduled("noise_scale", noise_scale, check_not_negative)
        self.noise_correlation, self.symmetry = noise_correlation, symmetry
        self.explore_with, self.act_with, self.search = explore_with, act_with, search
        self.pace, self.discount = Pace(updates_per_step, warmup_steps), interface.action_discount

        action, in_radians = interface.action, interface.optional_groups("angles", angles)
        self.head = SquashedGaussian(action)
        self.entropy_per_dimension = Scheduled("entropy_per_dimension", entropy_per_dimension)
        self.inputs = Inputs(self.groups, 0, {}, Vision(), angles=in_radians)
        state_size = self.inputs.size + interface.command.size
        self.actor = plain_mlp(state_size, width, 2, self.head.inputs, nn.ReLU)
        self.critics = Ensemble(2, state_size, width, 2)
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(initial_temperature)))
        self.reward_normalizer = Normalizer(1)
        self.actor_optimizer = Optimizer(
            "actor", [(self.actor.parameters(), 1)], learning_rate, max_gradient_norm
        )
        self.critic_optimizer = Optimizer(
            "critics", [([*self.critics.parameters(), self.log_temperature], 1)], learning_rate
        )
        # The model waits for `connect`, which says what else it must predict.
        self._make_model = partial(Dynamics, self.inputs.size + action.size, width=model_width)
        self._make_model_optimizer = partial(
            Optimizer, learning_rate=model_learning_rate, weight_decay=model_weight_decay
        )

    def connect(self, reward: RewardFunction) -> None:
        reward.check()
        self.reward, self.groups = reward, self.groups | reward.groups
        self.search_groups = set(reward.groups) if self.act_with == "planner" else set()
        self.model = self._make_model(self.groups)
        self.model_optimizer = self._make_model_optimizer("model", [(self.model.parameters(), 1)])

    def stop_searching(self) -> bool:
        searched, self.act_with, self.search_groups = self.act_with == "planner", "prior", set()
        return searched

    def initial_memory(self) -> Tensor:
        return torch.zeros(self.head.space.size)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        outputs = self.actor(self.inputs(observation, command))
        if explore:  # the memory is noise e_t = c e_{t-1} + sqrt(1 - c^2) N(0, 1)
            correlation = self.noise_correlation
            memory = correlation * memory + math.sqrt(1 - correlation**2) * torch.randn_like(memory)
        noise = self.noise_scale.value * memory
        action = (self.head.rsample(outputs, noise) if explore else self.head.mode(outputs)).tanh()
        if (self.explore_with if explore else self.act_with) == "planner":
            none = action.new_zeros(len(action), self.search.horizon, action.shape[-1])
            score = partial(self._score, observation, command)
            seeds = none.transpose(0, 1)[:, :, None]  # the actor's own actions compete too
            action = action + self.search(score, Box(action.shape[-1]), none, seeds)[0]
        return Decision(self.head.space.project(action), memory)

    def _score(self, observation: Groups, command: Tensor, corrections: Tensor) -> Tensor:
        """The returns of corrections: [horizon, num_envs, n, action] to [num_envs, n]."""
        count = corrections.shape[2]
        start = {name: observation[name].repeat_interleave(count, 0) for name in self.groups}
        rollout = self.imagine(
            start, command.repeat_interleave(count, 0), corrections.flatten(1, 2)
        )
        values = self.critics(rollout.states[1:]).mean(0)
        return lambda_returns(rollout.rewards, rollout.discounts, values, 1.0)[0].view(-1, count)

    def imagine(self, start: Groups, command: Tensor, corrections: Tensor | None = None) -> Rollout:
        """The actor in the model. With `corrections` to its actions, neither has any noise."""
        path, states, steps = [start], [self.inputs(start, command)], []
        for step in range(self.horizon if corrections is None else len(corrections)):
            outputs = self.actor(states[-1]).float()
            draw = self.head.rsample(outputs) if corrections is None else self.head.mode(outputs)
            action = draw.tanh() if corrections is None else draw.tanh() + corrections[step]
            action, features = self.head.space.project(action), states[-1][..., : self.inputs.size]
            after, env_reward, ends = self.model(
                path[-1], torch.cat([features, action], dim=-1), noise=corrections is None
            )
            path.append(after)
            states.append(self.inputs(after, command))
            steps.append((outputs, draw, action, env_reward, ends))
        outputs, draw, action, env_reward, ends = map(torch.stack, zip(*steps, strict=True))
        reward = self.reward(path, command, action, env_reward, ends > 0.5)
        reward = scaled_reward(reward, self.reward_normalizer)
        return Rollout(torch.stack(states), outputs, draw, reward, self.discount * (1 - ends))

    def observe(self, rows: TensorDict) -> None:
        self.inputs.observe(rows["observation"])
        self.model.observe(rows)

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        size = max(self.batch_size, self.model_batch_size)
        for batch in replay.batches(self.pace.advance(steps), size):
            metrics = self.update(batch[0])
        return metrics

    def update(self, batch: TensorDict) -> Metrics:
        """One step each for the model, the actor and the critics, from transitions: [batch]."""
        self.reward_normalizer.update(batch["reward"])
        losses = self.model_losses(batch[: self.model_batch_size])
        self.model_optimizer.step(torch.stack(list(losses.values())).sum())

        # At random, because objectives relabel the commands at the ends of a batch.
        chosen = torch.randperm(len(batch), device=batch["command"].device)[: self.batch_size]
        start = {name: batch["observation", name][chosen] for name in self.groups}
        returns, weights, states, entropy = self.imagined_returns(start, batch["command"][chosen])
        critic_loss = (weights * (self.critics(states) - returns.detach()).square()).mean()
        target_entropy = self.entropy_per_dimension.value * self.head.space.size
        temperature_loss = self.log_temperature * (entropy - target_entropy)
        self.critic_optimizer.backward(critic_loss + temperature_loss)
        gradient_norm = self.actor_optimizer.step(-(weights * returns).mean())
        self.critic_optimizer.descend()
        polyak_update(self.target_critics, self.critics, self.target_rate)
        metrics = losses | {"critic_loss": critic_loss, "value": returns[0].mean()}
        metrics |= {"entropy": entropy, "temperature": self.log_temperature.exp()}
        return {name: x.detach() for name, x in metrics.items()} | {"gradient_norm": gradient_norm}

    def model_losses(self, batch: TensorDict) -> Metrics:
        inputs = torch.cat([self.inputs(batch["observation"]), batch["action"]], dim=-1)
        return self.model.losses(inputs, batch)

    def imagined_returns(self, start: Groups, command: Tensor) -> tuple[Tensor, ...]:
        """G_t, the discount from the start to step t, the states s_t, and the actor's entropy."""
        rollout = self.imagine(start, command)
        log_prob = self.head.squashed_log_prob(rollout.actor_outputs, rollout.draws)
        rewards = rollout.rewards - self.log_temperature.detach().exp() * log_prob
        values = self.target_critics(rollout.states[1:]).amin(0)
        returns = lambda_returns(rewards, rollout.discounts, values, self.return_lambda)
        discounts = rollout.discounts.detach()
        weights = torch.cat([torch.ones_like(discounts[:1]), discounts[:-1]]).cumprod(0)
        return returns, weights, rollout.states[:-1].detach(), -log_prob.detach().mean()
