"""Levels, one above another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import cast

import torch
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError, located
from skillstack.core.groups import Groups
from skillstack.core.spaces import Box, Goals, Unbounded
from skillstack.core.threads import choose_threads
from skillstack.envs.info_groups import InfoGroup
from skillstack.envs.spaces import EnvSpaces
from skillstack.levels.interface import Interface
from skillstack.levels.level import Level, check_name
from skillstack.levels.objectives.objective import Objective
from skillstack.levels.part import Metrics
from skillstack.motion.reference import Reference
from skillstack.world_models.model import Model


def _check_position(spaces: EnvSpaces, level: Level) -> None:
    """Skills, goals and their metrics take the group `position` for a place."""
    model = level.offer.skill_model
    holds_values = model is not None and not model.features  # and so takes nothing for a place
    is_commanded = level.interface.command.size and not holds_values
    if spaces.doubtful_position and is_commanded and not level.interface.restored:
        raise SkillstackError(
            "The group `position` must be a place, and this environment's key of that name may "
            "hold joint angles. If it does, rename it with env.groups.joints=position, and name "
            "what skills or goals should vary with env.position=KEY, if a key holds that. If it is "
            "a place, say env.position=position."
        )


class Hierarchy(nn.Module):
    """A stack whose bottom level acts in `spaces`; each other level commands the one below it.

    levels: top to bottom, each a `functools.partial` of `Level`.
    """

    def __init__(self, spaces: EnvSpaces, levels: Mapping[str, Callable[[Interface], Level]]):
        super().__init__()
        if not levels:
            raise SkillstackError("A stack needs at least one level.")
        choose_threads()
        self.spaces, self.recipes = spaces, dict(levels)
        built: dict[str, Level] = {}
        below = Interface(
            spaces.groups,
            spaces.action,
            spaces.tasks,
            spaces.images,
            privileged=spaces.privileged,
            mirrors=spaces.mirrors,
            robot=spaces.embodiment.servos if spaces.embodiment else {},
        )
        for name in reversed(list(levels)):
            with located(f"levels.{name}"):
                check_name(name)
                if below.action.size == 0:
                    raise SkillstackError("The level below takes no command.")
                scalable = not built and isinstance(below.action, Box)
                built[name] = levels[name](below)
                _check_position(spaces, built[name])
                if built[name].action_scale > 1 and not isinstance(below.action, Unbounded):
                    raise SkillstackError("action_scale above 1 is for actions with no bounds.")
                if built[name].action_scale != 1 and not scalable:
                    raise SkillstackError("action_scale is for a bottom level with Box actions.")
            below = replace(built[name].upwards, observations=spaces.groups)
        ordered = nn.ModuleDict({name: built[name] for name in levels})
        self.levels = cast(Mapping[str, Level], ordered)

    @property
    def top(self) -> Level:
        return next(iter(self.levels.values()))

    @property
    def device(self) -> torch.device:
        return self.top.age.device

    @property
    def reference(self) -> Reference | None:
        """The motions that the stack imitates, if any."""
        tasks = (level.offer.motion_task for level in self.levels.values())
        return next((each.reference for each in tasks if each is not None), None)

    @property
    def models(self) -> dict[str, Model]:
        """The world model of each level that has one, by that level's name."""
        return {name: level.model for name, level in self.levels.items() if level.model is not None}

    @property
    def objectives(self) -> list[Objective]:
        """Top to bottom."""
        return [each for level in self.levels.values() for each in level.objectives.values()]

    @property
    def acting_groups(self) -> set[str]:
        """The groups that actions depend on, given the top level's command."""
        levels = list(self.levels.values())
        releasing = (each for level in levels[1:] for each in level.objectives.values())
        learners = [level.learner for level in levels]
        read = {name for each in learners for name in each.acting_groups | each.search_groups}
        return read | {name for each in releasing for name in each.release_groups}

    @property
    def command_groups(self) -> dict[str, InfoGroup]:
        """The groups from `reset`'s info that actions depend on. A user gives them as `command`."""
        groups = {x: each for x, each in self.spaces.from_info.items() if x in self.acting_groups}
        if groups and self.top.interface.command.size:
            raise SkillstackError(
                f"This stack takes a command and also reads '{min(groups)}' from reset's info, so "
                "it acts only in train, eval and play. Hide that group from its learners."
            )
        return groups

    @property
    def takes_skills(self) -> bool:
        command = self.top.interface.command
        return command.size > 0 and not isinstance(command, Goals)

    @property
    def path_groups(self) -> list[str]:
        """The groups that say where the body is."""
        named = (each.path_groups(self.spaces.groups) for each in self.objectives)
        return next((names for names in named if names and names != ["position"]), None) or (
            ["position"] if "position" in self.spaces.groups else []
        )

    @torch.no_grad()
    def embed(self, observation: Groups) -> Tensor | None:
        """Observations in the first learned space that an objective has, if any."""
        seen = {name: values.to(self.device) for name, values in observation.items()}
        places = (each.embed(seen) for each in self.objectives)
        return next((place.cpu() for place in places if place is not None), None)

    def task_index(self, task: str | Sequence[str] | None) -> Tensor:
        """From the name of a task, or one for each environment. None will do if no action needs
        it."""
        known = self.spaces.tasks
        needed = known and "task" in self.acting_groups
        if task is None and not needed:
            return torch.tensor(0)
        names = [task] if task is None or isinstance(task, str) else task
        if not set(names) <= set(known):
            wanted = f"one of {', '.join(known)}" if known else "left out, as this stack has none"
            raise SkillstackError(f"task must be {wanted}, not {task!r}.")
        return torch.tensor([known.index(name) for name in names])

    def learn(self, steps: int) -> Metrics:
        metrics: Metrics = {}
        for name, level in self.levels.items():
            with located(f"levels.{name}"):
                metrics |= {f"{name}/{key}": value for key, value in level.learn(steps).items()}
        return metrics

    def objectives_in_training(self) -> dict[str, Objective]:
        """By their keys in the config."""
        return {
            f"levels.{level_name}.objectives.{name}": objective
            for level_name, level in self.levels.items()
            for name, objective in level.objectives.items()
            if not level.frozen
        }

    def concerns(self) -> list[str]:
        """What the objectives of the levels that are learning would warn the user of."""
        return [
            f"levels.{name}: {concern}"
            for name, level in self.levels.items()
            for objective in level.objectives.values()
            if not level.frozen and (concern := objective.concern())
        ]
