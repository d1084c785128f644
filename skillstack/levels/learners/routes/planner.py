"""A learner that maps its environment, and plans routes on the map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from annotated_types import Le
from tensordict import TensorDict
from torch import Tensor

from skillstack.core import distributed
from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.core.settings import Count, Positive, Settings, takes_settings
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.extrapolated import check_releases
from skillstack.levels.learners.dynamics.protocol import SkillDynamics
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.learners.routes.journey import LOOKAHEAD, Journey, next_waypoint
from skillstack.levels.learners.steering import (
    SteeringSettings,
    check_goal,
    goal_place,
    steering_for,
)
from skillstack.levels.part import Metrics, build_part
from skillstack.levels.recorded import Rows, windows_from
from skillstack.levels.replay import Replay
from skillstack.world_models.place_graph import NO_NODE, PlaceGraph

MAPPED_MOVES = 100_000  # of a data set
MAX_DIMENSIONS = 3  # a node has 3^d - 1 neighbours
HELD_DECISIONS = 4  # of each random command in the warm-up, so that the body gets up to speed
UNHINDERED = 0.8  # the quantile of the warm-up's moves that stands for one on an open floor


@dataclass(frozen=True)
class RouteSettings(Settings):
    goal: str = "goal"
    """The group that says where the body should go."""
    dynamics: Callable[[Interface], SkillDynamics] | None = None
    """A model of its own to steer by: +dynamics@levels.NAME.learner.dynamics=learned."""
    warmup_decisions: Annotated[Count, Le(10_000_000)] = 400
    """Of random commands, which measure how far one decision moves."""
    cell_decisions: Positive = 2.5
    """The side of a cell, in such moves. Passages and walls must be wider."""
    patience: Count = 6
    """Decisions without progress, after which an edge has failed."""


class RoutePlanner(Learner):
    """Builds a graph of places from its own transitions, and steers along its shortest paths.

    It first holds random commands, to measure how far one decision moves. That sets the size of the
    graph's cells. It then explores: it goes to the nearest unvisited cell, and reports an edge as
    failed where it makes no progress. It reads neither the reward nor the goal while it does. When
    it is not exploring, it goes to the goal, whose state is the present one with the group `goal`
    in place of the group `position`.
    """

    has_policy = False
    warmup_moves: Tensor  # the distances that the warm-up's decisions have covered
    warmed_up: Tensor  # how many of them there are

    @takes_settings
    def __init__(self, interface: Interface, steered: SteeringSettings, settings: RouteSettings):
        position, goal = steered.position, settings.goal
        pair = interface.vectors([position, goal])
        check_releases(interface)
        dynamics = settings.dynamics and build_part("dynamics", settings.dynamics, interface)
        steering = steering_for(interface, steered, dynamics)
        check_goal(steering, position, pair[goal])
        if steering.size > MAX_DIMENSIONS:
            raise SkillstackError(
                f"A graph of places has at most {MAX_DIMENSIONS} dimensions, and these places have "
                f"{steering.size}. Name fewer as position, or give METRA's skills fewer."
            )
        is_learning = interface.below is not None and not interface.below.frozen
        if steering.is_learned and is_learning and not interface.restored:
            raise SkillstackError(
                "The graph would lie in a space that the level below is still learning, and so "
                "its places would move. Train that level first, and load it frozen."
            )
        super().__init__({**steering.groups, **pair})
        self.dynamics = dynamics
        self.steering, self.graph = steering, PlaceGraph(steering.size)
        self.position, self.goal, self.commands = position, goal, interface.action
        self.cell_decisions, self.patience = settings.cell_decisions, settings.patience
        self.register_buffer("warmup_moves", torch.zeros(settings.warmup_decisions))
        self.register_buffer("warmed_up", torch.zeros((), dtype=torch.long))

    def initial_memory(self) -> Tensor:
        """A `Journey`, then the warm-up's command and the decisions that it still has."""
        journey = torch.tensor(Journey.new(self.steering.size).to_vector(), dtype=torch.float32)
        return torch.cat([journey, torch.zeros(self.commands.size + 1)])

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        """Its note `nodes` is the target that it has just chosen, and the two of a failed edge."""
        journeys, held, left = memory.split(
            [len(memory[0]) - self.commands.size - 1, self.commands.size, 1], 1
        )
        nodes = torch.full((len(memory), 3), NO_NODE)
        if not len(self.graph):
            if not explore:
                return Decision(
                    self.steering.toward(observation, self.goal_place(observation)),
                    memory,
                    {"nodes": nodes},
                )
            held = torch.where(left > 0, held, self.commands.sample(len(held), device=held.device))
            left = torch.where(left > 0, left, HELD_DECISIONS) - 1
            return Decision(held, torch.cat([journeys, held, left], 1), {"nodes": nodes})

        random = np.random.default_rng(int(torch.randint(2**62, ())))
        places, goals, vectors = (
            each.double().numpy(force=True)
            for each in (self.steering.place(observation), self.goal_place(observation), journeys)
        )
        waypoints = np.empty_like(places)
        for env, (place, goal) in enumerate(zip(places, goals, strict=True)):
            journey = Journey.from_vector(vectors[env])
            waypoints[env], noted = self._travel(journey, place, None if explore else goal, random)
            vectors[env], nodes[env] = journey.to_vector(), torch.tensor(noted)
        action = self.steering.toward(observation, memory.new_tensor(waypoints))
        memory = torch.cat([memory.new_tensor(vectors), held, left], 1)
        return Decision(action, memory, {"nodes": nodes})

    def goal_place(self, observation: Groups) -> Tensor:
        return goal_place(self.steering, observation, self.position, observation[self.goal])

    def route(
        self, place: np.ndarray, goal: np.ndarray, snag: np.ndarray | None = None
    ) -> np.ndarray:
        """Points from `place` to `goal`. Beyond the nearest reachable node, it goes straight."""
        if not len(self.graph):
            return np.stack([place, goal])
        routes = self.graph.routes(self.graph.nearest(place), cautious=True, snag=snag)
        nodes = routes.to(self.graph.nearest(goal, among=np.isfinite(routes.costs)))
        return np.vstack([place, self.graph.middles(nodes[:-1]), goal])

    def _travel(
        self,
        journey: Journey,
        place: np.ndarray,
        goal: np.ndarray | None,
        random: np.random.Generator,
    ) -> tuple[np.ndarray, list[int]]:
        """One decision of one environment, which explores if it has no `goal`."""
        graph, cell = self.graph, float(self.graph.cell)
        chosen, edge, failed = NO_NODE, [NO_NODE] * 2, [NO_NODE] * 2
        if not journey.escaping:
            if goal is None:
                routes = graph.routes(graph.nearest(place), cautious=False)
                if journey.needs_target(graph, routes, place):
                    journey.choose_target(graph, routes, random)
                    chosen = journey.target
                nodes = routes.to(journey.target)
                points, edge = (
                    np.vstack([place, graph.places(nodes)]),
                    [routes.source, *nodes, NO_NODE][:2],
                )
            else:
                journey.head_for(goal, place, cell)
                points = self.route(place, goal, journey.stuck_at)
            waypoint, remaining = next_waypoint(graph, points, far=goal is not None)
            if len(points) > 1 and not journey.is_stuck(remaining, self.patience):
                return waypoint, [chosen, *failed]
            if journey.give_up(place, cell, random):
                failed = edge
        journey.escaping -= 1
        return place + LOOKAHEAD * cell * journey.aim, [chosen, *failed]

    def observe(self, batch: TensorDict) -> None:
        if distributed.count() > 1:
            raise SkillstackError("A route planner builds one graph, so it trains in one process.")
        if self.dynamics is not None:
            self.dynamics.observe(batch)
        with torch.no_grad():
            starts, ends = (self.steering.place(batch[side]) for side in SIDES)
        if not self.graph.cell and not self._measure((ends - starts).norm(dim=-1)):
            return
        self.graph.add_moves(*(each.double().numpy(force=True) for each in (starts, ends)))
        chosen, *edges = batch["notes", "nodes"].numpy(force=True).T
        np.add.at(self.graph.attempts, chosen[chosen != NO_NODE], 1)
        self.graph.add_failures(each for each in zip(*edges, strict=True) if NO_NODE not in each)

    @torch.no_grad()
    def read(self, rows: Rows, steps: float) -> bool:
        """It maps the moves in the data, which may be short pieces of many trajectories."""
        starts = torch.randint(len(rows), (min(len(rows), MAPPED_MOVES),))
        ends = windows_from(rows, starts, round(steps))[0][-1]
        device, sides = self.warmed_up.device, zip(SIDES, (starts, ends), strict=True)
        seen = (TensorDict(rows.take(indices)[side]).to(device) for side, indices in sides)
        before, after = (self.steering.place(each) for each in seen)
        while not self.graph.cell:
            self._measure((after - before).norm(dim=-1))
        self.graph.add_moves(*(each.double().numpy(force=True) for each in (before, after)))
        return True

    def _measure(self, moves: Tensor) -> bool:
        """Keep the warm-up's moves. True once they have set the size of a cell."""
        free = self.warmup_moves[self.warmed_up :]
        free[: len(moves)] = moves[: len(free)]
        self.warmed_up += len(moves)
        if len(moves) < len(free):
            return False
        self.graph.cell[()] = self.cell_decisions * self.warmup_moves.quantile(UNHINDERED).item()
        if not self.graph.cell:
            raise SkillstackError(
                f"The level below hardly ever moved '{self.position}' in the warm-up, so there is "
                "nothing to map. Train that level first, and load it."
            )
        return True

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics = {"visited_cells": torch.tensor(float(np.count_nonzero(self.graph.visits)))}
        if self.dynamics is not None:
            metrics |= self.dynamics.learn(replay, steps)
        return metrics
