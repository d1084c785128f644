"""A geometric model of objects on a table, and a search in it for the fewest moves to a goal.

Lengths are in sides of an object, and heights are those of centres, with 0 on the table.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product
from typing import NamedTuple

import numpy as np

ON_TOP, RADIUS = 0.9, 0.65  # how far off centre one object can rest on another; half of its width
MAX_EXPANSIONS, GRID = 300, 9


class Move(NamedTuple):
    object: int
    place: np.ndarray


@dataclass(frozen=True)
class Arrangements:
    """outline: boxes round the hand, [boxes, 2, 3], about the point between its jaws.

    table: the lowest and the highest x and y at which an object may be put down.
    tolerance: how far from its place an object may be, which for one on another is right above it.
    """

    outline: np.ndarray
    table: np.ndarray
    tolerance: float

    def next_move(self, places: np.ndarray, goals: np.ndarray, held: int | None) -> Move | None:
        """The first move of a shortest plan, by A*. None if the goal is met.

        If no plan keeps the hand clear of every object, it gives one that does not care.
        """
        if held is None and self.in_place(places, goals).all():
            return None
        return self._search(places, goals, held, True) or self._search(places, goals, held, False)

    def in_place(self, places: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """For each object: whether it and all that should bear it are where they belong."""
        done = np.zeros(len(places), bool)
        for index in goals[:, 2].argsort():
            miss = places[index] - self.destination(index, places, goals)
            borne = (below := _support(index, goals)) is None or done[below]
            done[index] = borne and np.hypot(*miss[:2]) < self.tolerance and abs(miss[2]) < 0.3
        return done

    def destination(self, index: int, places: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Its goal or, on another object, halfway from right above that towards it."""
        if (below := _support(index, goals)) is None:
            return goals[index]
        offset = (goals[below] - places[below]).clip(-0.15, 0.15) * [0.5, 0.5, 0]
        return places[below] + goals[index] - goals[below] + offset

    def hits(self, hands: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether the open hand at each of `hands`, [..., 3], would touch any of `others`."""
        offsets = (others - hands[..., None, :])[..., None, :]
        reach = np.array([RADIUS, RADIUS, 0.5])
        inside = (self.outline[:, 0] - reach < offsets) & (offsets < self.outline[:, 1] + reach)
        beneath = offsets[..., 2] < -0.75  # such as the one that bears what it holds
        return (inside.all(-1) & ~beneath).any((-1, -2))

    def _search(
        self, start: np.ndarray, goals: np.ndarray, held: int | None, careful: bool
    ) -> Move | None:
        order, seen = count(), set[bytes]()
        queue: list[tuple[float, int, int, np.ndarray, Move | None]] = [(0, 0, 0, start, None)]
        while queue and len(seen) < MAX_EXPANSIONS:
            _, _, moves, places, first = heapq.heappop(queue)
            if first is not None and self.in_place(places, goals).all():
                return first
            if (key := places.round(1).tobytes()) in seen:
                continue
            seen.add(key)
            for move in self._moves(places, goals, None if first else held, careful):
                after = places.copy()
                after[move.object] = move.place
                left = (~self.in_place(after, goals)).sum()
                heapq.heappush(
                    queue, (moves + 1 + 1.01 * left, next(order), moves + 1, after, first or move)
                )
        return None

    def _moves(
        self, places: np.ndarray, goals: np.ndarray, held: int | None, careful: bool
    ) -> Iterator[Move]:
        """An object with nothing on it can go to its goal, if that is ready, or else aside."""
        done = self.in_place(places, goals)
        for index in goals[:, 2].argsort() if held is None else [held]:
            others = np.delete(places, index, 0)
            above = others - places[index]
            is_covered = ((np.hypot(*above.T[:2]) < ON_TOP) & (above[:, 2] > 0.5)).any()
            if held is None and (
                is_covered or (careful and self.hits(places[index], others[above[:, 2] > 0.5]))
            ):
                continue
            place, below = self.destination(index, places, goals), _support(index, goals)
            around = others - place
            is_free = not ((np.hypot(*around.T[:2]) < 2 * RADIUS) & (around[:, 2] > -0.5)).any()
            is_ready = (
                is_free
                and (below is None or done[below])
                and not (careful and self.hits(place, others))
            )
            if is_ready and (held is not None or not done[index]):
                yield Move(int(index), place)
            yield Move(int(index), self._aside(others, goals))

    def _aside(self, others: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """A place on the table from which it can be taken again, whatever is built by then."""
        shares = np.array(list(product(np.linspace(0, 1, GRID), repeat=2)))
        spots = np.c_[self.table[0] + shares * (self.table[1] - self.table[0]), 0 * shares[:, 0]]
        obstacles = np.vstack([others, goals])
        room = np.linalg.norm((spots[:, None] - obstacles)[..., :2], axis=-1).min(1)
        way = np.linalg.norm((spots - goals.mean(0))[:, :2], axis=-1)
        return spots[(room.clip(max=3) - 10 * self.hits(spots, obstacles) - 0.05 * way).argmax()]


def _support(index: int, places: np.ndarray) -> int | None:
    """The object on which it rests, if any."""
    below = places[index] - places
    found = np.flatnonzero((np.hypot(*below.T[:2]) < ON_TOP) & (abs(below[:, 2] - 1) < 0.5))
    return int(found[0]) if len(found) else None
