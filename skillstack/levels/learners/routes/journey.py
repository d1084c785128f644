"""One environment's way through the graph: its target, its next waypoint, and getting stuck."""

from dataclasses import dataclass

import numpy as np

from skillstack.world_models.place_graph import NO_NODE, PlaceGraph, Routes

# Lengths are in cells.
LOOKAHEAD = 1.5  # from the agent to its waypoint, along the route
FAR_LOOKAHEADS = 4.0, 2.5  # the same, where the straight way there is clear
ZIGZAG = 0.3  # the most that such a way may stray from the route. More would cut a corner.
ARRIVED = 0.75  # from a target
PROGRESS = 0.2  # the least that counts as such
ESCAPE_DECISIONS = 2  # in a random direction, after getting stuck
# Added to the cost of the route to a frontier node, for each earlier attempt and each failure.
PER_ATTEMPT, PER_FAILURE = 4.0, 1000.0
PRACTICE = 0.5  # the share of visited nodes among targets, once all of the frontier has failed


@dataclass
class Journey:
    """Its fields are a learner's memory, and so are saved with the episode."""

    target: int  # a node, while it explores
    is_frontier: bool  # whether the target was unvisited when it was chosen
    shortest: float  # the least length that the rest of the route has had
    stalled: int  # decisions since that last fell
    escaping: int  # decisions that the escape still has
    aim: np.ndarray  # the direction of the escape, or else the goal that `shortest` refers to
    stuck_at: np.ndarray  # where it last reported a failure

    @classmethod
    def new(cls, dimensions: int) -> "Journey":
        return cls(NO_NODE, False, np.inf, 0, 0, np.zeros(dimensions), np.full(dimensions, np.inf))

    @classmethod
    def from_vector(cls, vector: np.ndarray) -> "Journey":
        target, is_frontier, shortest, stalled, escaping = vector[:5].tolist()
        counts = int(stalled), int(escaping)
        return cls(int(target), bool(is_frontier), shortest, *counts, *np.split(vector[5:], 2))

    def to_vector(self) -> np.ndarray:
        numbers = self.target, self.is_frontier, self.shortest, self.stalled, self.escaping
        return np.r_[numbers, self.aim, self.stuck_at]

    def needs_target(self, graph: PlaceGraph, routes: Routes, place: np.ndarray) -> bool:
        if self.target in (NO_NODE, routes.source) or np.isinf(routes.costs[self.target]):
            return True
        if self.is_frontier:
            return bool(graph.visits[self.target])
        return bool(np.linalg.norm(graph.places(self.target) - place) < ARRIVED * graph.cell)

    def choose_target(self, graph: PlaceGraph, routes: Routes, random: np.random.Generator) -> None:
        """The nearest frontier node that has been tried least (Yamauchi 1997).

        Going to visited nodes instead tests the edges that later routes will use.
        """
        scores = routes.costs + PER_ATTEMPT * graph.attempts + PER_FAILURE * graph.failures_into()
        scores = np.where(graph.visits == 0, scores + random.random(len(graph)), np.inf)
        best = scores.min()
        self.is_frontier = best < PER_FAILURE or (best < np.inf and random.random() > PRACTICE)
        visited = np.flatnonzero((graph.visits > 0) & np.isfinite(routes.costs))
        self.target = int(scores.argmin() if self.is_frontier else random.choice(visited))
        self.shortest, self.stalled = np.inf, 0

    def head_for(self, goal: np.ndarray, place: np.ndarray, cell: float) -> None:
        """Count progress afresh if the goal has moved. At the goal, there is none to make."""
        has_moved = np.linalg.norm(goal - self.aim) > PROGRESS * cell
        if has_moved or np.linalg.norm(goal - place) < ARRIVED * cell:
            self.aim, self.shortest, self.stalled = goal, np.inf, 0

    def is_stuck(self, remaining: float, patience: int) -> bool:
        """Count a decision at which the route has `remaining` cells to go."""
        if remaining < self.shortest - PROGRESS:
            self.shortest, self.stalled = remaining, 0
        else:
            self.stalled += 1
        return self.stalled >= patience

    def give_up(self, place: np.ndarray, cell: float, random: np.random.Generator) -> bool:
        """Drop the target and begin an escape. Returns whether the edge ahead is to blame.

        It is not if the agent has hardly moved since the last failure. One that lies on its back
        would otherwise close every edge around it.
        """
        direction = random.standard_normal(len(place))
        self.aim, self.escaping = direction / np.linalg.norm(direction), ESCAPE_DECISIONS
        self.target, self.shortest, self.stalled = NO_NODE, np.inf, 0
        if has_moved := bool(np.linalg.norm(place - self.stuck_at) > cell / 2):
            self.stuck_at = place
        return has_moved


def next_waypoint(graph: PlaceGraph, points: np.ndarray, far: bool) -> tuple[np.ndarray, float]:
    """On the route `points`, and that route's length in cells. A far one evens out its zigzag."""
    cell = float(graph.cell)
    for distance in FAR_LOOKAHEADS * far:
        waypoint, length = ahead(points, distance * cell)
        halfway, _ = ahead(points, min(distance * cell, length) / 2)
        is_straight = np.linalg.norm((points[0] + waypoint) / 2 - halfway) < ZIGZAG * cell
        if is_straight and graph.is_clear(points[0], waypoint):
            return waypoint, length / cell
    waypoint, length = ahead(points, LOOKAHEAD * cell)
    return waypoint, length / cell


def ahead(points: np.ndarray, distance: float) -> tuple[np.ndarray, float]:
    """The point so far along a line of `points`, or its end, and the length of the whole."""
    along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    return np.array([np.interp(distance, along, each) for each in points.T]), float(along[-1])
