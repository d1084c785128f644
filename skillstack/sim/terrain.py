"""`terrain=rough`: lanes of stairs, slopes and rubble, each lane harder than the one before.

Lengths are in leg lengths. A stored run's ground depends on these numbers, so they cannot change.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

STEP_HEIGHTS = np.linspace(0.12, 0.48, 7)  # one for each lane
LANE, LAST_LANE, LANDING = 10.0, 20.0, 3.2  # two widths, and the length of a level stretch
# Along each lane: flights that go up and down again, by their steps and their tread.
FEATURES = (
    *((8, 0.9), (1, 1.0), "rubble", (5, 0.75), (7, 1.15)),
    *((9, 1.05), "slope", (4, 1.3), (8, 0.95)),
)
SLOPE, RUBBLE_LENGTH, STONES = 4.0, 5.0, 6


class Block(NamedTuple):
    centre: np.ndarray
    half_sizes: np.ndarray
    rotation: np.ndarray  # a vector along its axis, in radians


@dataclass(frozen=True)
class RoughTerrain:
    """In metres. Its lanes run along x, and the floor where y is negative stays open."""

    blocks: list[Block]
    lanes: np.ndarray  # the y of each
    starts: np.ndarray  # rows of x and yaw: before each feature, and on the way up each flight
    open_floor: np.ndarray  # the x and y of a place far from them all


def rough_terrain(length: float) -> RoughTerrain:
    random, blocks, starts = np.random.default_rng(0), [], []
    widths = np.r_[[LANE] * (len(STEP_HEIGHTS) - 1), LAST_LANE]
    edges, x = np.r_[0, widths.cumsum()[:-1]], 0.0
    for feature in FEATURES:
        for edge, width, height in zip(edges, widths, STEP_HEIGHTS, strict=True):
            if feature == "rubble":
                span, new = RUBBLE_LENGTH, _rubble(height, random)
            elif feature == "slope":
                span, new = 2 * SLOPE, _ridge(height * SLOPE, width)
            else:
                span, new = _stairs(height, width, *feature)
            middle = np.array(
                [x + span / 2, edge + (LANE if feature == "rubble" else width) / 2, 0]
            )
            blocks += [Block(length * (middle + a), length * b, c) for a, b, c in new]
        ways_in = np.arange(
            -LANDING / 2, 0 if isinstance(feature, str) else span / 2 - LANDING / 2, 1.7
        )
        starts += [(length * (x + way), 0.0) for way in ways_in]
        starts += [(length * (x + span - way), np.pi) for way in ways_in]
        x += span + LANDING
    lanes = length * (edges + LANE / 2)
    return RoughTerrain(blocks, lanes, np.array(starts), length * np.array([x / 2, -40]))


def _stairs(height: float, width: float, steps: int, tread: float) -> tuple[float, list[Block]]:
    """Slabs, each on the one before."""
    halves = LANDING / 2 + tread * np.arange(steps)[::-1]
    return 2 * halves[0], [
        Block(
            np.array([0, 0, (step + 0.5) * height - 0.25]),
            np.array([half, width / 2, height / 2 + 0.25]),
            np.zeros(3),
        )
        for step, half in enumerate(halves)
    ]


def _ridge(height: float, width: float) -> list[Block]:
    angle, half = np.arctan(height / SLOPE), np.hypot(SLOPE, height) / 2
    return [
        Block(
            np.array([side * (SLOPE - np.sin(angle)) / 2, 0, (height - np.cos(angle)) / 2]),
            np.array([half, width / 2, 0.5]),
            np.array([0, side * angle, 0]),
        )
        for side in (-1, 1)
    ]


def _rubble(height: float, random: np.random.Generator) -> list[Block]:
    """Slabs that lie tilted in the floor."""
    places = (np.array(list(np.ndindex(2, STONES // 2))) - [0.5, 1]) * [2.4, 2.8]
    return [
        Block(
            np.r_[place + random.uniform(-0.3, 0.3, 2), random.uniform(0.1, 0.6) * height - 0.3],
            np.r_[random.uniform(0.6, 1.0), random.uniform(0.8, 1.4), 0.3],
            random.uniform(-1, 1, 3) * [height / 3, height / 3, 0.6],
        )
        for place in places
    ]
