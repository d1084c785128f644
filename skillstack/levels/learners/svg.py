"""Stochastic value gradients (Heess et al. 2015): improve a policy through a learned model.

As in Dreamer (Hafner et al. 2020), short rollouts start from real states, and both actor and
critic learn from their λ-returns. As in SAC-SVG (Amos et al. 2021), the model predicts
observations, and an entropy bonus has a learned temperature.
"""

import copy
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, NamedTuple

import torch
from annotated_types import Lt
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate, Schedule, Scheduled
from skillstack.core.settings import (
    BatchSize,
    Few,
    Fraction,
    Names,
    Natural,
    NotNegative,
    Number,
    Positive,
    Settings,
    Size,
    takes_settings,
)
from skillstack.core.spaces import Box, Discrete, MultiDiscrete
from skillstack.levels.imagination import RewardFunction
from skillstack.levels.interface import USE_TDMPC2, Interface
from skillstack.levels.learners.learner import Actor, Decision, Learner, Observed
from skillstack.levels.learners.rollout_ends import RolloutEnds
from skillstack.levels.learners.sac import correlated, scaled_reward
from skillstack.levels.pace import LEARNER_GROUP, Pace, UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.networks.blocks import plain_mlp, polyak_update
from skillstack.networks.ensemble import Ensemble
from skillstack.networks.heads import SquashedGaussian
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Vision
from skillstack.world_models.model import Model, ModelShape
from skillstack.world_models.search import MPPI


@dataclass(frozen=True)
class SVGActing(Observed):
    privileged: Names = ()
    """Groups that the world model and the critics read, and the actor does not."""
    angles: Names = None
    """Groups in radians, which it reads as sines and cosines."""
    noise_scale: Schedule[NotNegative] = 1.0
    """A factor on the actor's noise when it collects data."""
    noise_correlation: Fraction = 0.0
    """Of that noise, from one step to the next."""
    explore_with: Actor = "prior"
    """Who collects data: the actor alone (prior), or a search over corrections to its actions."""
    act_with: Actor = "prior"
    """And who acts when it is not exploring."""
    search: MPPI = MPPI(horizon=2, samples=32, iterations=2, temperature=20.0, max_std=0.3)


@dataclass(frozen=True)
class ModelFitting(Settings):
    """The world model reads what the critics read, and predicts every vector group, or with a
    symmetry those that have a mirror image."""

    heading: str | None = None
    """A group with the cosine and sine of a body's yaw. The model then predicts moves in the body's
    frame, and need not read it."""
    model_width: Size = 256
    model_batch_size: BatchSize = 256
    model_horizon: Few = 1
    """Above 1, it is also fitted to so many steps in a row, each from its own prediction."""
    model_learning_rate: LearningRate = 2e-3
    model_weight_decay: NotNegative = 0.3
    """Without it, the model overfits the first few thousand transitions."""


@dataclass(frozen=True)
class SVGUpdates(Settings):
    """Of the actor and the critics, which learn in the model."""

    width: Size = 128
    horizon: Size = 6
    """The steps of each imagined rollout."""
    imagined_starts: Annotated[NotNegative, Lt(1)] = 0.0
    """The share of rollouts that go on from where one of the last update's ended, and not from a
    real state. That suits data from another policy."""
    model_noise: bool = False
    """Imagine the model's samples, and not its means. That suits an environment with chance in it,
    but a gait that must survive the noise is slower."""
    return_lambda: Fraction = 0.9
    batch_size: BatchSize = 96
    """Rollouts for each update."""
    learning_rate: LearningRate = 2e-3
    max_gradient_norm: Positive = 1.0
    """Of the actor."""
    target_rate: Fraction = 0.05
    initial_temperature: Positive = 0.02
    entropy_per_dimension: Schedule[Number] = -0.3
    """The target entropy, for each dimension of an action."""
    warmup_steps: Natural = 500
    """Environment steps with no updates."""
    updates_per_step: UpdatesPerStep = 0.25
    """For each environment step, however many environments there are."""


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

    states: Tensor  # the critics' inputs: features of the observation, and the command
    actor_outputs: Tensor
    draws: Tensor  # the actions before their tanh
    rewards: Tensor
    discounts: Tensor
    last: Groups  # the observation
    ends: Tensor  # the probabilities of termination


class SVG(Learner):
    """Fits the level's world model to replay, and trains an actor and critics inside it.

    Each update fits the model to real transitions, and then rolls the actor out in it for
    `horizon` steps. The level's own objectives reward those steps, so no reward network has to
    chase an intrinsic reward as it changes. With the λ-return G of the rewards r - T log π,

        the actor maximises mean_t G_t, by its gradient through the model and the rewards, and
        two critics V(s, z) regress on G_0, which bootstraps from the lesser of their slow copies.

    Imagined states drift from real ones, so a critic that is fitted to all but the last can tell
    them apart by their step. Any value that it makes up for the last then confirms itself. Fitted
    to the real first state alone, it never learns to tell them apart.

    The temperature T moves until the entropy meets its target. A search is optional: MPPI over
    corrections to the actor's actions.
    """

    compiled_method = "update"
    model: Model

    @takes_settings
    def __init__(
        self, interface: Interface, acting: SVGActing, fitting: ModelFitting, updates: SVGUpdates
    ):
        actor_groups, critic_groups = interface.actor_critic_groups(
            interface.named(acting.observations), acting.hide, acting.privileged
        )
        super().__init__(critic_groups, actor_groups)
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
        self.acting, self.fitting, self.updates = acting, fitting, updates
        self.symmetry, self.noise_scale = acting.symmetry, Scheduled(acting.noise_scale)
        self.pace = Pace(updates.updates_per_step, updates.warmup_steps, LEARNER_GROUP)
        self._interface, self.discount = interface, interface.action_discount
        width, learning_rate = updates.width, updates.learning_rate

        action, in_radians = interface.action, interface.optional_groups("angles", acting.angles)
        self.head = SquashedGaussian(action)
        self.entropy_per_dimension = Scheduled(updates.entropy_per_dimension)
        self.inputs = Inputs(self.groups, 0, {}, Vision(), angles=in_radians)
        state_size = self.inputs.size + interface.command.size
        self.actor_inputs = None  # unless it reads less
        if actor_groups != critic_groups:
            self.actor_inputs = Inputs(actor_groups, 0, {}, Vision(), angles=in_radians)
        seen = (self.actor_inputs or self.inputs).size + interface.command.size
        self.actor = plain_mlp(seen, width, 2, self.head.inputs, nn.ReLU)
        self.critics = Ensemble(2, state_size, width, 2)
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(updates.initial_temperature)))
        self.reward_normalizer = Normalizer(1)
        self.actor_optimizer = Optimizer(
            "actor", [(self.actor.parameters(), 1)], learning_rate, updates.max_gradient_norm
        )
        self.critic_optimizer = Optimizer(
            "critics", [([*self.critics.parameters(), self.log_temperature], 1)], learning_rate
        )

    def connect(self, reward: RewardFunction) -> None:
        reward.check()
        interface, fitting, read = self._interface, self.fitting, self.inputs.groups
        frame = interface.vectors([fitting.heading] if fitting.heading else [])
        if frame and {*frame.values(), interface.observations.get("position")} != {2}:
            raise SkillstackError("heading and the group `position` must each have two entries.")
        self.reward, self.groups = reward, self.groups | reward.groups | frame
        self.search_groups = set(self.groups) if self.acting.act_with == "planner" else set()
        vectors = interface.vectors(interface.observations.keys() - interface.images.keys())
        if self.symmetry and (mirrors := interface.mirrors) and mirrors.action is not None:
            vectors = {name: size for name, size in vectors.items() if name in mirrors.groups}
        shape = ModelShape(
            inputs=read,
            outputs=self.groups | vectors,
            action_size=interface.action.size,
            width=fitting.model_width,
            angles=sorted(self.inputs.angles & read.keys()),
            heading=fitting.heading,
        )
        self.borrow(model=interface.world_model(shape, self.groups), objectives=reward.objectives)
        count, share = self.updates.batch_size, self.updates.imagined_starts
        self.rollout_ends = RolloutEnds(self.groups, count, share) if share else None
        self.model_optimizer = Optimizer(
            "model",
            [(self.model.parameters(), 1)],
            fitting.model_learning_rate,
            weight_decay=fitting.model_weight_decay,
        )

    def stop_searching(self) -> bool:
        searched, self.search_groups = self.acting.act_with == "planner", set()
        self.acting = replace(self.acting, act_with="prior")
        return searched

    def initial_memory(self) -> Tensor:
        return torch.zeros(self.head.space.size)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        outputs = self.actor((self.actor_inputs or self.inputs)(observation, command))
        if explore:
            memory = correlated(memory, self.acting.noise_correlation)
        noise = self.noise_scale.value * memory
        action = (self.head.rsample(outputs, noise) if explore else self.head.mode(outputs)).tanh()
        if (self.acting.explore_with if explore else self.acting.act_with) == "planner":
            none = action.new_zeros(len(action), self.acting.search.horizon, action.shape[-1])
            score = partial(self._score, observation, command)
            seeds = none.transpose(0, 1)[:, :, None]  # the actor's own actions compete too
            action = action + self.acting.search(score, Box(action.shape[-1]), none, seeds)[0]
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
        for step in range(self.updates.horizon if corrections is None else len(corrections)):
            seen = self.actor_inputs(path[-1], command) if self.actor_inputs else states[-1]
            outputs = self.actor(seen)
            draw = self.head.rsample(outputs) if corrections is None else self.head.mode(outputs)
            action = draw.tanh() if corrections is None else draw.tanh() + corrections[step]
            action = self.head.space.project(action)
            predicted = self.model(
                path[-1], action, noise=self.updates.model_noise and corrections is None
            )
            path.append(predicted.observation)
            states.append(self.inputs(path[-1], command))
            steps.append((outputs, draw, action, predicted.env_reward, predicted.termination))
        outputs, draw, action, env_reward, ends = map(torch.stack, zip(*steps, strict=True))
        reward = self.reward(path, command, action, env_reward, ends > 0.5)
        reward = scaled_reward(reward, self.reward_normalizer)
        discounts = self.discount * (1 - ends)
        return Rollout(torch.stack(states), outputs, draw, reward, discounts, path[-1], ends)

    def observe(self, batch: TensorDict) -> None:
        for inputs in filter(None, (self.inputs, self.actor_inputs)):
            inputs.observe(batch["observation"])

    def gains_by_compiling(self, steps: int) -> bool:
        return self.pace.planned(steps) >= 2_500

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        size = max(self.updates.batch_size, self.fitting.model_batch_size)
        length = self.fitting.model_horizon
        for windows in replay.batches(self.pace.advance(steps), math.ceil(size / length), length):
            metrics = self.update(windows)
        return metrics

    def update(self, windows: TensorDict) -> Metrics:
        """One step each for the model, the actor and the critics. windows: [steps, batch]."""
        batch = windows.flatten()
        self.reward_normalizer.update(batch["reward"].nan_to_num())
        losses = self.model.losses(batch[: self.fitting.model_batch_size])
        if len(windows) > 1:
            losses["rollout_loss"] = self.model.rollout_loss(windows)
        self.model_optimizer.step(torch.stack(list(losses.values())).sum())

        # At random, because objectives relabel the commands at the ends of a batch.
        chosen = torch.randperm(len(batch), device=batch["command"].device)[
            : self.updates.batch_size
        ]
        start: Groups = {name: batch["observation", name][chosen] for name in self.groups}
        if self.rollout_ends is not None:
            start = self.rollout_ends.mixed_into(start)
        rollout = self.imagine(start, batch["command"][chosen])
        returns, weights, entropy = self.returns(rollout)
        critic_loss = (
            (self.critics(rollout.states[0].detach()) - returns[0].detach()).square().mean()
        )
        target_entropy = self.entropy_per_dimension.value * self.head.space.size
        temperature_loss = self.log_temperature * (entropy - target_entropy)
        self.critic_optimizer.backward(critic_loss + temperature_loss)
        gradient_norm = self.actor_optimizer.step(-(weights * returns).mean())
        self.critic_optimizer.descend()
        if self.rollout_ends is not None:
            self.rollout_ends.keep(rollout.last, (1 - rollout.ends).prod(0))
        polyak_update(self.target_critics, self.critics, self.updates.target_rate)
        metrics = losses | {"critic_loss": critic_loss, "value": returns[0].mean()}
        metrics |= {"entropy": entropy, "temperature": self.log_temperature.exp()}
        return {name: x.detach() for name, x in metrics.items()} | {"gradient_norm": gradient_norm}

    def returns(self, rollout: Rollout) -> tuple[Tensor, Tensor, Tensor]:
        """G_t, the discount from the start to step t, and the actor's entropy."""
        log_prob = self.head.squashed_log_prob(rollout.actor_outputs, rollout.draws)
        rewards = rollout.rewards - self.log_temperature.detach().exp() * log_prob
        values = self.target_critics(rollout.states[1:]).amin(0)
        returns = lambda_returns(rewards, rollout.discounts, values, self.updates.return_lambda)
        discounts = rollout.discounts.detach()
        weights = torch.cat([torch.ones_like(discounts[:1]), discounts[:-1]]).cumprod(0)
        return returns, weights, -log_prob.detach().mean()
