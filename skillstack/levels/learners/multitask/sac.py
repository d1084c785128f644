"""Multi-task SAC (Yu et al. 2019): one policy that is told its task, and a temperature for each."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import (
    SkillstackError,
    check_counts,
    check_fractions,
    check_positive,
    check_switches,
)
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.learners.multitask.auxiliary import Auxiliary, Latents, Sizes
from skillstack.levels.learners.multitask.divergence import DivergenceCheck
from skillstack.levels.learners.multitask.encoders import SharedEncoder, TaskEncoder, Unencoded
from skillstack.levels.learners.multitask.gradients import TaskGradients
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    RegularizerMakers,
    Regularizers,
)
from skillstack.levels.learners.sac import (
    action_values,
    head_and_entropy,
    scaled_reward,
    soft_value,
)
from skillstack.levels.pace import Pace
from skillstack.levels.part import Metrics, build_part
from skillstack.levels.replay import Replay
from skillstack.levels.symmetry import Symmetry
from skillstack.networks.blocks import plain_mlp, polyak_update
from skillstack.networks.ensemble import Ensemble
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Vision


def task_means(values: Tensor, task: Tensor) -> Tensor:
    """[batch] and one-hot [batch, tasks] to [tasks], with 0 for a task that has no transitions."""
    return values @ task / task.sum(0).clamp(min=1)


class MultiTaskSAC(Learner, Resumable):
    """SAC's losses, averaged within each task and then over tasks, with the task as an input.

    configs/learner/multitask_sac.yaml describes each setting.
    """

    encoder: SharedEncoder | Unencoded
    task_encoder: TaskEncoder | Unencoded

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        hide: Sequence[str] = (),
        vision: Vision = Vision(),  # noqa: B008  (immutable)
        width: int = 256,
        depth: int = 2,
        warmup_steps: int = 2000,
        updates_per_step: float = 0.5,
        batch_size: int = 192,
        learning_rate: Schedule = 1e-3,
        max_gradient_norm: float = 100.0,
        target_rate: float = 0.02,
        actor_interval: int = 2,
        target_interval: int = 2,
        initial_temperature: float = 0.1,
        target_entropy: Schedule | None = None,
        divergence_limit: float = 1e8,
        encoder: Callable[[int], SharedEncoder] | None = None,
        task_encoder: Callable[[int], TaskEncoder] | None = None,
        critic_gradients: Callable[[int], TaskGradients] | None = None,
        actor_gradients: Callable[[int], TaskGradients] | None = None,
        auxiliary: Mapping[str, Callable[[Sizes], Auxiliary]] | None = None,
        regularizers: RegularizerMakers | None = None,
        shared_temperature: bool = False,
        symmetry: Symmetry | None = None,
    ):
        if "task" not in interface.observations:
            raise SkillstackError("Multi-task SAC needs env.tasks, or a one-hot group `task`.")
        seen, _ = interface.actor_critic_groups(observations, hide, privileged=["task"])
        super().__init__(seen | interface.groups(["task"]))
        self.symmetry = symmetry
        check_counts(
            batch_size=batch_size, actor_interval=actor_interval, target_interval=target_interval
        )
        check_fractions(target_rate=target_rate)
        check_positive(initial_temperature=initial_temperature, divergence_limit=divergence_limit)
        self.batch_size, self.target_rate = batch_size, target_rate
        self.actor_interval, self.target_interval = actor_interval, target_interval
        self.pace, self.updates = Pace(updates_per_step, warmup_steps), 0
        tasks, action = self.groups["task"], interface.action
        self.tasks = list(interface.tasks or map(str, range(tasks)))
        self.guard = DivergenceCheck(divergence_limit, self.tasks)

        self.inputs = Inputs(seen, 0, interface.images, vision)
        size = self.inputs.size
        self.encoder = build_part("encoder", encoder, size) if encoder else Unencoded(size)
        self.task_encoder = (
            build_part("task_encoder", task_encoder, tasks) if task_encoder else Unencoded(tasks)
        )
        trained_by = getattr(self.task_encoder, "trained_by", ())
        if auxiliary and not (encoder or "auxiliary" in trained_by):
            raise SkillstackError(
                "Auxiliary losses need an encoder or a task_encoder to train, and a task_encoder "
                "needs `auxiliary` in its trained_by."
            )
        context = self.task_encoder.size + interface.command.size
        self.head, self.target_entropy = head_and_entropy(action, target_entropy)
        self.actor = plain_mlp(self.encoder.size + context, width, depth, self.head.inputs, nn.ReLU)
        self.critics = Ensemble(2, self.encoder.size + context + action.size, width, depth)
        self.target_encoder = copy.deepcopy(self.encoder).requires_grad_(False)
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.reward_normalizer = Normalizer(1)
        check_switches(shared_temperature=shared_temperature)
        temperatures = 1 if shared_temperature else tasks
        self.log_temperature = nn.Parameter(
            torch.full((temperatures,), math.log(initial_temperature))
        )

        sizes = Sizes(self.inputs.size, self.encoder.size, context, action.size)
        built = {
            name: build_part(f"auxiliary.{name}", make, sizes)
            for name, make in (auxiliary or {}).items()
        }
        self.auxiliary = nn.ModuleDict({f"{name}_loss": each for name, each in built.items()})
        self.regularizers = Regularizers(regularizers, replace(interface, observations=seen))
        self.critic_gradients, self.actor_gradients = (
            build_part(f"{name}_gradients", make or TaskGradients, tasks)
            for name, make in [("critic", critic_gradients), ("actor", actor_gradients)]
        )
        self._critic_side = _parameters(
            self.critics, self.inputs, self.encoder, self.task_encoder, self.auxiliary
        )
        self._actor_side = _parameters(self.actor, self.task_encoder)
        self.critic_optimizer = Optimizer(
            "critics", [(self._critic_side, 1)], learning_rate, max_gradient_norm
        )
        policy = [*self._actor_side, *self.regularizers.parameters(), self.log_temperature]
        self.actor_optimizer = Optimizer("actor", [(policy, 1)], learning_rate, max_gradient_norm)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        policy = self.head(self.actor(self._actor_state(observation, command)))
        return Decision(self.head.action(policy.sample() if explore else policy.mode), memory)

    def observe(self, rows: TensorDict) -> None:
        self.inputs.observe(rows["observation"])

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for batch in replay.batches(self.pace.advance(steps), self.batch_size):
            metrics |= self.update(batch[0])
        return {
            f"{name}/{task}".rstrip("/"): value
            for name, values in metrics.items()
            for task, value in (
                zip(self.tasks, values, strict=True) if values.ndim else [("", values)]
            )
        }

    def update(self, batch: TensorDict) -> Metrics:
        """A step of the critics and, when they are due, of the actor and the targets."""
        self.reward_normalizer.update(batch["reward"])
        metrics = self._update_critics(batch)
        self.updates += 1
        if self.updates % self.actor_interval == 0:
            metrics |= self._update_actor(batch)
        if self.updates % self.target_interval == 0:
            polyak_update(self.target_critics, self.critics, self.target_rate)
            polyak_update(self.target_encoder, self.encoder, self.encoder.target_rate)
        return metrics

    @torch.no_grad()
    def value_targets(self, batch: TensorDict) -> Tensor:
        observation, command = batch["next_observation"], batch["command"]
        policy = self.head.expectation(self.actor(self._actor_state(observation, command)))
        latent = self.target_encoder(self.inputs(observation))
        state = torch.cat([latent, self._context(observation, command)], dim=-1)
        q = action_values(self.target_critics, state, policy.actions)
        value = soft_value(policy, q, observation["task"] @ self._log_temperatures.exp())
        return scaled_reward(batch["reward"], self.reward_normalizer) + batch["discount"] * value

    def _update_critics(self, batch: TensorDict) -> Metrics:
        observation, task = batch["observation"], batch["observation", "task"]
        targets, latent = self.value_targets(batch), self.encoder(self.inputs(observation))
        state = torch.cat([latent, self._context(observation, batch["command"], "critic")], dim=-1)
        q = action_values(self.critics, state, batch["action"][None])
        losses = task_means((q - targets).square().mean((0, 1)), task)
        self.guard(losses)
        metrics = {"critic_loss": losses.detach()}
        for name, auxiliary in cast(Mapping[str, Auxiliary], self.auxiliary).items():
            each = task_means(auxiliary(self._latents(batch, latent)), task)
            losses, metrics[name] = losses + auxiliary.weight.value * each, each.detach()
        self.critic_optimizer.step(self.critic_gradients(losses, self._critic_side))
        return metrics

    def _update_actor(self, batch: TensorDict) -> Metrics:
        task, temperature = batch["observation", "task"], self._log_temperatures.detach().exp()
        state = self._actor_state(batch["observation"], batch["command"])
        policy = self.head.expectation(self.actor(state))
        q = action_values(self.critics, state.detach(), policy.actions)
        values = task_means(soft_value(policy, q, task @ temperature), task)
        entropy = -(policy.weights * policy.log_probs).sum(0).detach()
        excess = task_means(entropy - self.target_entropy.value, task)
        loss = self.actor_gradients(-values, self._actor_side) + self._log_temperatures @ excess
        actions = Actions.memoryless(
            batch, lambda *seen: self.head.mean(self.actor(self._actor_state(*seen)))
        )
        loss, metrics = self.regularizers.add_to(loss, actions)
        self.actor_optimizer.step(loss)
        return metrics | {
            "value": values.detach(),
            "entropy": task_means(entropy, task),
            "temperature": temperature,
        }

    @property
    def _log_temperatures(self) -> Tensor:
        """One for each task, which may all be the same parameter."""
        return self.log_temperature.expand(len(self.tasks))

    def _context(self, observation: Groups, command: Tensor, loss: str = "") -> Tensor:
        return torch.cat([self.task_encoder(observation["task"], loss), command], dim=-1)

    def _actor_state(self, observation: Groups, command: Tensor) -> Tensor:
        with torch.no_grad():
            latent = self.encoder(self.inputs(observation))
        return torch.cat([latent, self._context(observation, command, "actor")], dim=-1)

    def _latents(self, batch: TensorDict, latent: Tensor) -> Latents:
        return Latents(
            self.inputs(batch["observation"]).detach(),
            latent,
            self._context(batch["observation"], batch["command"], "auxiliary"),
            batch["action"],
            scaled_reward(batch["reward"], self.reward_normalizer),
            self.target_encoder(self.inputs(batch["next_observation"]).detach()),
        )

    def training_state(self) -> dict[str, Any]:
        return {"updates": self.updates}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.updates = state["updates"]


def _parameters(*modules: nn.Module) -> list[nn.Parameter]:
    return [each for module in modules for each in module.parameters()]
