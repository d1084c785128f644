"""The shape of a captured skeleton: its tree, its bones' lengths, and what could be a limb.

Shape is measured in the frames of the motion, since a file's rest pose need not look like a person.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from skillstack.motion.bvh import Capture

SAMPLED_FRAMES = 64
# A joint within a bone, such as a twist joint, is no further from it than this share of its length.
STRAIGHT = 0.08
MAX_PROPORTION = 1.8  # between the two bones of a limb
MAX_ASYMMETRY = 1.25  # between a left bone and the right one
Limb = tuple[int, int, int]  # such as a hip, a knee and an ankle


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def proportion(first: float, second: float) -> float:
    """The larger length over the smaller."""
    return max(first, second) / max(min(first, second), 1e-30)


class Skeleton:
    def __init__(self, capture: Capture):
        self.names, self.parents = capture.names, capture.parents
        frames = np.linspace(0, len(capture.positions) - 1, SAMPLED_FRAMES).round().astype(int)
        self.points = capture.positions[np.unique(frames)].swapaxes(0, 1)  # [nodes, frames, 3]
        self.ancestors: list[list[int]] = []  # of each node, from the root down
        for parent in self.parents:
            self.ancestors.append([*self.ancestors[parent], parent] if parent >= 0 else [])
        self.length, self.crookedness = cache(self._length), cache(self._crookedness)

    def _length(self, start: int, end: int) -> float:
        return float(np.median(self._distances(start, end)))

    def _distances(self, start: int, end: int) -> np.ndarray:
        return np.linalg.norm(self.points[end] - self.points[start], axis=-1)

    def label(self, node: int) -> str:
        return self.names[node] or f"the end of {self.names[self.parents[node]]}"

    def below(self, node: int) -> list[int]:
        return [each for each, ancestors in enumerate(self.ancestors) if node in ancestors]

    def fork(self, first: int, second: int) -> int:
        """The last node that the paths from the root to both have in common."""
        return max({first, *self.ancestors[first]} & {second, *self.ancestors[second]})

    def depth(self, node: int) -> float:
        """The length of the bones that lead to it."""
        path = [*self.ancestors[node][1:], node] if node else []
        return sum(self.length(self.parents[each], each) for each in path if each in self.attached)

    @cached_property
    def attached(self) -> set[int]:
        """Nodes at a fixed distance from their parent, unlike hips below a root on the floor."""
        return {node for node, up in enumerate(self.parents) if up >= 0 and self._rigid(up, node)}

    def body(self, node: int) -> list[int]:
        """The nodes that bones connect it to."""
        tops: list[int] = []
        for each, parent in enumerate(self.parents):
            tops.append(tops[parent] if each in self.attached else each)
        return [each for each, top in enumerate(tops) if top == tops[node]]

    def _rigid(self, start: int, end: int) -> bool:
        """Loosely, as bones from video stretch."""
        low, high = np.quantile(self._distances(start, end), [0.05, 0.95])
        return bool(high <= 1.5 * low + 1e-9 * np.abs(self.points[start]).max())

    def between(self, start: int, end: int) -> list[int]:
        return self.ancestors[end][len(self.ancestors[start]) + 1 :]

    def branches(self, node: int) -> bool:
        return self.parents.count(node) > 1

    def _crookedness(self, start: int, end: int) -> float:
        """How far the joints between two nodes stray from the line, as a share of its length."""
        along, length = self.points[end] - self.points[start], self.length(start, end)
        ends = self.points[self.between(start, end)] - self.points[start]
        share = ((ends * along).sum(-1) / (along**2).sum(-1).clip(min=1e-30)).clip(0, 1)
        off_line = np.linalg.norm(ends - share[..., None] * along, axis=-1)
        return float(np.quantile(off_line.max(0, initial=0), 0.9)) / length

    def _is_bone(self, start: int, end: int) -> bool:
        return self._rigid(start, end) and self.crookedness(start, end) <= STRAIGHT

    @cached_property
    def limbs(self) -> list[Limb]:
        """Each two bones, one after the other, that are about as long as each other."""
        shortest = 0.05 * max(map(self.depth, range(len(self.parents))))  # which leaves out fingers
        starts = [
            [each for each in ancestors[-6:] if self.length(each, end) > shortest]
            for end, ancestors in enumerate(self.ancestors)
        ]
        bones = [[x for x in each if self._is_bone(x, end)] for end, each in enumerate(starts)]
        return [
            (top, middle, end)
            for end, middles in enumerate(bones)
            for middle in middles
            for top in bones[middle]
            if proportion(self.length(top, middle), self.length(middle, end)) <= MAX_PROPORTION
        ]

    def bone_lengths(self, limb: Limb) -> tuple[float, float]:
        return self.length(limb[0], limb[1]), self.length(limb[1], limb[2])

    def pairs(self) -> Iterator[tuple[Limb, Limb]]:
        """Limbs that could be each other's mirror images."""
        lengths = {limb: self.bone_lengths(limb) for limb in self.limbs}
        for one, other in combinations(self.limbs, 2):
            if max(map(proportion, lengths[one], lengths[other])) <= MAX_ASYMMETRY:
                fork, size = self.fork(one[0], other[0]), sum(lengths[one])
                reaches = self.length(fork, one[0]), self.length(fork, other[0])
                apart = 0.02 * size < self.length(one[0], other[0]) < 1.5 * size
                level = abs(reaches[0] - reaches[1]) < 0.1 * size
                if fork not in (one[0], other[0]) and apart and level:
                    yield one, other
