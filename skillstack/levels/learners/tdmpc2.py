"""TD-MPC2 (Hansen, Su and Wang 2024): learn a latent model and its values, and plan with them."""

import math
from dataclasses import dataclass, replace
from functools import partial

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
)
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import FirstSteps, LearningRate, Schedule, Scheduled
from skillstack.core.settings import (
    BatchSize,
    Count,
    Fraction,
    Many,
    Names,
    Natural,
    NotNegative,
    Positive,
    Settings,
    Size,
    takes_settings,
)
from skillstack.core.transitions import has_next_observation
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Actor, Decision, Learner, Observed
from skillstack.levels.offers import LearnerOffer
from skillstack.levels.pace import LEARNER_GROUP, Pace, UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.networks.blocks import polyak_update
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import RunningScale
from skillstack.networks.vision import Vision
from skillstack.world_models.search import MPPI, rollout_return
from skillstack.world_models.tdmpc2 import LatentModel, LatentModelSettings

# A CPU searches for a few environments at a time, so that their activations stay in its cache.
CPU_SEARCH_BATCH = 1024


@dataclass(frozen=True)
class TDMPC2Acting(Observed):
    angles: Names = None
    """Groups in radians, which it reads as sines and cosines."""
    vision: Vision = Vision()
    explore_with: Actor = "planner"
    """Who collects data: the search, or the policy prior alone."""
    act_with: Actor = "planner"
    """And who acts when it is not exploring."""
    prior_trajectories: Many = 8
    """Rollouts of the prior that seed the search."""
    search: MPPI = MPPI()


@dataclass(frozen=True)
class TDMPC2Updates(Settings):
    warmup_steps: Natural = 1000
    """Environment steps of random actions and no updates."""
    normalizer_steps: Count | None = None
    """Observations are standardised by those of so many first steps. By default, by all."""
    updates_per_step: UpdatesPerStep = 0.25
    """For each environment step, however many environments there are."""
    batch_size: BatchSize = 128
    window: Size = 3
    """The steps of each training sequence."""
    learning_rate: LearningRate = 1e-3
    encoder_rate_factor: NotNegative = 0.3
    max_gradient_norm: Positive = 20.0
    target_rate: Fraction = 0.02


@dataclass(frozen=True)
class TDMPC2Loss(Settings):
    temporal_decay: Fraction = 0.5
    """The paper's rho."""
    consistency_weight: NotNegative = 20.0
    reward_weight: NotNegative = 0.1
    value_weight: NotNegative = 0.1
    termination_weight: NotNegative = 1.0
    entropy_weight: Schedule[NotNegative] = 1e-3
    center_rewards: bool = False
    """Keep values near 0, where the bins are finest, however high the mean reward is."""


def centered(reward: Tensor, discounts: Tensor, discount: float) -> Tensor:
    """r - (1 - d) mean(r) / (1 - discount), where a transition's own d is 0 if it terminates.

    That is shaping by a constant potential, so all values fall by as much, and the best policy
    stays (Naik et al. 2024).
    """
    return reward - (1 - discounts) * reward.mean() / max(1 - discount, 1e-3)


def temporal_mean(losses: Tensor, valid: Tensor, decay: float) -> Tensor:
    """mean_t decay^t * (the mean of step t's valid losses). losses, valid: [length, batch]."""
    by_step = (losses * valid).sum(1) / valid.sum(1).clamp(min=1)
    return (by_step * decay ** torch.arange(len(losses), device=losses.device)).mean()


class TDMPC2(Learner):
    """Learns an encoder h, latent dynamics d, a reward R, values Q and a policy prior, and plans.

    From x_0 = h(s_0) and x_{t+1} = d(x_t, a_t), the model's loss over a window is

        mean_t decay^t [‖x_{t+1} - sg(h(s_{t+1}))‖² + CE(R(x_t, a_t), r_t) + CE(Q(x_t, a_t), y_t)],

    each term with a weight, where sg stops the gradient, CE is the cross-entropy to a two-hot
    target, and y is the TD target. The policy prior maximises Q plus its entropy. To act, MPPI
    maximises the model's discounted rewards plus Q at the horizon.
    """

    compiled_method = "update"

    @takes_settings
    def __init__(
        self,
        interface: Interface,
        acting: TDMPC2Acting,
        sizes: LatentModelSettings,
        loss: TDMPC2Loss,
        updates: TDMPC2Updates,
    ):
        super().__init__(interface.inputs(acting.observations, acting.hide))
        if "planner" in (acting.explore_with, acting.act_with) and math.isinf(
            interface.action_steps
        ):
            raise SkillstackError(
                "A search must know how long actions last: set the control_interval of each "
                "level below."
            )
        self.acting, self.loss, self.updates, self.symmetry = acting, loss, updates, acting.symmetry
        self.action_space, self.discount = interface.action, interface.action_discount
        self.entropy_weight = Scheduled(loss.entropy_weight)
        self.pace = Pace(updates.updates_per_step, updates.warmup_steps, LEARNER_GROUP)
        self.warmup = FirstSteps(updates.warmup_steps)
        self.normalizing = FirstSteps((updates.normalizer_steps or math.inf) + 1)
        self.terminates = False  # until an episode has, the termination head is left out
        self._has_terminated: Tensor | bool = False
        self.value_scale = RunningScale(rate=0.01)
        in_radians = interface.optional_groups("angles", acting.angles)
        inputs = Inputs(self.groups, 0, interface.images, acting.vision, angles=in_radians)
        self.model = model = LatentModel(inputs, interface.command, interface.action, sizes).eval()
        rates = updates.learning_rate, updates.max_gradient_norm
        heads = nn.ModuleList([model.dynamics, model.reward, model.termination, model.q])
        self.model_optimizer = Optimizer(
            "world model",
            [(model.encoder.parameters(), updates.encoder_rate_factor), (heads.parameters(), 1)],
            *rates,
        )
        self.prior_optimizer = Optimizer(
            "policy prior", [(model.policy.parameters(), 1)], *rates, 1e-5
        )

    def offer(self) -> LearnerOffer:
        return super().offer()._replace(encoder=self.model.encoder)

    def stop_searching(self) -> bool:
        searched = self.acting.act_with == "planner"
        self.acting = replace(self.acting, act_with="prior")
        return searched

    def initial_memory(self) -> Tensor:
        return torch.zeros(self.acting.search.horizon, self.action_space.size)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        if explore and self.warmup.lasts:
            return Decision(self.action_space.sample(len(command), device=command.device), memory)
        latent = self.model.encoder(observation)
        if (self.acting.explore_with if explore else self.acting.act_with) == "prior":
            if explore:
                return Decision(self.model.sample(latent, command), memory)
            return Decision(self.model.mode(latent, command), memory)
        score = partial(self._score, latent, command)
        seeds = self._prior_trajectories(latent, command)
        return Decision(*self.acting.search(score, self.action_space, memory, seeds, explore))

    def _score(self, latent: Tensor, command: Tensor, actions: Tensor) -> Tensor:
        size = max(CPU_SEARCH_BATCH // actions.shape[2], 1) if latent.is_cpu else len(latent)
        parts = zip(latent.split(size), command.split(size), actions.split(size, 1), strict=True)
        return torch.cat([self.imagined_return(*part) for part in parts])

    def _prior_trajectories(self, latent: Tensor, command: Tensor) -> Tensor:
        """[horizon, num_envs, prior_trajectories, action]."""
        latent, command = (
            _copies(each, self.acting.prior_trajectories) for each in (latent, command)
        )
        actions = [self.model.sample(latent, command)]
        for _ in range(self.acting.search.horizon - 1):
            latent = self.model.next(latent, actions[-1])
            actions.append(self.model.sample(latent, command))
        return torch.stack(actions)

    def imagined_return(self, latent: Tensor, command: Tensor, actions: Tensor) -> Tensor:
        """From each environment's latent state: [horizon, num_envs, n, action] to [num_envs, n]."""
        model, (horizon, num_envs, count, _) = self.model, actions.shape
        latent, command = (each.repeat_interleave(count, 0) for each in (latent, command))
        actions = actions.flatten(1, 2)
        path = model.rollout(latent, actions)
        logits = model.reward_logits(path[:-1], actions, command.expand(horizon, -1, -1))
        terminated = model.termination_logit(path[1:]) > 0 if self.terminates else None
        value = model.q_pair(path[-1], model.mode(path[-1], command), command).mean(0)
        returns = rollout_return(model.two_hot.decode(logits), terminated, value, self.discount)
        return returns.view(num_envs, count)

    def observe(self, batch: TensorDict) -> None:
        if self.normalizing.lasts:
            self.model.encoder.observe(batch["observation"])
        if not self.terminates:
            self._has_terminated = batch["terminated"].any() | self._has_terminated
            if batch["terminated"].is_cpu:
                self._read_terminations()

    def _read_terminations(self) -> None:
        """On a GPU this waits, so there it is left until updates are due."""
        self.terminates = self.terminates or any(distributed.each(int(self._has_terminated)))

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.terminates)

    def set_extra_state(self, state: Tensor) -> None:
        self.terminates = bool(state)

    def gains_by_compiling(self, steps: int) -> bool:
        return self.pace.planned(steps) >= 4_000

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        if updates := self.pace.advance(steps):
            self._read_terminations()
        for batch in replay.batches(updates, self.updates.batch_size, self.updates.window):
            metrics = self.update(batch)
        return metrics

    def update(self, batch: TensorDict) -> Metrics:
        """One step for the model and one for the prior, on windows: [length, batch]."""
        if self.loss.center_rewards:
            reward = centered(batch["reward"], batch["discount"], self.discount)
            batch = batch.copy().set("reward", reward)
        losses, latent = self.model_losses(batch)
        terms = [getattr(self.loss, f"{name}_weight") * loss for name, loss in losses.items()]
        gradient_norm = self.model_optimizer.step(torch.stack(terms).sum())
        prior_metrics = self._update_prior(latent.detach(), batch["command"][0])
        polyak_update(self.model.target_q, self.model.q, self.updates.target_rate)
        metrics = {f"{name}_loss": loss.detach() for name, loss in losses.items()}
        return {**metrics, **prior_metrics, "gradient_norm": gradient_norm}

    @torch.no_grad()
    def value_targets(self, batch: TensorDict, next_latent: Tensor) -> Tensor:
        """reward + discount * min of two target heads, under the transition's own command."""
        command = batch["command"]
        action = self.model.sample(next_latent, command)
        value = self.model.q_pair(next_latent, action, command, target=True).amin(0)
        return batch["reward"] + batch["discount"] * value

    def model_losses(self, batch: TensorDict) -> tuple[Metrics, Tensor]:
        """The terms of the paper's equation 3, and the latent states where the windows start."""
        model, actions, command = self.model, batch["action"], batch["command"]
        with torch.no_grad():
            next_latent = model.encoder(batch["next_observation"])
        targets = self.value_targets(batch, next_latent)

        start = model.encoder({name: batch["observation", name][0] for name in self.groups})
        path = model.rollout(start, actions)
        latent, predicted = path[:-1], path[1:]
        model.q.train()  # dropout
        q_logits = model.q_logits(latent, actions, command)
        model.q.eval()
        reward_logits = model.reward_logits(latent, actions, command)
        losses = {
            "consistency": has_next_observation(batch, self.groups)
            * (predicted - next_latent).square().mean(-1),
            "reward": model.two_hot.loss(reward_logits, batch["reward"]),
            "value": model.two_hot.loss(q_logits, targets).mean(0),
        }
        if self.terminates:
            losses["termination"] = F.binary_cross_entropy_with_logits(
                model.termination_logit(predicted), batch["terminated"].float(), reduction="none"
            )
        valid, decay = batch["valid"], self.loss.temporal_decay
        means = {name: temporal_mean(loss, valid, decay) for name, loss in losses.items()}
        return means, start

    def prior_value(self, latent: Tensor, command: Tensor) -> tuple[Tensor, Tensor]:
        """The value of an action of the prior's in each state, and its mean entropy."""
        action = self.model.prior(latent, command)
        return self.model.q_pair(latent, action.sample, command).mean(0), -action.log_prob.mean()

    def _update_prior(self, latent: Tensor, command: Tensor) -> Metrics:
        """Equation 4: maximise the value, in units of its running spread, and the entropy."""
        values, entropy = self.prior_value(latent, command)
        self.value_scale.update(values)
        value = values.mean()
        self.prior_optimizer.step(
            -value / self.value_scale.value - self.entropy_weight.value * entropy
        )
        return {"value": value.detach(), "entropy": entropy.detach()}


def _copies(vectors: Tensor, count: int) -> Tensor:
    """[num_envs, size] to [num_envs, count, size]."""
    return vectors[:, None].expand(-1, count, -1)
