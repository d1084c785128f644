"""All that a level, or a part of one, knows of its place in a stack."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.core.groups import Mirrors
from skillstack.core.spaces import Box, Goals, Space
from skillstack.levels.offers import LearnerOffer, LevelBelow, ObjectiveOffer
from skillstack.networks.vision import Image
from skillstack.world_models.model import Model, ModelShape

# Packaged defaults hide these, or read them as angles, whether or not an environment has them.
CONVENTIONAL_GROUPS = {"position", "goal"}
OPTIONAL_GROUPS = {"scan", "clock"}  # which a list may name, to read them where a robot has them
USE_TDMPC2 = (
    "TD-MPC2 can take its place: add learner@levels.NAME.learner=tdmpc2_skills for a level NAME "
    "that learns skills, or =tdmpc2 for any other."
)


def _new_model(shape: ModelShape, needed: Collection[str]) -> Model:
    return Model(shape)


@dataclass(frozen=True)
class Interface:
    """What a learner or an objective is told about its level: observations, actions, commands."""

    observations: Mapping[str, int]  # the size of each group
    action: Space
    tasks: tuple[str, ...] = ()  # names for the dimensions of the group `task`, if it has any
    images: Mapping[str, Image] = field(default_factory=dict)  # the groups that are bytes
    action_steps: float = 1.0  # the environment steps that an action is expected to last
    privileged: tuple[str, ...] = ()  # groups that by default only a critic reads
    mirrors: Mirrors | None = None  # of a bottom level, if the environment describes them
    robot: Mapping[str, Any] = field(default_factory=dict)  # what an exported policy says of it
    below: LevelBelow | None = None  # unless it acts in the environment
    # The level itself adds these:
    command: Space = Box(0)
    discount: float = 0.99  # for each environment step
    replay_capacity: int = 300_000
    learner: LearnerOffer = LearnerOffer()
    # From the shape of a new one, and the groups that it must predict, to the level's world model.
    world_model: Callable[[ModelShape, Collection[str]], Model] = _new_model
    # Whether the level is being rebuilt from a run. A setting with no effect must then still load.
    restored: bool = False
    sorts_groups: bool = False  # as formats 1 and 2 did, for their levels with a user's own parts

    @property
    def offer_below(self) -> ObjectiveOffer:
        return self.below.offer if self.below else ObjectiveOffer()

    @property
    def action_discount(self) -> float:
        """The discount across one action of the expected length."""
        return self.discount**self.action_steps

    def groups(
        self, names: Iterable[str] | None, hide: Iterable[str] | None = ()
    ) -> dict[str, int]:
        """The sizes of the named groups, in the order of a list, or of all, in that of their names.

        hide: groups to leave out, unless that leaves nothing.
        """
        chosen = self.named(names) - (OPTIONAL_GROUPS - self.observations.keys())
        kept = chosen - self.optional_groups("hide", hide) or chosen
        if isinstance(names, list | tuple) and not self.sorts_groups:
            shown = [name for name in names if name in kept]
        else:
            shown = sorted(kept, key=str)
        for name in shown:
            if name not in self.observations:
                raise SkillstackError(
                    f"The environment has no observation group '{name}'. It has "
                    f"{', '.join(self.observations)}.{suggestion(str(name), self.observations)} "
                    "env.position and env.groups make groups."
                )
        return {name: self.observations[name] for name in shown}

    def vectors(self, names: Iterable[str] | None) -> dict[str, int]:
        """As `groups`, for a part that cannot read images. By default they are left out."""
        groups = self.groups(
            names, hide=self.images.keys() & self.observations if names is None else ()
        )
        if images := groups.keys() & self.images.keys():
            raise SkillstackError(f"This needs vectors, and the group '{min(images)}' is an image.")
        return groups

    def inputs(
        self, names: Iterable[str] | None, hide: Iterable[str] | None = ()
    ) -> dict[str, int]:
        """As `groups`, for a network, whose weights then fit however the list was ordered."""
        return dict(sorted(self.groups(names, hide).items()))

    def vector_inputs(self, names: Iterable[str] | None) -> dict[str, int]:
        """As `vectors`, in the order of `inputs`."""
        return dict(sorted(self.vectors(names).items()))

    def seeing(self, groups: Mapping[str, int]) -> "Interface":
        """For a part that is shown only `groups`."""
        return replace(self, observations=groups)

    def goals_for(self, features: Mapping[str, int]) -> Goals:
        """The command space, for an objective whose commands are values of `features`."""
        if not isinstance(self.command, Goals):
            raise SkillstackError(
                f"This objective needs a level whose command space is Goals, not {self.command}."
            )
        if self.command.size != sum(features.values()):
            raise SkillstackError(
                f"Goals have {self.command.size} entries, but the features "
                f"({', '.join(features)}) have {sum(features.values())}."
            )
        return self.command

    def actor_critic_groups(
        self,
        names: Iterable[str] | None,
        hide: Iterable[str] | None,
        privileged: Iterable[str] | None,
    ) -> tuple[dict[str, int], dict[str, int]]:
        """The `groups` for an actor, and for a critic that alone sees the `privileged` ones."""
        by_default = self.observations.keys() & set(self.privileged) if names is None else ()
        extra = self.groups(self.named(privileged or ()) | set(by_default))
        actor = self.groups(self.named(names) - extra.keys(), hide)
        if not actor:
            raise SkillstackError("observations and privileged leave the actor no group to read.")
        return actor, self.groups(actor | extra)

    def optional_groups(self, setting: str, names: Iterable[str] | None) -> set[str]:
        """Of a setting that may name absent groups, so that one learner suits many environments.

        A config is held to more: see `check_written_groups`.
        """
        given = self.named(names or ())
        absent = given - self.observations.keys() - CONVENTIONAL_GROUPS
        for name in () if self.restored else sorted(absent, key=str):
            hint = suggestion(str(name), self.observations)
            message = (
                f"{setting} names {name!r}, but the groups are {', '.join(self.observations)}."
            )
            if hint or not isinstance(name, str):
                raise SkillstackError(message + hint)
            warnings.warn(message, stacklevel=2)
        return given

    def named(self, names: Iterable[str] | None) -> set[str]:
        if names is None:
            return set(self.observations) - set(self.privileged)
        return {names} if isinstance(names, str) else set(names)
