"""Noticing during training that skills have collapsed onto a line."""

import torch
from torch import Tensor, nn

MIN_EVENNESS = 0.3  # of the second axis of the skills' effects, as a share of the first


class CollapseWatch(nn.Module):
    """Notices when the skills' effects have kept to one axis for `patience` updates in a row."""

    streak: Tensor

    def __init__(self, threshold: float = MIN_EVENNESS, patience: int = 200):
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
