"""Episodes as lines on a plane, for the plot and for the page."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from skillstack.training.evaluation import Episode


class Plane(NamedTuple):
    """Lines are [points, 2], and start where their episode did."""

    title: str
    labels: list[str]
    paths: list[Tensor]
    predicted: list[Tensor]  # by the skill model; may be empty
    goals: list[Tensor]  # may be empty


def plane(episodes: list[Episode], predicted: Sequence[Tensor] | None = None) -> Plane:
    """Where the body went or, if nothing says where it is, the return over time."""
    name, size = episodes[0].path_name, episodes[0].path.shape[1]
    if size == 0:
        returns = [torch.cat([torch.zeros(1), each.rewards.cumsum(0)]) for each in episodes]
        return Plane(
            "Returns", ["step", "return so far"], [_flat(x[:, None]) for x in returns], [], []
        )
    if name == "positions" and len(episodes[0].first.get("goal", ())) == size:
        return _distances_to_goals(episodes)
    labels = [f"change in {name}[{index}]" for index in range(2)]
    aimed = name == "position" and size >= 2 and len(episodes[0].first.get("goal", ())) == size
    return Plane(
        "Paths",
        labels if size > 1 else ["step", f"change in {name}"],
        [_flat(each.path - each.path[0]) for each in episodes],
        [_flat(path) for path in predicted or ()],
        [each.first["goal"][:2] - each.path[0, :2] for each in episodes if aimed],
    )


def _distances_to_goals(episodes: list[Episode]) -> Plane:
    """Of several objects. Each that reaches its place is a step down."""
    ways = [(each.path - each.first["goal"]).unflatten(1, (-1, 3)) for each in episodes]
    lines = [_flat(way.norm(dim=-1).sum(1, keepdim=True)) for way in ways]
    return Plane("Progress", ["step", "the objects' total distance to their goals"], lines, [], [])


def learned_plane(episodes: list[Episode], predicted: Sequence[Tensor] | None = None) -> Plane:
    """A space of more than two dimensions is seen along the two axes in which episodes move
    most."""
    paths = [each.learned_path - each.learned_path[0] for each in episodes]
    size = paths[0].shape[1]
    axes, labels = torch.eye(size), ["change in dimension 0", "change in dimension 1"]
    if size > 2:
        axes = torch.linalg.svd(torch.cat(paths), full_matrices=False).Vh.T
        labels = ["change along the main axis", "change along the second axis"]
    return Plane(
        "The learned space",
        labels if size > 1 else ["step", "change"],
        [_flat(path @ axes) for path in paths],
        [_flat(path @ axes) for path in predicted or ()],
        [],
    )


def _flat(path: Tensor) -> Tensor:
    """The first two dimensions, or the only one over time."""
    return (
        path[:, :2] if path.shape[1] > 1 else torch.cat([torch.arange(len(path))[:, None], path], 1)
    )
