"""Pictures of evaluation episodes."""

import math

import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skillstack.hierarchy.evaluation import Episode, path_groups
from skillstack.hierarchy.stack import Hierarchy
from skillstack.spaces import Discrete, Goals, Space

Colour = tuple[float, float, float, float]


def episodes_figure(stack: Hierarchy, episodes: list[Episode], until: int | None = None) -> Figure:
    """Each episode's path from its start or, where there are no paths, its return over time.

    until: draw only so many steps, on the axes of the whole.
    """
    figure = Figure(figsize=(6.4, 6.4), dpi=100, layout="constrained")
    axes = figure.add_subplot()
    space, name = stack.top.interface.command, " + ".join(path_groups(stack))
    size = episodes[0].path.shape[1]
    for index, episode in enumerate(episodes):
        colour = _colour(space, episode.command, index / len(episodes))
        points = episode.path[:, :2] - episode.path[0, :2]
        if size < 2:
            values = (
                points[:, 0] if size else torch.cat([torch.zeros(1), episode.rewards.cumsum(0)])
            )
            points = torch.stack([torch.arange(len(values)), values], dim=1)
        axes.update_datalim(points.numpy())
        x, y = points[: None if until is None else until + 1].T
        axes.plot(x, y, color=colour, linewidth=1.4, marker="o", markevery=[-1], markersize=4)
        if name == "position" and size >= 2 and len(episode.first.get("goal", ())) == size:
            goal = episode.first["goal"][:2] - episode.path[0, :2]
            axes.plot(*goal[:, None], color=colour, marker="*", markersize=12, markeredgecolor="k")

    axes.grid(alpha=0.3)
    each = f", one {command_name(space)} each" if space.size else ""
    axes.set_title(f"{len(episodes)} episodes{each}")
    # Group names are the user's, and a dollar sign in one is not mathematics.
    labels = [f"change in {name}[{index}]" for index in range(2)]
    if size < 2:
        labels = ["step", f"change in {name}" if size else "return so far"]
    else:
        _square_if_comparable(axes)
    axes.set_xlabel(labels[0], parse_math=False)
    axes.set_ylabel(labels[1], parse_math=False)
    if space.size == 2 and not isinstance(space, Discrete):
        _draw_key(axes, space, episodes)
    return figure


def command_name(space: Space) -> str:
    return "command" if isinstance(space, Goals) else "skill"


def _colour(space: Space, command: torch.Tensor, share: float) -> Colour:
    if isinstance(space, Discrete):
        share = int(command.argmax()) / space.size
    elif space.size == 2:
        share = math.atan2(command[1], command[0]) / (2 * math.pi) % 1
    red, green, blue, _ = colormaps["hsv"](share)
    return 0.85 * red, 0.85 * green, 0.85 * blue, 1.0


def _square_if_comparable(axes: Axes) -> None:
    """Equal scales show a collapse for what it is, but would flatten axes in different units."""
    width, height = axes.dataLim.size
    if height < 30 * width and width < 30 * height:
        axes.set_aspect("equal", adjustable="datalim")


def _draw_key(axes: Axes, space: Space, episodes: list[Episode]) -> None:
    """Which colour is which skill."""
    key = axes.inset_axes((0.01, 0.01, 0.13, 0.13), xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
    commands = torch.stack([episode.command for episode in episodes])
    colours = [_colour(space, command, 0) for command in commands]
    key.scatter(commands[:, 0], commands[:, 1], s=12, c=colours)
    key.text(0, 0, command_name(space), ha="center", va="center", fontsize=8)
    key.set(xticks=[], yticks=[])
