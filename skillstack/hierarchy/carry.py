"""What one level must remember from step to step within an episode."""

from typing import Any

import torch
from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.core.transitions import NO_TRANSITION
from skillstack.envs.vec_env import Step
from skillstack.hierarchy.subsets import Masked, Subset
from skillstack.levels.learners.learner import Decision
from skillstack.levels.level import Level


class Carry:
    """Each tensor's first dimension is the environments.

    Tensors are replaced and never changed in place, so replay may keep them without a copy. They
    are on the environment's `device`, but for the learner's memory, which is on the model's.
    """

    # What a checkpoint holds. These names are part of its format: see runs/store/migrations.py.
    STORED = (
        *("objective_states", "command", "decisions", "previous_transition", "memory"),
        *("observation", "action", "notes", "env_reward", "duration", "success"),
    )

    def __init__(self, level: Level, num_envs: int, training: bool, device: torch.device):
        def zeros(*shape: int, dtype: torch.dtype | None = None) -> Tensor:
            return torch.zeros(num_envs, *shape, dtype=dtype, device=device)

        self._device, self._discount = device, level.interface.discount
        self.remembers_episode = level.learner.remembers_episode
        # Since the episode began, for each objective that keeps a state of its own:
        self.objective_states = {
            name: {key: value.new_zeros(num_envs, *value.shape) for key, value in blank.items()}
            for name, objective in level.objectives.items()
            if training and not level.frozen and (blank := objective.initial_episode_state())
        }
        # Since the command began, or for a recurrent learner's memory, since the episode did:
        self.command = zeros(level.interface.command.size)
        self.decisions = zeros(dtype=torch.long)
        self.previous_transition = zeros(dtype=torch.long) + NO_TRANSITION
        self._initial_memory = level.learner.initial_memory().to(level.age.device)
        self.memory = self._initial_memory.expand(num_envs, *self._initial_memory.shape).clone()
        # Since the decision was made:
        self.observation = {
            name: zeros(size, dtype=torch.uint8 if name in level.interface.images else None)
            for name, size in (level.stored_groups.items() if training else ())
        }
        self.action = zeros(level.interface.action.size)
        self.notes: dict[str, Tensor] = {}
        self.env_reward, self.duration = zeros(), zeros(dtype=torch.long)
        self.success = zeros(dtype=torch.bool)
        self._one_step = self.duration + 1

    def begin_command(self, where: Tensor, command: Tensor) -> None:
        """Take `command` in the environments of the mask `where`."""
        if command.shape[-1]:
            self.command = torch.where(where[:, None], command, self.command)
        self.decisions = self.decisions.masked_fill(where, 0)
        self.previous_transition = self.previous_transition.masked_fill(where, NO_TRANSITION)
        if not self.remembers_episode:
            self._forget(where)

    def begin_decision(self, envs: Subset, observation: Groups, decision: Decision) -> None:
        """`observation` and `decision` are those of `envs` alone."""
        self.observation = {x: envs.put(old, observation[x]) for x, old in self.observation.items()}
        for name, values in decision.notes.items():
            if name not in self.notes:
                self.notes[name] = values.new_zeros(len(self.action), *values.shape[1:])
        self.notes = {name: envs.put(self.notes[name], x) for name, x in decision.notes.items()}
        self.action = envs.put(self.action, decision.action)
        self.memory = envs.put(self.memory, decision.memory)
        self.decisions = envs.put(self.decisions, envs.take(self.decisions) + 1)

    def accumulate(self, step: Step, began: Tensor | None) -> None:
        """Add a step to each decision under way: R += discount^k r, and k += 1.

        began: where the decision was made just before this step. None means everywhere.
        """
        if began is None:
            self.env_reward, self.duration, self.success = step.reward, self._one_step, step.success
            return
        duration = self.duration.masked_fill(began, 0)
        discounted = self._discount**duration * step.reward
        self.env_reward = self.env_reward.masked_fill(began, 0) + discounted
        self.duration, self.success = duration + 1, (self.success & ~began) | step.success

    def transitions(self, envs: Subset, step: Step) -> dict[str, Any]:
        """The decisions of `envs`, which `step` has ended. core/transitions.py has the schema."""
        take = envs.take
        transitions: dict[str, Any] = {
            "observation": {name: take(values) for name, values in self.observation.items()},
            "next_observation": {
                x: take(step.outcome[x]) for x in self.observation or step.outcome
            },
            "command": take(self.command),
            "action": take(self.action),
            "env_reward": take(self.env_reward),
            "duration": take(self.duration),
            "terminated": take(step.terminated),
            "truncated": take(step.truncated),
            "success": take(self.success),
        }
        if self.notes:
            transitions["notes"] = {name: take(values) for name, values in self.notes.items()}
        return transitions

    @property
    def lasts_an_episode(self) -> bool:
        """Whether `end_episode` has anything to clear."""
        return self.remembers_episode or bool(self.objective_states)

    def end_episode(self, where: Tensor) -> None:
        if self.remembers_episode:
            self._forget(where)
        for state in self.objective_states.values():
            for key, values in state.items():
                state[key] = Masked(where).put(values, torch.zeros_like(values))

    def _forget(self, where: Tensor) -> None:
        if self._initial_memory.numel():
            self.memory = Masked(where).put(self.memory, self._initial_memory)

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.STORED}

    def load_state(self, state: dict[str, Any]) -> None:
        for name in self.STORED:
            setattr(self, name, self._placed(state[name], getattr(self, name)))

    def _placed(self, stored: Any, like: Any) -> Any:
        """On the device of `like`, or else on the environment's.

        It is a copy, since a file's tensors may be unaligned, which changes how products round.
        """
        if isinstance(stored, dict):
            return {key: self._placed(each, like.get(key)) for key, each in stored.items()}
        return stored.to(self._device if like is None else like.device, copy=True)
