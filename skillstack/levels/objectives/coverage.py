"""Whether skills go in every direction: measured on episodes, and watched during training."""

import math

import torch
from torch import Tensor, nn

SECTORS = 8


def coverage(displacements: Tensor) -> dict[str, float]:
    """Figures of where episodes ended relative to their starts, [episodes, size].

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


class CollapseWatch(nn.Module):
    """Notices when the skills' effects have kept to one axis for `patience` updates in a row."""

    streak: Tensor

    def __init__(self, threshold: float = 0.3, patience: int = 200):
        super().__init__()
        self.threshold, self.patience = threshold, patience
        self.register_buffer("streak", torch.zeros((), dtype=torch.long))

    def update(self, axes: Tensor) -> dict[str, Tensor]:
        """axes: the standard deviations of the skills' mean effects, from the main axis down."""
        if len(axes) < 2:
            return {"main_axis": axes[0]}
        evenness = axes[1] / axes[0].clamp(min=1e-12)
        self.streak = (self.streak + 1) * (evenness < self.threshold)
        return {"main_axis": axes[0], "evenness": evenness}

    @property
    def collapsed(self) -> bool:
        return bool(self.streak >= self.patience)
