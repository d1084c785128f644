"""Multi-task SAC (Yu et al. 2019): one policy that is told its task, and a temperature for each."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import (
    SkillstackError,
)
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import LearningRate
from skillstack.core.settings import BatchSize, Count, Few, Natural, Positive, Size, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner, Observed
from skillstack.levels.learners.multitask.auxiliary import Auxiliary, Latents, Sizes
from skillstack.levels.learners.multitask.divergence import DivergenceCheck
from skillstack.levels.learners.multitask.encoders import SharedEncoder, TaskEncoder, Unencoded
from skillstack.levels.learners.multitask.gradients import TaskGradients
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    Regularizers,
)
from skillstack.levels.learners.sac import (
    SACUpdates,
    TargetEntropy,
    action_values,
    policy_head,
    scaled_reward,
    soft_value,
)
from skillstack.levels.pace import Pace, UpdatesPerStep
from skillstack.levels.part import Metrics, build_part
from skillstack.levels.replay import Replay
from skillstack.networks.blocks import plain_mlp, polyak_update
from skillstack.networks.ensemble import Ensemble
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Vision


@dataclass(frozen=True)
class MultiTaskNetworks(Observed):
    """It reads `task` beside its `observations`. Add a part as in +encoder@KEY=shared."""

    vision: Vision = Vision()
    width: Size = 256
    depth: Few = 2
    encoder: Callable[[int], SharedEncoder] | None = None
    """Without one, the networks read the standardised observation."""
    task_encoder: Callable[[int], TaskEncoder] | None = None
    """Without one, they read the one-hot task."""
    auxiliary: Mapping[str, Callable[[Sizes], Auxiliary]] | None = None
    """Any number of losses for those encoders, each under a key of its own."""


@dataclass(frozen=True)
class MultiTaskUpdates(SACUpdates):
    warmup_steps: Natural = 2000
    updates_per_step: UpdatesPerStep = 0.5
    batch_size: BatchSize = 192
    """Transitions, drawn from all tasks alike."""
    learning_rate: LearningRate = 1e-3
    initial_temperature: Positive = 0.1
    shared_temperature: bool = False
    """One for all tasks, in place of one for each."""
    actor_interval: Count = 2
    """Updates of the critics for each of the actor and the temperatures."""
    target_interval: Count = 2
    """And for each move of the targets."""
    divergence_limit: Positive = 1e8
    """The run stops when the critics' loss on a task passes this."""
    critic_gradients: Callable[[int], TaskGradients] | None = None
    """How the tasks' gradients are combined. By default, it takes their mean."""
    actor_gradients: Callable[[int], TaskGradients] | None = None


def task_means(values: Tensor, task: Tensor) -> Tensor:
    """[batch] and one-hot [batch, tasks] to [tasks], with 0 for a task that has no transitions."""
    return values @ task / task.sum(0).clamp(min=1)


class MultiTaskSAC(Learner, Resumable):
    """SAC's losses, averaged within each task and then over tasks, with the task as an input."""

    encoder: SharedEncoder | Unencoded
    task_encoder: TaskEncoder | Unencoded

    @takes_settings
    def __init__(
        self, interface: Interface, networks: MultiTaskNetworks, updates: MultiTaskUpdates
    ):
        if "task" not in interface.observations:
            raise SkillstackError("Multi-task SAC needs env.tasks, or a one-hot group `task`.")
        seen, _ = interface.actor_critic_groups(
            networks.observations, networks.hide, privileged=["task"]
        )
        super().__init__(seen | interface.groups(["task"]))
        self.settings, self.symmetry = updates, networks.symmetry
        self.pace, self.updates = Pace(updates.updates_per_step, updates.warmup_steps), 0
        encoder, task_encoder, auxiliary = (
            networks.encoder,
            networks.task_encoder,
            networks.auxiliary,
        )
        width, depth = networks.width, networks.depth
        tasks, action = self.groups["task"], interface.action
        self.tasks = list(interface.tasks or map(str, range(tasks)))
        self.guard = DivergenceCheck(updates.divergence_limit, self.tasks)

        self.inputs = Inputs(seen, 0, interface.images, networks.vision)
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
        self.head = policy_head(action)
        self.target_entropy = TargetEntropy(action, updates.target_entropy)
        self.actor = plain_mlp(self.encoder.size + context, width, depth, self.head.inputs, nn.ReLU)
        self.critics = Ensemble(2, self.encoder.size + context + action.size, width, depth)
        self.target_encoder = copy.deepcopy(self.encoder).requires_grad_(False)
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.reward_normalizer = Normalizer(1)
        temperatures = 1 if updates.shared_temperature else tasks
        self.log_temperature = nn.Parameter(
            torch.full((temperatures,), math.log(updates.initial_temperature))
        )

        sizes = Sizes(self.inputs.size, self.encoder.size, context, action.size)
        built = {
            name: build_part(f"auxiliary.{name}", make, sizes)
            for name, make in (auxiliary or {}).items()
        }
        self.auxiliary = nn.ModuleDict({f"{name}_loss": each for name, each in built.items()})
        self.regularizers = Regularizers(
            updates.regularizers, replace(interface, observations=seen)
        )
        self.critic_gradients, self.actor_gradients = (
            build_part(f"{name}_gradients", make or TaskGradients, tasks)
            for name, make in [
                ("critic", updates.critic_gradients),
                ("actor", updates.actor_gradients),
            ]
        )
        self._critic_side = _parameters(
            self.critics, self.inputs, self.encoder, self.task_encoder, self.auxiliary
        )
        self._actor_side = _parameters(self.actor, self.task_encoder)
        self.critic_optimizer = Optimizer(
            "critics", [(self._critic_side, 1)], updates.learning_rate, updates.max_gradient_norm
        )
        policy = [*self._actor_side, *self.regularizers.parameters(), self.log_temperature]
        self.actor_optimizer = Optimizer(
            "actor", [(policy, 1)], updates.learning_rate, updates.max_gradient_norm
        )

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        policy = self.head(self.actor(self._actor_state(observation, command)))
        return Decision(self.head.action(policy.sample() if explore else policy.mode), memory)

    def observe(self, batch: TensorDict) -> None:
        self.inputs.observe(batch["observation"])

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for batch in replay.batches(self.pace.advance(steps), self.settings.batch_size):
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
        if self.updates % self.settings.actor_interval == 0:
            metrics |= self._update_actor(batch)
        if self.updates % self.settings.target_interval == 0:
            polyak_update(self.target_critics, self.critics, self.settings.target_rate)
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
