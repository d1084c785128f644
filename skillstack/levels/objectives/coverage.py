"""Whether skills go in every direction, measured on episodes."""

import math

import torch
from torch import Tensor

SECTORS = 8


def coverage(displacements: Tensor) -> dict[str, float]:
    """Metrics of where episodes ended relative to their starts, [episodes, size].

    In the plane, `worst_sector_distance` is the farthest end in the worst of eight 45-degree
    sectors, and `sectors` counts those with an end at half the mean distance or more.
    """
    distances = displacements.norm(dim=-1)
    figures = {"distance_mean": distances.mean().item()}
    if displacements.shape[-1] == 2:
        angles = torch.atan2(displacements[:, 1], displacements[:, 0])
        sector = (angles * SECTORS / (2 * math.pi)).floor().long() % SECTORS
        farthest = torch.zeros(SECTORS).scatter_reduce(0, sector, distances, "amax")
        figures["worst_sector_distance"] = farthest.min().item()
        figures["sectors"] = int((farthest > distances.mean() / 2).sum())
    return figures
