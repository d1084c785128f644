"""All that a level, or a part of one, knows of its place in a stack."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from skillstack.errors import SkillstackError, suggestion
from skillstack.spaces import Box, Space
from skillstack.world_models.skill_model import SkillModel


@dataclass(frozen=True)
class Interface:
    observations: Mapping[str, int]  # the size of each group
    action: Space
    action_steps: float = 1.0  # the environment steps that an action is expected to last
    skill_model: SkillModel | None = None  # what actions do, where they are skills
    skill_decisions: float = 1.0  # how many of the skill model's steps an action lasts
    command: Space = Box(0)  # noqa: RUF009  (immutable)
    discount: float = 0.99  # for each environment step

    @property
    def action_discount(self) -> float:
        """The discount across one action of the expected length."""
        return self.discount**self.action_steps

    def groups(self, names: Iterable[str] | None) -> dict[str, int]:
        """The sizes of the named groups, or of all, in an order that only their names decide."""
        if isinstance(names, str):
            names = [names]
        chosen = sorted(self.observations if names is None else names)
        for name in chosen:
            if name not in self.observations:
                raise SkillstackError(
                    f"The environment has no observation group '{name}'. It has "
                    f"{', '.join(self.observations)}.{suggestion(name, self.observations)} "
                    "env.position and env.groups make groups."
                )
        return {name: self.observations[name] for name in chosen}
