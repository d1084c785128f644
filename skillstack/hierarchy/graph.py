"""One step of a stack as a function of tensors, with no branch on data, for export."""

import math

import torch
from torch import Tensor, nn

from skillstack.envs.observations import Source
from skillstack.errors import SkillstackError
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.learners.learner import Learner
from skillstack.levels.learners.planner import Planner
from skillstack.levels.learners.tdmpc2 import TDMPC2
from skillstack.levels.level import expected_decisions
from skillstack.spaces import Discrete, Goals


def strip_to_policies(stack: Hierarchy) -> list[str]:
    """Take searches and chance out of `stack`, in place, and say what that has changed."""
    notes, names = [], list(stack.levels)
    planners = [name for name in names if isinstance(stack.levels[name].learner, Planner)]
    if planners:
        dropped = names[: names.index(planners[-1]) + 1]
        for name in dropped:
            delattr(stack.levels, name)
        notes.append(
            f"Not exported: {', '.join(dropped)}. The planner '{dropped[-1]}' searches and has no "
            f"policy. The input `command` takes the skills that it would choose."
        )
    for depth, (name, level) in enumerate(stack.levels.items()):
        if isinstance(level.learner, TDMPC2) and level.learner.act_with == "planner":
            level.learner.act_with = "prior"
            notes.append(
                f"'{name}' is exported as its policy prior, without TD-MPC2's search, and may do "
                "worse than in `skillstack eval`."
            )
        if depth and level.termination_probability:
            mean = expected_decisions(level.control_interval, level.termination_probability)
            level.control_interval, level.termination_probability = round(mean), 0.0
            notes.append(
                f"'{name}' gives control back after {round(mean)} decisions, not at random."
            )
    return notes


class StepGraph(nn.Module):
    """From `inputs`, each with a batch dimension, to the action and the next `state`.

    `state` is zeros at an episode's start. It holds whether the episode has begun, the frame
    stacks, and each level's decisions under its command, last action and memory. Every level
    computes in every step, and keeps the result only where it is its turn.
    """

    def __init__(self, stack: Hierarchy):
        super().__init__()
        self.stack, self.levels, spaces = stack, list(stack.levels.values()), stack.spaces
        read = stack.acting_groups
        self.sources = {name: each for name, each in spaces.sources.items() if name in read}
        self.images = {name: each for name, each in spaces.images.items() if name in read}
        self._sizes = [1, *map(math.prod, self.images.values())]
        for level in self.levels:
            if level.learner.initial_memory().any():
                raise SkillstackError("Export needs learners whose memory starts at zero.")
            self._sizes += [1, level.interface.action.size, self._memory_size(level.learner)]

        self.inputs = {input_name(each): _example(each) for each in self.sources.values()}
        commands, index = stack.top.interface.command, torch.zeros(2, dtype=torch.long)
        if commands.size:
            is_index = isinstance(commands, Discrete)
            self.inputs["command"] = index.clone() if is_index else torch.zeros(2, commands.size)
        if spaces.tasks and "task" in read:
            self.inputs["task"] = index
        self.inputs["state"] = torch.zeros(2, sum(self._sizes))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        given = dict(zip(self.inputs, inputs, strict=True))
        state = iter(given["state"].split(self._sizes, dim=1))
        first = next(state) == 0
        after = [torch.ones_like(first).float()]
        groups = {
            name: each.vectors(given[input_name(each)]) for name, each in self.sources.items()
        }
        for name, image in self.images.items():
            frame = groups[name].float()
            pushed = torch.cat([next(state)[:, frame.shape[1] :], frame], dim=1)
            groups[name] = torch.where(first, frame.repeat(1, image.frames), pushed)
            after.append(groups[name])
        if "task" in given:
            groups["task"] = _one_hot(given["task"], len(self.stack.spaces.tasks))
        decisions, actions, memories = zip(
            *([next(state) for _ in range(3)] for _ in self.levels), strict=True
        )

        # A level decides if all those below it give control back. The lowest always does.
        decides = [torch.ones_like(first)]
        for depth in range(len(self.levels) - 1, 0, -1):
            level = self.levels[depth]
            releases = decisions[depth] >= (level.control_interval or math.inf)
            for objective in level.objectives.values():
                releases = releases | objective.releases(groups, actions[depth - 1])[:, None]
            decides.insert(0, first | (decides[0] & releases))

        command, renewed = self._command(given), first
        for level, turn, count, held, memory in zip(
            self.levels, decides, decisions, actions, memories, strict=True
        ):
            if not level.learner.remembers_episode:
                memory = torch.where(renewed, 0, memory)
            action, remembered, _ = level.learner.act(groups, command, memory, False)
            command = torch.where(turn, action, held)
            count = torch.where(renewed, 0, count) + turn.float()
            after += [count, command, torch.where(turn, remembered, memory)]
            renewed = turn
        action = self.stack.spaces.native_tensor(self.levels[-1].action_scale * command)
        return action, torch.cat(after, dim=1)

    def _command(self, given: dict[str, Tensor]) -> Tensor:
        space = self.stack.top.interface.command
        if isinstance(space, Discrete):
            return _one_hot(given["command"], space.size)
        command = given.get("command", given["state"][:, :0])
        return space.project(space.member(command) if isinstance(space, Goals) else command)

    @staticmethod
    def _memory_size(learner: Learner) -> int:
        """TD-MPC2's is a plan, which its prior does not read."""
        return 0 if isinstance(learner, TDMPC2) else learner.initial_memory().numel()


def input_name(source: Source) -> str:
    return ".".join(["observation", *map(str, source.path)])


def _example(source: Source) -> Tensor:
    dtype = torch.uint8 if source.image else torch.long if source.choices else torch.float32
    return torch.zeros(2, *source.shape, dtype=dtype)


def _one_hot(indices: Tensor, size: int) -> Tensor:
    return (indices[:, None] == torch.arange(size)).float()
