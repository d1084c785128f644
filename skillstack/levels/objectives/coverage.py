"""How far skills go, and whether in every direction, measured on episodes."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

SECTORS, USED = 8, 0.8


def coverage(paths: Sequence[Tensor], cell_size: float) -> int:
    """State coverage, as in METRA: how many cells of a grid the paths, [steps, size], visit.

    Each path is taken from its own start, which is a cell's centre, so random starts earn nothing.
    """
    places = torch.cat([path.double() - path[0] for path in paths])
    return len((places / cell_size + 0.5).floor().unique(dim=0))


def evenness(displacements: Tensor) -> float:
    """Their second singular value over their first: 1 for a circle, and 0 for a line."""
    values = torch.linalg.svdvals(displacements)
    return (values[1] / values[0].clamp(min=1e-12)).item()


def dimensions_used(skills: Tensor, effects: Tensor) -> int:
    """How many canonical correlations between skills and what they did are above USED.

    Both are [episodes, size]. Units do not matter, and neither does an entry that never varies.
    """
    bases = []
    for values in (skills.double(), effects.double()):
        centred = values - values.mean(0)
        basis, sizes, _ = torch.linalg.svd(
            centred / centred.std(0).clamp(min=1e-9), full_matrices=False
        )
        bases.append(basis[:, sizes > 1e-3])
    return int((torch.linalg.svdvals(bases[0].T @ bases[1]) > USED).sum())


def distances(displacements: Tensor) -> dict[str, float]:
    """Metrics of where episodes ended relative to their starts, [episodes, size].

    In the plane, `worst_sector_distance` is the farthest end in the worst of eight 45-degree
    sectors, and `sectors` counts those with an end at half the mean distance or more.
    """
    distances = displacements.norm(dim=-1)
    metrics = {"distance_mean": distances.mean().item()}
    if displacements.shape[-1] == 2:
        angles = torch.atan2(displacements[:, 1], displacements[:, 0])
        sector = (angles * SECTORS / (2 * math.pi)).floor().long() % SECTORS
        farthest = torch.zeros(SECTORS).scatter_reduce(0, sector, distances, "amax")
        metrics["worst_sector_distance"] = farthest.min().item()
        metrics["sectors"] = int((farthest > distances.mean() / 2).sum())
    return metrics
