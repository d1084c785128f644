"""Placing an object and letting it go, with hindsight goals (Andrychowicz et al. 2017)."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.schedules import Scheduled
from skillstack.core.settings import Fraction, Many, takes_settings
from skillstack.core.spaces import Placement
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes, Scaled
from skillstack.levels.replay import Replay

TOLERANCE = 0.75  # of the object's side


@dataclass(frozen=True)
class PlaceSettings(Scaled):
    relabel_fraction: Fraction = 0.6
    """The share of an off-policy learner's samples whose goal becomes a place that was reached."""
    lookahead: Many = 15
    """Within so many decisions, under the same command."""


def closeness(way: Tensor) -> Tensor:
    """From 1 to 0, for a way in sides of the object. It has a slope both far off and very near."""
    distance = way.norm(dim=-1)
    return (2 - (distance / 5).tanh() - (1.5 * distance).tanh()) / 2


class Place(Objective):
    """With the object at x, the hand at h, the goal g, and c as `closeness`:

        r = 0.3 c(x - h) + [held] (0.2 + c(x - g))   to bring the object to g
        r = open (0.3 + c(h - g))                    to let go

    `open` is the square of the share by which the jaws are apart. Only a held object counts, since
    one that is pushed cannot be stacked.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: PlaceSettings):
        super().__init__(interface.vectors(["position", "hand", "object", "gripper"]))
        if not isinstance(interface.command, Placement):
            raise SkillstackError("This objective needs +command@levels.NAME.command=placement.")
        self.commands, self.settings, self.scale = (
            interface.command,
            settings,
            Scheduled(settings.scale),
        )
        self.side, self.opening = interface.robot["cube"], interface.robot["opening"]

    def reward(self, batch: TensorDict) -> Tensor:
        seen, command = batch["next_observation"], batch["command"]
        goal = self.commands.place(command)[..., :3] / self.side
        place, hand = seen["position"] / self.side, seen["hand"] / self.side
        bringing = 0.3 * closeness(place - hand) + seen["object"][..., -1] * (
            0.2 + closeness(place - goal)
        )
        is_open = (seen["gripper"][..., -2] / self.opening).clamp(0, 1).square()
        letting_go = is_open * (0.3 + closeness(hand - goal))
        return self.scale.value * letting_go.where(command[..., 3] > 0, bringing)

    def relabel(self, windows: TensorDict, replay: Replay) -> Tensor:
        """Near to where the object, or the hand if the new command lets go, really went on to."""
        commands = windows["command"].clone()
        if count := round(self.settings.relabel_fraction * commands.shape[1]):
            later = replay.later(windows["serial"][0, :count], self.settings.lookahead)
            lets_go = self.commands.sample(count, device=commands.device)[:, 3:] > 0
            reached = later["next_observation", "hand"].where(
                lets_go, later["next_observation", "position"]
            )
            reached = reached + self.side * torch.rand_like(reached[:, :1]) * torch.randn_like(
                reached
            )
            members = self.commands.member(torch.cat([reached, lets_go], dim=-1))
            members[:, 2].clamp_(min=-1)
            commands[:, :count] = self.commands.project(members)
        return commands

    def path_groups(self, present: Collection[str]) -> list[str]:
        """Every object's place, where each has a goal."""
        if "positions" in present and "goal" in present:
            return ["positions"]
        return super().path_groups(present)

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        """Of the object at the end of each episode."""
        goals = self.commands.place(outcomes.commands)[:, :3]
        distance = (outcomes.last["position"] - goals).norm(dim=-1)
        arrived = (distance <= TOLERANCE * self.side).float()
        return {"goal_distance_mean": distance.mean().item(), "arrival_rate": arrived.mean().item()}
