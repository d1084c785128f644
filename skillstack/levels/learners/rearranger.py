"""Planning which object goes where, over a skill that moves one object at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.core.settings import NotNegative, Positive, Settings, takes_settings
from skillstack.core.spaces import Placement
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.world_models.arrangement import Arrangements, Move

UP = np.array([0, 0, 1])
# In sides of an object:
ARRIVED, SETTLED = (
    0.15,
    0.08,
)  # how near to its place it lets go, and how little it then moves a step
CLEARANCE, FUNNEL = 1.7, 0.25  # above what it passes over, and how far off line it may come down
PATIENCE = 60  # decisions of the skill on one object, after which it lets go and starts again


@dataclass(frozen=True)
class RearrangerSettings(Settings):
    tolerance: Positive = 0.4
    """In sides of an object. One that is farther from its place is moved again."""
    margin: NotNegative = 0.1
    """In the same units, between the hand and the objects that it should not touch."""


class Intent(NamedTuple):
    """What it remembers between decisions."""

    object: int
    place: np.ndarray
    has_move: bool = False
    has_begun: bool = False  # whether the skill has been told to fetch the object
    decisions: int = 0  # since then

    def packed(self) -> list[float]:
        return [self.object, self.has_move, self.has_begun, self.decisions, *self.place]

    @classmethod
    def of(cls, memory: np.ndarray) -> "Intent":
        return cls(int(memory[0]), memory[4:], bool(memory[1]), bool(memory[2]), int(memory[3]))


class Rearranger(Learner):
    """Searches for the fewest moves from the objects' `positions` to their `goal`.

    It shows the skill below the one object that is to move, and commands places on a path that
    clears the others. It searches again after each move, and whenever an object has been dropped or
    has moved, so it needs no order of the objects and recovers from any state. It does not learn.
    """

    has_policy = False

    @takes_settings
    def __init__(self, interface: Interface, settings: RearrangerSettings):
        if not (
            isinstance(interface.action, Placement) and interface.below and interface.below.frozen
        ):
            raise SkillstackError(
                "This planner needs the frozen skill of arm_skills right below it."
            )
        super().__init__(interface.vectors(["positions", "objects", "goal", "hand", "gripper"]))
        robot, self.commands, self.count = (
            interface.robot,
            interface.action,
            self.groups["goal"] // 3,
        )
        self.side, self.opening = robot["cube"], robot["opening"]
        self.origin = np.array([0, 0, robot["workspace"][0][2]])
        self.ceiling = (robot["hand_limits"][1][2] - self.origin[2]) / self.side
        grown = settings.margin * np.array([[-1, -1, 0], [1, 1, 0]])
        self.model = Arrangements(
            np.array(robot["outline"]) / self.side + grown,
            np.array(robot["workspace"])[:, :2] / self.side,
            settings.tolerance,
        )
        self.step_seconds = 1 / robot["rate"]

    def initial_memory(self) -> Tensor:
        return torch.zeros(7 + 3 * self.count)

    def view(self, observation: Groups, memory: Tensor) -> Groups:
        chosen = memory[:, 0].long().to(observation["objects"].device)[:, None, None]
        shown = {
            one: observation[every].unflatten(-1, (self.count, -1)).take_along_dim(chosen, 1)[:, 0]
            for one, every in {"position": "positions", "object": "objects"}.items()
        }
        return {**observation, **shown}

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        seen = {name: values.double().numpy(force=True) for name, values in observation.items()}
        commands, memories = [], []
        for index, remembered in enumerate(memory.numpy(force=True)):
            own = {name: values[index] for name, values in seen.items()}
            places, goals = (
                (own[x].reshape(-1, 3) - self.origin) / self.side for x in ("positions", "goal")
            )
            intent, planned_for = Intent.of(remembered[:7]), remembered[7:].reshape(-1, 3)
            others = np.arange(self.count) != intent.object
            if np.abs(places - planned_for)[others | (not intent.has_begun)].max(initial=0) > 0.25:
                intent = intent._replace(has_move=False)
            if not intent.has_move:
                planned_for = places
            target, lets_go, intent = self._decide(own, places, goals, intent)
            commands.append([*(self.origin + self.side * target), lets_go])
            memories.append([*intent.packed(), *planned_for.flat])
        action = self.commands.project(self.commands.member(memory.new_tensor(commands)))
        return Decision(action, memory.new_tensor(memories))

    def _decide(
        self, seen: dict[str, np.ndarray], places: np.ndarray, goals: np.ndarray, intent: Intent
    ) -> tuple[np.ndarray, bool, Intent]:
        """The place to command, and whether to let go."""
        hand, objects = (
            (seen["hand"] - self.origin) / self.side,
            seen["objects"].reshape(self.count, -1),
        )
        index, is_held = intent.object, bool(objects[intent.object, -1])
        place = places[index]
        if not intent.has_move:
            carries = intent.has_begun and is_held
            if (
                not carries
                and (way_out := self._way_out(hand, places, seen["gripper"][-2])) is not None
            ):
                return way_out, True, Intent(index, place)
            if (move := self.model.next_move(places, goals, index if carries else None)) is None:
                return (
                    np.r_[hand[:2], min(places[:, 2].max() + 2.5, self.ceiling)],
                    True,
                    Intent(index, place),
                )
            intent = self._intent(move, carries)
            index, place = move.object, places[move.object]
        others = np.delete(places, index, 0)
        if not intent.has_begun:
            if np.hypot(*(hand - place)[:2]) > 0.5:
                return self._waypoint(hand, place + CLEARANCE * UP, places), True, intent
            intent = intent._replace(has_begun=True)
        intent = intent._replace(decisions=intent.decisions + 1)
        if not is_held and np.linalg.norm(hand - place) > 0.8:
            is_lost = np.hypot(*(hand - place)[:2]) > 1.5 or intent.decisions > PATIENCE / 2
            return (
                (hand, True, Intent(index, place)) if is_lost else (place + 0.5 * UP, False, intent)
            )
        speed = np.linalg.norm(objects[index, 3:6]) * self.step_seconds / self.side
        slack = 1 + (intent.decisions / 40) ** 2
        has_arrived = (
            np.abs(place - intent.place).max() < slack * ARRIVED and speed < slack * SETTLED
        )
        if has_arrived or intent.decisions > 2 * PATIENCE:
            return hand, True, Intent(index, place)
        return self._waypoint(place, intent.place, others), False, intent

    def _intent(self, move: Move, carries: bool) -> Intent:
        return Intent(move.object, move.place, has_move=True, has_begun=carries)

    def _way_out(self, hand: np.ndarray, places: np.ndarray, gap: float) -> np.ndarray | None:
        """If the fingers are round an object: where they are until they are open, and then up."""
        offsets = hand - places
        if not (near := (np.hypot(*offsets.T[:2]) < 1) & (abs(offsets[:, 2] - 0.1) < 1)).any():
            return None
        if (top := places[near, 2].max()) + 1.1 > self.ceiling and hand[2] > self.ceiling - 0.2:
            return None
        return np.r_[hand[:2], hand[2] if gap < 0.8 * self.opening else top + 2]

    def _waypoint(self, start: np.ndarray, end: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
        """On a path that rises until it clears what lies near the way, and comes straight down."""
        way = (end - start)[:2]
        if np.hypot(*way) < FUNNEL + 0.15 * max(start[2] - end[2], 0):
            return end
        path = start + np.linspace(0, 1, 12)[:, None] * (end - start)
        heights = np.arange(max(end[2], 0) + 0.5, self.ceiling + 0.25, 0.25)
        for height in heights:
            path[:, 2] = height - 0.5
            passed = np.linalg.norm((obstacles[:, None] - path)[..., :2], axis=-1).min(1) < 1.6
            if (
                not (obstacles[passed, 2] > height - CLEARANCE).any()
                and not self.model.hits(path, obstacles).any()
            ):
                break
        else:
            height = self.ceiling
        share = np.clip(
            1 - (height - start[2] - 0.3) / 0.5, 0, 1
        )  # of the way, once it is high enough
        return np.r_[start[:2] + share * way, height]
