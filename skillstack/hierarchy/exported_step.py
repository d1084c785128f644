"""One step of a stack as a function of tensors, with no branch on data, for export."""

import math

import torch
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.spaces import Discrete, Goals, Sphere, one_hot
from skillstack.envs.frames import FrameStack
from skillstack.envs.observations import GroupSource
from skillstack.envs.vec_env import Step
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.termination import Termination


def strip_to_policies(stack: Hierarchy) -> list[str]:
    """Take searches and chance out of `stack`, in place, and say what that has changed."""
    notes, names = [], list(stack.levels)
    planners = [name for name in names if not stack.levels[name].learner.has_policy]
    if planners:
        dropped = names[: names.index(planners[-1]) + 1]
        for name in dropped:
            delattr(stack.levels, name)
        notes.append(
            f"Not exported: {', '.join(dropped)}. The planner '{dropped[-1]}' searches and has no "
            f"policy. The input `command` takes the skills that it would choose."
        )
    for depth, (name, level) in enumerate(stack.levels.items()):
        if level.learner.stop_searching():
            notes.append(
                f"'{name}' is exported as its policy prior, without its search, and may do "
                "worse than in `skillstack eval`."
            )
        interval = level.termination.control_interval
        if depth and level.termination.termination_probability:
            interval = round(level.termination.expected_decisions)
            notes.append(f"'{name}' gives control back after {interval} decisions, not at random.")
        level.termination = Termination(interval)
    if _lacks_zero(stack):
        notes.append(
            "A `command` is a direction of any length. Zeros give the middle of each action's "
            "range, at which a legged robot holds its standing pose."
        )
    return notes


class StepGraph(nn.Module):
    """From `inputs`, each with a batch dimension, to the action and the next `state`.

    `state` is zeros at an episode's start. It holds whether the episode has begun, the frame
    stacks, and each level's decisions under its command, last action and memory. A call puts
    them into a `Control`, advances it to this observation, and lets it decide.
    """

    def __init__(self, stack: Hierarchy):
        super().__init__()
        self.stack, self.levels, spaces = stack, list(stack.levels.values()), stack.spaces
        read = stack.acting_groups
        spaces.to_native_tensor(torch.zeros(1, spaces.action.size))  # so that no trace is cached
        self.sources = {name: each for name, each in spaces.sources.items() if name in read}
        self.images = {name: each for name, each in spaces.images.items() if name in read}
        self._unread = {x: size for x, size in stack.top.groups.items() if x not in read}
        self._sizes = [1, *map(math.prod, self.images.values())]
        for level in self.levels:
            if level.learner.initial_memory().any():
                raise SkillstackError("Export needs learners whose memory starts at zero.")
            self._sizes += [1, level.interface.action.size, level.learner.initial_memory().numel()]

        self.inputs = {input_name(each): _example(each) for each in self.sources.values()}
        commands, index = stack.top.interface.command, torch.zeros(2, dtype=torch.long)
        if commands.size:
            is_index = isinstance(commands, Discrete)
            self.inputs["command"] = index.clone() if is_index else torch.zeros(2, commands.size)
        self._from_info = {name: each.size for name, each in stack.command_groups.items()}
        if self._from_info:
            self.inputs["command"] = torch.zeros(2, sum(self._from_info.values()))
        if spaces.tasks and "task" in read:
            self.inputs["task"] = index
        self.inputs["state"] = torch.zeros(2, sum(self._sizes))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        given = dict(zip(self.inputs, inputs, strict=True))
        state = iter(given["state"].split(self._sizes, dim=1))
        begun, frames = next(state)[:, 0] > 0, FrameStack(self.images)
        count, no = begun.shape[0], torch.zeros_like(begun)
        groups = {name: torch.zeros(count, size) for name, size in self._unread.items()}
        for name, source in self.sources.items():
            groups[name] = source.vectors(given[input_name(source)]).float()
        if self._from_info:
            parts = given.pop("command").split(list(self._from_info.values()), dim=1)
            groups |= dict(zip(self._from_info, parts, strict=True))
        if "task" in given:
            groups["task"] = one_hot(given["task"], len(self.stack.spaces.tasks)).float()
        frames.stacks = {name: next(state) for name in self.images}
        frames.push(groups)
        groups = frames.restart(groups, ~begun)

        control = Control(self.levels, count, training=False, fixed_shapes=True)
        command = above = self._command(given)
        for carry in control.carries:
            carry.command, carry.decisions = above, next(state)[:, 0].long()
            carry.action = above = next(state)
            carry.memory = next(state).reshape_as(carry.memory)
        control.advance(Step(groups, no.float(), no, no, no, begun, groups))
        action = control.decide(groups, command)
        if _lacks_zero(self.stack):
            # Zero is no direction, and a graph cannot refuse it as `Policy` does.
            action = action * (given["command"].abs().sum(-1, keepdim=True) > 0)
        action = self.stack.spaces.to_native_tensor(action)

        after = [torch.ones(count, 1), *frames.stacks.values()]
        for carry in control.carries:
            after += [carry.decisions[:, None].float(), carry.action, carry.memory.flatten(1)]
        return action, torch.cat(after, dim=1)

    def _command(self, given: dict[str, Tensor]) -> Tensor:
        space = self.stack.top.interface.command
        if isinstance(space, Discrete):
            return one_hot(given["command"], space.size).float()
        command = given.get("command", given["state"][:, :0])
        return space.project(space.member(command) if isinstance(space, Goals) else command)


def _lacks_zero(stack: Hierarchy) -> bool:
    return isinstance(space := stack.top.interface.command, Sphere) and not space.standing


def input_name(source: GroupSource) -> str:
    return ".".join(["observation", *map(str, source.path)])


def _example(source: GroupSource) -> Tensor:
    dtype = torch.uint8 if source.image else torch.long if source.choices else torch.float32
    return torch.zeros(2, *source.shape, dtype=dtype)
