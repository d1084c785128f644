"""TD-MPC2 (Hansen, Su and Wang 2024): learn a latent model and its values, and plan with them."""

import math
from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
    check_counts,
    check_fractions,
    check_not_negative,
)
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import FirstSteps, Schedule, Scheduled
from skillstack.core.transitions import has_next_observation
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Actor, Decision, Learner, check_actors
from skillstack.levels.pace import Pace
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.levels.shared import Shared
from skillstack.levels.symmetry import Symmetry
from skillstack.networks.blocks import polyak_update
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import RunningScale
from skillstack.networks.vision import Vision
from skillstack.world_models.encoder import Encoder
from skillstack.world_models.search import MPPI, rollout_return
from skillstack.world_models.tdmpc2 import WorldModel

# A CPU searches for a few environments at a time, so that their activations stay in its cache.
CPU_SEARCH_BATCH = 1024


def temporal_mean(losses: Tensor, valid: Tensor, decay: float) -> Tensor:
    """mean_t decay^t * (the mean of step t's valid losses). losses, valid: [length, batch]."""
    by_step = (losses * valid).sum(1) / valid.sum(1).clamp(min=1)
    return (by_step * decay ** torch.arange(len(losses), device=losses.device)).mean()


class TDMPC2(Learner):
    """Learns an encoder h, latent dynamics d, a reward R, values Q and a policy prior, and plans.

    From x_0 = h(s_0) and x_{t+1} = d(x_t, a_t), the model's loss over a window is

        mean_t decay^t [ ‖x_{t+1} - sg(h(s_{t+1}))‖² + CE(R(x_t, a_t), r_t) + CE(Q(x_t, a_t), y_t)
    ],

    each term with a weight, where sg stops the gradient, CE is the cross-entropy to a two-hot
    target, and y is the TD target. The policy prior maximises Q plus its entropy. To act, MPPI
    maximises the model's discounted rewards plus Q at the horizon.
    configs/learner/tdmpc2.yaml describes each setting.
    """

    heavy = "model_losses", "prior_value", "imagined_return"

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        hide: Sequence[str] = (),
        angles: Sequence[str] | None = None,
        vision: Vision = Vision(),  # noqa: B008  (immutable)
        width: int = 128,
        latent_size: int = 64,
        simplex_size: int = 8,
        q_heads: int = 2,
        bins: int = 101,
        symlog_limit: float = 10.0,
        dropout: float = 0.0,
        search: MPPI = MPPI(),  # noqa: B008  (immutable)
        prior_trajectories: int = 8,
        explore_with: Actor = "planner",
        act_with: Actor = "planner",
        warmup_steps: int = 1000,
        normalizer_steps: int | None = None,
        updates_per_step: float = 0.25,
        batch_size: int = 128,
        window: int = 3,
        temporal_decay: float = 0.5,
        learning_rate: Schedule = 1e-3,
        encoder_rate_factor: float = 0.3,
        max_gradient_norm: float = 20.0,
        target_rate: float = 0.02,
        consistency_weight: float = 20.0,
        reward_weight: float = 0.1,
        value_weight: float = 0.1,
        termination_weight: float = 1.0,
        entropy_weight: Schedule = 1e-3,
        symmetry: Symmetry | None = None,
    ):
        super().__init__(interface.inputs(observations, hide))
        self.symmetry = symmetry
        check_actors(explore_with=explore_with, act_with=act_with)
        if "planner" in (explore_with, act_with) and math.isinf(interface.action_steps):
            raise SkillstackError(
                "A search must know how long actions last: set the control_interval of each "
                "level below."
            )
        check_counts(batch_size=batch_size, window=window, prior_trajectories=prior_trajectories)
        check_fractions(temporal_decay=temporal_decay, target_rate=target_rate)
        self.loss_weights = {
            "consistency": consistency_weight,
            "reward": reward_weight,
            "value": value_weight,
            "termination": termination_weight,
        }
        check_not_negative(**{f"{name}_weight": each for name, each in self.loss_weights.items()})
        check_not_negative(encoder_rate_factor=encoder_rate_factor)

        self.action_space, self.discount = interface.action, interface.action_discount
        self.search, self.prior_trajectories = search, prior_trajectories
        self.explore_with, self.act_with = explore_with, act_with
        self.batch_size, self.window, self.temporal_decay = batch_size, window, temporal_decay
        self.target_rate = target_rate
        self.entropy_weight = Scheduled("entropy_weight", entropy_weight, check_not_negative)
        self.pace = Pace(updates_per_step, warmup_steps)
        self.warmup = FirstSteps(warmup_steps)
        if normalizer_steps is not None:
            check_counts(normalizer_steps=normalizer_steps)
        self.normalizing = FirstSteps((normalizer_steps or math.inf) + 1)
        self.terminates = False  # until an episode has, the termination head is left out
        self._has_terminated: Tensor | bool = False
        self.value_scale = RunningScale(rate=0.01)
        in_radians = interface.optional_groups("angles", angles)
        inputs = Inputs(self.groups, 0, interface.images, vision, angles=in_radians)
        self.model = model = WorldModel(
            Encoder(inputs, width, latent_size, simplex_size),
            interface.command,
            interface.action,
            width=width,
            q_heads=q_heads,
            bins=bins,
            symlog_limit=symlog_limit,
            dropout=dropout,
        ).eval()
        heads = nn.ModuleList([model.dynamics, model.reward, model.termination, model.q])
        self.model_optimizer = Optimizer(
            "world model",
            [(model.encoder.parameters(), encoder_rate_factor), (heads.parameters(), 1)],
            learning_rate,
            max_gradient_norm,
        )
        self.prior_optimizer = Optimizer(
            "policy prior", [(model.policy.parameters(), 1)], learning_rate, max_gradient_norm, 1e-5
        )

    def shared(self) -> Shared:
        return Shared(encoder=self.model.encoder)

    def stop_searching(self) -> bool:
        searched, self.act_with = self.act_with == "planner", "prior"
        return searched

    def initial_memory(self) -> Tensor:
        return torch.zeros(self.search.horizon, self.action_space.size)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        if explore and self.warmup.lasts:
            return Decision(self.action_space.sample(len(command), device=command.device), memory)
        latent = self.model.encoder(observation)
        if (self.explore_with if explore else self.act_with) == "prior":
            if explore:
                return Decision(self.model.sample(latent, command), memory)
            return Decision(self.model.mode(latent, command), memory)
        score = partial(self._score, latent, command)
        seeds = self._prior_trajectories(latent, command)
        return Decision(*self.search(score, self.action_space, memory, seeds, explore))

    def _score(self, latent: Tensor, command: Tensor, actions: Tensor) -> Tensor:
        size = max(CPU_SEARCH_BATCH // actions.shape[2], 1) if latent.is_cpu else len(latent)
        parts = zip(latent.split(size), command.split(size), actions.split(size, 1), strict=True)
        return torch.cat([self.imagined_return(*part) for part in parts])

    def _prior_trajectories(self, latent: Tensor, command: Tensor) -> Tensor:
        """[horizon, num_envs, prior_trajectories, action]."""
        latent, command = (_copies(each, self.prior_trajectories) for each in (latent, command))
        actions = [self.model.sample(latent, command)]
        for _ in range(self.search.horizon - 1):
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

    def observe(self, rows: TensorDict) -> None:
        if self.normalizing.lasts:
            self.model.encoder.observe(rows["observation"])
        if not self.terminates:
            self._has_terminated = rows["terminated"].any() | self._has_terminated
            if rows["terminated"].is_cpu:
                self._read_terminations()

    def _read_terminations(self) -> None:
        """On a GPU this waits, so there it is left until updates are due."""
        self.terminates = self.terminates or any(distributed.each(int(self._has_terminated)))

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.terminates)

    def set_extra_state(self, state: Tensor) -> None:
        self.terminates = bool(state)

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        if updates := self.pace.advance(steps):
            self._read_terminations()
        for batch in replay.batches(updates, self.batch_size, self.window):
            metrics = self.update(batch)
        return metrics

    def update(self, batch: TensorDict) -> Metrics:
        """One step for the model and one for the prior, on windows: [length, batch]."""
        losses, latent = self.model_losses(batch)
        total = torch.stack([self.loss_weights[name] * loss for name, loss in losses.items()]).sum()
        gradient_norm = self.model_optimizer.step(total)
        prior_metrics = self._update_prior(latent.detach(), batch["command"][0])
        polyak_update(self.model.target_q, self.model.q, self.target_rate)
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
        valid, decay = batch["valid"], self.temporal_decay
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
