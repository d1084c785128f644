"""The control loop: commands go down, control comes back up."""

from collections.abc import Iterable
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.envs.environment import Step
from skillstack.levels.learners.learner import Decision
from skillstack.levels.level import Level
from skillstack.levels.replay import NO_ROW
from skillstack.networks.blocks import Groups

# The turn of whoever commands the top level: the caller, or the command space's prior.
ABOVE_TOP = -1


class Carry:
    """What changes within an episode, for one level. Each tensor has a row for each instance."""

    # What a checkpoint holds. These names are part of its format: see runs/migrations.py.
    STORED = (
        *("objective_states", "command", "decisions", "previous_transition", "memory"),
        *("observation", "action", "notes", "env_reward", "duration", "success"),
    )

    def __init__(self, level: Level, instances: int, training: bool):
        # Since the episode began, for each objective that keeps a tally:
        self.objective_states = {
            name: {key: value.new_zeros(instances, *value.shape) for key, value in blank.items()}
            for name, objective in level.objectives.items()
            if training and not level.frozen and (blank := objective.blank_tally())
        }
        # Since the command began, or for the memory of a recurrent learner, the episode:
        self.remembers_episode = level.learner.remembers_episode
        self.command = torch.zeros(instances, level.interface.command.size)
        self.decisions = torch.zeros(instances, dtype=torch.long)
        self.previous_transition = torch.full((instances,), NO_ROW)
        self._blank_memory = level.learner.initial_memory().to(level.age.device)
        self.memory = self._blank_memory.expand(instances, *self._blank_memory.shape).clone()
        # Since the decision was made:
        types = dict.fromkeys(level.interface.images, torch.uint8)
        self.observation = {
            name: torch.zeros(instances, size, dtype=types.get(name))
            for name, size in level.groups.items()
        }
        self.action = torch.zeros(instances, level.interface.action.size)
        self.notes: dict[str, Tensor] = {}
        self.env_reward = torch.zeros(instances)
        self.duration = torch.zeros(instances, dtype=torch.long)
        self.success = torch.zeros(instances, dtype=torch.bool)
        self._discount = level.interface.discount

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.STORED}

    def load_state(self, state: dict[str, Any]) -> None:
        for name in self.STORED:
            setattr(self, name, state[name])
        self.memory = self.memory.to(self._blank_memory.device)

    def end_episode(self, ended: Tensor) -> None:
        if self.remembers_episode:
            self.memory[_where(ended)] = self._blank_memory
        for tally in self.objective_states.values():
            for values in tally.values():
                values[ended] = 0

    def begin_command(self, ids: Tensor, command: Tensor) -> None:
        self.command[ids], self.decisions[ids], self.previous_transition[ids] = command, 0, NO_ROW
        if not self.remembers_episode:
            self.memory[ids] = self._blank_memory

    def begin_decision(self, ids: Tensor, observation: Groups, decision: Decision) -> None:
        for name, values in observation.items():
            self.observation[name][ids] = values
        for name, values in decision.notes.items():
            if name not in self.notes:
                self.notes[name] = values.new_zeros(len(self.action), *values.shape[1:])
            self.notes[name][ids] = values
        self.action[ids], self.memory[ids] = decision.action, decision.memory
        self.decisions[ids] += 1
        self.env_reward[ids], self.duration[ids], self.success[ids] = 0, 0, False

    def accumulate(self, step: Step) -> None:
        self.env_reward += self._discount**self.duration * step.reward
        self.duration += 1
        self.success |= step.success

    def rows(self, ids: Tensor, step: Step) -> TensorDict:
        """The decisions of `ids`, which `step` has brought to an end."""
        facts = {
            "observation": {name: values[ids] for name, values in self.observation.items()},
            "next_observation": {name: step.outcome[name][ids] for name in self.observation},
            "command": self.command[ids],
            "action": self.action[ids],
            "env_reward": self.env_reward[ids],
            "duration": self.duration[ids],
            "terminated": step.terminated[ids],
            "truncated": step.truncated[ids],
            "success": self.success[ids],
        }
        if self.notes:
            facts["notes"] = {name: values[ids] for name, values in self.notes.items()}
        return TensorDict(facts, batch_size=[len(ids)])


class Control:
    """Runs a stack on a batch of instances, each of which may be at any point of any level.

    All episode state is here and none in the levels, so one stack can serve several loops.
    `turn` is, for each instance, the depth of the highest level that has to decide next; every
    level below that one then decides too, so that all instances act in every step.
    """

    def __init__(self, levels: Iterable[Level], instances: int, training: bool):
        self.levels, self.training = list(levels), training
        self.carries = [Carry(level, instances, training) for level in self.levels]
        self.turn = torch.full((instances,), ABOVE_TOP)

    def restart(self, instances: Tensor) -> None:
        self.turn[instances] = ABOVE_TOP

    def decide(self, observation: Groups, command: Tensor | None = None) -> Tensor:
        """The environment's actions. `command` is the top level's, in place of the prior's."""
        if command is None:
            command = self.levels[0].interface.command.sample(len(self.turn))
        else:
            self.carries[0].command[:] = command
        for depth, (level, carry) in enumerate(zip(self.levels, self.carries, strict=True)):
            if len(ids := _where(self.turn < depth)):
                carry.begin_command(ids, command[ids])
            if len(ids := _where(self.turn <= depth)):
                seen = {name: observation[name][ids] for name in carry.observation}
                decision = level.act(seen, carry.command[ids], carry.memory[ids], self.training)
                carry.begin_decision(ids, seen, decision)
            command = carry.action
        return self.levels[-1].action_scale * command

    def advance(self, step: Step) -> Step:
        """End the bottom level's decisions, and those above it as far as control is released.

        Returns `step` with the episodes that objectives have terminated.
        """
        for carry in self.carries:
            carry.accumulate(step)
        self.turn[:] = len(self.levels) - 1
        self.restart(~step.moved)
        for depth in reversed(range(len(self.levels))):
            level, carry, ids = self.levels[depth], self.carries[depth], _where(self.turn == depth)
            if not len(ids):
                break
            rows = carry.rows(ids, step)
            if carry.objective_states:
                rows["terminated"] |= level.follow(rows, ids, carry.objective_states)
                terminated = step.terminated.index_put((ids,), rows["terminated"])
                step = step._replace(terminated=terminated)
            rows["released"] = level.releases(rows, carry.decisions[ids])
            if self.training:
                carry.previous_transition[ids] = level.store(rows, carry.previous_transition[ids])
            self.turn[ids[rows["released"]]] = depth - 1
        for carry in self.carries:
            carry.end_episode(step.ended | ~step.moved)
        return step


def _where(mask: Tensor) -> Tensor:
    return mask.nonzero()[:, 0]
