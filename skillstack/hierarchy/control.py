"""The control loop of a stack. Training, evaluation, `Policy` and export all run this one.

Levels are numbered by depth, from 0 at the top. A level's action is the command of the level below,
which keeps it until it gives control back (option termination). One environment step is:

    actions = control.decide(observation)    # down the stack: levels whose turn it is choose
    step = environment.step(actions)
    control.advance(step)                    # up the stack: decisions end, and are stored

Each level has a `Carry`: its command, its learner's memory and its unfinished transition, for every
environment.

Gymnasium's next-step auto-reset spends a step on resetting, and ignores the action. `step.moved` is
false there, and no transition is made. In an environment that resets within the step, the bottom
level stores a transition everywhere, so a stack of one level never reads a value back from a GPU.
An upper level does, to find the environments that it must decide for.
"""

from collections.abc import Iterable

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.core.transitions import Transitions
from skillstack.envs.vec_env import Step
from skillstack.hierarchy.carry import Carry
from skillstack.hierarchy.subsets import EVERY, Indexed, Masked, Subset
from skillstack.levels.level import Level

# The depth of whoever commands the top level: the caller, or the command space's prior.
ABOVE_TOP = -1
CPU = torch.device("cpu")


class Control:
    """Runs `levels`, top first, on a batch of environments that need not be in step.

    All episode state is here and none in the levels, so one stack can serve several loops.
    `turn` is, for each environment, the depth of the highest level that must decide next. Every
    level below that one then decides too, under a new command.

    training: explore, and store transitions in each level's replay.
    device: that of the environment's tensors.
    resets_in_step: whether `step.moved` is always true.
    fixed_shapes: every level computes for every environment, as an exported graph must.
    """

    def __init__(
        self,
        levels: Iterable[Level],
        num_envs: int,
        training: bool,
        device: torch.device = CPU,
        resets_in_step: bool = False,
        fixed_shapes: bool = False,
    ):
        self.levels, self.training, self.num_envs = list(levels), training, num_envs
        self._resets_in_step, self._fixed_shapes = resets_in_step, fixed_shapes
        self._bottom = len(self.levels) - 1
        self.carries = [Carry(level, num_envs, training, device) for level in self.levels]
        self.turn = torch.full((num_envs,), ABOVE_TOP, device=device)
        self._all_above_top = self.turn

    def decide(self, observation: Groups, command: Tensor | None = None) -> Tensor:
        """The environment's actions, [num_envs, size].

        command: the top level's, which then applies at once. Without it, one is drawn from the
        prior wherever the top level has given control back.
        """
        if command is None:
            prior, command = self.levels[0].interface.command, self.carries[0].command
            if prior.size:
                command = prior.sample(self.num_envs, device=self.turn.device)
        else:
            command = self.carries[0].command = command.to(self.turn.device)
        for depth, (level, carry) in enumerate(zip(self.levels, self.carries, strict=True)):
            carry.begin_command(self.turn < depth, command)
            envs = EVERY if depth == self._bottom else self._subset(self.turn <= depth)
            if envs is not None:
                seen = {name: envs.take(values) for name, values in observation.items()}
                own_command, memory = envs.take(carry.command), envs.take(carry.memory)
                carry.begin_decision(
                    envs, seen, level.act(seen, own_command, memory, self.training)
                )
            command, observation = carry.action, level.learner.view(observation, carry.memory)
        scale = self.levels[-1].action_scale
        return command if scale == 1 else scale * command

    def advance(self, step: Step) -> Step:
        """End the bottom level's decisions, and those above it as far as control is given back.

        Returns `step`, also terminated wherever an objective has ended the episode early. The
        caller must reset those environments. Levels below that objective's have already stored the
        step as one that goes on, which is right, as the ending is no fault of theirs.
        """
        for depth, carry in enumerate(self.carries):
            carry.accumulate(step, began=None if depth == self._bottom else self.turn <= depth)
        # Where the environment only reset, no decision ends, and every level starts anew.
        self.turn = self._all_above_top.masked_fill(step.moved, self._bottom)
        for depth in range(self._bottom, ABOVE_TOP, -1):
            if depth == self._bottom:
                envs = EVERY if self._resets_in_step else self._subset(step.moved)
            else:
                envs = self._subset(self.turn == depth)
            if envs is None:
                break
            step, released = self._end_decisions(
                self.levels[depth], self.carries[depth], envs, step
            )
            self.turn = envs.put(self.turn, torch.where(released, depth - 1, depth))
        for carry in self.carries:
            if carry.lasts_an_episode:
                carry.end_episode(step.ended | ~step.moved)
        return step

    def _end_decisions(
        self, level: Level, carry: Carry, envs: Subset, step: Step
    ) -> tuple[Step, Tensor]:
        """Store the transitions of `envs`. Returns `step`, and which of them give control back."""
        transitions: Transitions = carry.transitions(envs, step)
        if carry.objective_states:
            transitions = TensorDict(transitions, transitions["duration"].shape)
            every_index = torch.arange(self.num_envs, device=self.turn.device)
            ends = level.on_transition(transitions, envs.take(every_index), carry.objective_states)
            transitions["terminated"] = transitions["terminated"] | ends
            step = step._replace(terminated=envs.put(step.terminated, transitions["terminated"]))
        released = transitions["released"] = level.releases(transitions, envs.take(carry.decisions))
        if self.training:
            serials = level.store(transitions, envs.take(carry.previous_transition))
            carry.previous_transition = envs.put(carry.previous_transition, serials)
        return step, released

    def _subset(self, mask: Tensor) -> Subset | None:
        """None if it is empty."""
        if self._fixed_shapes:
            return Masked(mask)
        indices = mask.nonzero()[:, 0]
        if indices.shape[0] == self.num_envs:
            return EVERY
        return Indexed(indices) if indices.shape[0] else None
