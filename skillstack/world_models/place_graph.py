"""A graph of the places that an agent has been to, and of the moves between them."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from torch import nn

NO_NODE = -1
FAILURES_TO_CLOSE = 2  # an edge, beyond its crossings
AMPLE_CLEARANCE = 3.0  # cells from a wall, beyond which one place is as good as another
# Factors on the length of an edge.
BESIDE_UNVISITED = 0.5  # more for each unvisited cell around its end, which is likely a wall
NEAR_SNAG, SNAG_RADIUS = 4.0, 1.2  # within so many cells of where the agent last got stuck
UNPROVEN = 100.0  # for a cautious route, if no crossing shows that it is open


class Routes(NamedTuple):
    """The cheapest routes from one node to all."""

    source: int
    costs: np.ndarray  # in cells; infinite where there is no route
    predecessors: np.ndarray

    def to(self, node: int) -> list[int]:
        """The nodes after the source, up to a reachable `node`."""
        route = []
        while node != self.source:
            route.append(node)
            node = int(self.predecessors[node])
        return route[::-1]


class PlaceGraph(nn.Module):
    """Nodes are cells of a grid with no bounds: those visited, and the *frontier* around them.

    An edge leads from each visited node to each of its 3^d - 1 neighbours. It is taken to be open
    until it has two more failures than crossings. With c crossings and f failures, it
    costs its length, over the estimate (c + 1) / (c + f + 1) that it can be crossed.

    Nodes are only ever appended, so an index stays valid. The arrays are NumPy's, as SciPy needs
    them, and are saved with the weights.
    """

    def __init__(self, dimensions: int):
        super().__init__()
        steps = itertools.product([-1, 0, 1], repeat=dimensions)
        # In this order, offset k and offset -1 - k are opposite.
        self.offsets = np.array([each for each in steps if any(each)])
        edges = len(self.offsets)
        self.cell = np.zeros(())  # the side of a cell, or 0 until it is set
        self.cells = np.zeros((0, dimensions), np.int64)
        self.place_sums = np.zeros((0, dimensions))
        self.visits, self.attempts, self.found_at = np.zeros((3, 0), np.int64)
        self.neighbours, self.crossings, self.failures = np.zeros((3, 0, edges), np.int32)
        self._nodes: dict[tuple[int, ...], int] = {}
        self._matrices: dict[bool, csr_array] = {}
        self._clearances: np.ndarray | None = None

    _OF_EACH_NODE = (
        "cells",  # its integer coordinates
        "place_sums",  # of its visits
        "visits",
        "attempts",  # how often it was chosen as a target to explore
        "found_at",  # the number of visits to all nodes before its first
        "neighbours",  # for each offset, if it is visited
        "crossings",  # of each edge, in either direction
        "failures",  # of each edge, in its own direction
    )

    def __len__(self) -> int:
        return len(self.cells)

    def places(self, nodes: Any = slice(None)) -> np.ndarray:
        """The mean of a node's visits, which is clear of walls, or else its cell's centre."""
        visits = self.visits[nodes][..., None]
        centres = (self.cells[nodes] + 0.5) * self.cell
        return np.where(visits > 0, self.place_sums[nodes] / np.maximum(visits, 1), centres)

    def clearances(self) -> np.ndarray:
        """Each node's distance in cells to the nearest unvisited one, which is likely a wall."""
        if self._clearances is None:
            walls = KDTree(self.cells[self.visits == 0])
            self._clearances = walls.query(self.cells)[0].clip(max=AMPLE_CLEARANCE)
        return self._clearances

    def middles(self, nodes: list[int]) -> np.ndarray:
        """For each node, a point near it that lies away from walls.

        It is the mean of the node and its visited neighbours, weighted by exp(2 * clearance).
        A cell amid visited ones counts by its centre, and not by the mean of its visits, which
        hugs a corner because that is where the shortest routes went.
        """
        around = np.c_[np.array(nodes, np.int32), self.neighbours[nodes]]
        is_open = self.failures[nodes] < self.crossings[nodes] + FAILURES_TO_CLOSE
        weights = (self.visits[around] > 0) * np.c_[np.ones(len(nodes)), is_open]
        weights *= np.exp(2 * self.clearances()[around])
        is_inner = self.visits[self.neighbours[around]].all(-1, keepdims=True)
        points = np.where(is_inner, (self.cells[around] + 0.5) * self.cell, self.places(around))
        return np.einsum("nk,nkd->nd", weights, points) / weights.sum(1)[:, None]

    def nearest(self, place: np.ndarray, among: np.ndarray | None = None) -> int:
        """The visited node that holds `place`, or else the nearest. `among` is a mask of nodes."""
        node = self._nodes.get(self._cell_of(place), NO_NODE)
        if node != NO_NODE and self.visits[node] and (among is None or among[node]):
            return node
        nodes = np.flatnonzero((self.visits > 0) & (True if among is None else among))
        return int(nodes[np.linalg.norm(self.places(nodes) - place, axis=1).argmin()])

    def is_clear(self, start: np.ndarray, end: np.ndarray) -> bool:
        """Whether the straight line keeps to proven edges, and to cells amid visited ones."""
        line = np.linspace(start, end, int(2 * np.abs(end - start).max() // self.cell) + 2)
        nodes = [self._nodes.get(self._cell_of(each), NO_NODE) for each in line]
        if NO_NODE in nodes or not self.visits[np.c_[nodes, self.neighbours[nodes]][1:]].all():
            return False
        costs, edges = self.matrix(cautious=True), itertools.pairwise(nodes)
        return all(0 < costs[edge] < UNPROVEN for edge in edges if edge[0] != edge[1])

    def add_moves(self, starts: np.ndarray, ends: np.ndarray) -> None:
        """Visit both ends of each move, and cross the edges along the straight line between."""
        for start, end in zip(starts, ends, strict=True):
            parts = int(np.abs(end - start).max() // self.cell) + 1  # none skips a cell
            nodes = [self._visit(each) for each in np.linspace(start, end, parts + 1)]
            for before, after in itertools.pairwise(nodes):
                for edge in np.flatnonzero(self.neighbours[before] == after):
                    self.crossings[before, edge] += 1
                    self.crossings[after, -1 - edge] += 1
        self._matrices.clear()

    def add_failures(self, edges: Iterable[tuple[int, int]]) -> None:
        for before, after in edges:
            self.failures[before, self.neighbours[before] == after] += 1
        self._matrices.clear()

    def failures_into(self) -> np.ndarray:
        """For each node, those of the edges that lead to it."""
        failed = self.failures > 0
        return np.bincount(self.neighbours[failed], self.failures[failed], len(self))

    def routes(self, source: int, cautious: bool, snag: np.ndarray | None = None) -> Routes:
        """Dijkstra's algorithm.

        cautious: avoid an edge unless it was crossed, or its ends are two crossings apart. Two
        visited cells may lie on either side of a thin wall, and no attempt may have shown that yet.
        snag: a place to keep away from, such as a corner on which the agent has got stuck.
        """
        costs = self.matrix(cautious)
        if snag is not None and np.isfinite(snag).all():
            is_near = np.linalg.norm(self.places() - snag, axis=1) < SNAG_RADIUS * self.cell
            costs = costs.copy()
            costs.data[is_near[costs.indices]] *= NEAR_SNAG
        found = dijkstra(costs, indices=source, return_predecessors=True)
        return Routes(source, *found)

    def matrix(self, cautious: bool) -> csr_array:
        """The cost of each open edge."""
        if cautious not in self._matrices:
            is_open = self.failures < self.crossings + FAILURES_TO_CLOSE
            is_open &= (self.visits > 0)[:, None]
            (starts, edges), ends = np.nonzero(is_open), self.neighbours[is_open]
            crossings, failures = self.crossings[is_open], self.failures[is_open]
            costs = np.linalg.norm(self.offsets, axis=1)[edges] * (1 + failures / (crossings + 1))
            unvisited = ((self.visits[self.neighbours] == 0) & (self.visits > 0)[:, None]).sum(1)
            costs *= 1 + BESIDE_UNVISITED * unvisited[ends]
            first_edges = np.r_[0, is_open.sum(1).cumsum()]

            def sparse(values: np.ndarray) -> csr_array:
                return csr_array((values, ends, first_edges), shape=(len(self), len(self)))

            if cautious and len(ends):
                crossed = sparse((crossings > 0).astype(np.int32))
                costs *= np.where((crossed @ crossed + crossed)[starts, ends] > 0, 1, UNPROVEN)
            self._matrices[cautious] = sparse(costs)
        return self._matrices[cautious]

    def _cell_of(self, place: np.ndarray) -> tuple[int, ...]:
        return tuple(int(each) for each in place // self.cell)

    def _visit(self, place: np.ndarray) -> int:
        node = self._node(self._cell_of(place))
        if not self.visits[node]:
            around = [self._node(tuple(x)) for x in (self.cells[node] + self.offsets).tolist()]
            self.neighbours[node], self.found_at[node] = around, self.visits.sum()
            self._clearances = None
        self.visits[node] += 1
        self.place_sums[node] += place
        return node

    def _node(self, cell: tuple[int, ...]) -> int:
        """It is made if it is new."""
        if cell not in self._nodes:
            node = self._nodes[cell] = len(self)
            for name in self._OF_EACH_NODE:
                old = getattr(self, name)
                setattr(self, name, np.concatenate([old, np.zeros((1, *old.shape[1:]), old.dtype)]))
            self.cells[node], self.neighbours[node] = cell, NO_NODE
        return self._nodes[cell]

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        for name in ("cell", *self._OF_EACH_NODE):
            destination[prefix + name] = torch.tensor(getattr(self, name))

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *_: Any) -> None:
        """PyTorch's own would refuse arrays of another length."""
        for name in ("cell", *self._OF_EACH_NODE):
            setattr(self, name, state_dict[prefix + name].numpy(force=True).copy())
        self._nodes = {tuple(cell): node for node, cell in enumerate(self.cells.tolist())}
        self._clearances = None
        self._matrices.clear()
