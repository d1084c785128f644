"""The metrics of any level that takes skills, whatever its objective."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from skillstack.core.spaces import Space
from skillstack.levels.objectives.collapse import MIN_EVENNESS
from skillstack.levels.objectives.coverage import coverage, distances, evenness

MAX_FLIPPED = 0.1
MAX_DIMENSIONS = 3  # of a position. In more, nearly every step would be in a new cell.
MIN_MOVE = 0.02  # of a cell. Below that a body only settles, and has no evenness.
MIN_EPISODES = 3  # to judge evenness by. Two skills of a sweep are opposite each other.


def skill_metrics(
    skills: Space, paths: Sequence[Tensor], places: Sequence[Tensor], cell_size: float
) -> dict[str, float]:
    """paths, places: those of each `Episode`, [length + 1, size]. A size may be 0."""
    metrics = distances(_displacements(paths)) if paths[0].shape[1] else {}
    size = places[0].shape[1]
    if 0 < size <= MAX_DIMENSIONS:
        metrics["coverage"] = coverage(places, cell_size)
        ends = _displacements(places)
        moves = ends.norm(dim=-1).median() >= MIN_MOVE * cell_size
        if moves and min(size, skills.rank) >= 2 and len(places) >= MIN_EPISODES:
            metrics["evenness"] = evenness(ends)
    return metrics


def skill_warnings(metrics: Mapping[str, float]) -> list[str]:
    """Of an evaluation's skills, if they flip the body, or keep to a line."""
    flips = (
        f"Over {MAX_FLIPPED:.0%} of the episodes end with the body on its back (flipped_rate). If "
        "that lasts, give the skills less of the motors' range, as with action_scale=0.55."
    )
    is_flipping = "distance_mean" in metrics and metrics.get("flipped_rate", 0) > MAX_FLIPPED
    return [flips] * is_flipping + collapse_warnings(metrics)


def collapse_warnings(metrics: Mapping[str, float]) -> list[str]:
    if metrics.get("evenness", 1) >= MIN_EVENNESS:
        return []
    return [
        f"The skills have collapsed onto a line: their evenness is under {MIN_EVENNESS}. Early in "
        "training that may pass. If it lasts, look at the plot of `skillstack play`."
    ]


def _displacements(paths: Sequence[Tensor]) -> Tensor:
    return torch.stack([path[-1] - path[0] for path in paths])
