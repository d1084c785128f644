"""Pictures of evaluation episodes."""

import math

import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skillstack.hierarchy.evaluation import Episode
from skillstack.hierarchy.stack import Hierarchy
from skillstack.spaces import Discrete, Goals, Space

Colour = tuple[float, float, float, float]


def episodes_figure(stack: Hierarchy, episodes: list[Episode], until: int | None = None) -> Figure:
    """Each episode's path from its start or, where there are no paths, its return over time.

    Beside them are the paths in the stack's learned space, if it has one.
    until: draw only so many steps, on the axes of the whole.
    """
    panels = 2 if episodes[0].learned_path.shape[1] else 1
    figure = Figure(figsize=(6.4 * panels, 6.4), dpi=100, layout="constrained")
    axes = figure.add_subplot(1, panels, 1)
    space, name = stack.top.interface.command, " + ".join(stack.path_groups)
    size = episodes[0].path.shape[1]
    for index, episode in enumerate(episodes):
        colour = colour_of(space, episode.command, index / len(episodes))
        points = episode.path[:, :2] - episode.path[0, :2]
        if size < 2:
            values = (
                points[:, 0] if size else torch.cat([torch.zeros(1), episode.rewards.cumsum(0)])
            )
            points = torch.stack([torch.arange(len(values)), values], dim=1)
        _draw_path(axes, points, colour, until)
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
    if panels == 2:
        _draw_learned(figure.add_subplot(1, 2, 2), space, episodes, until)
    return figure


def _draw_path(axes: Axes, points: torch.Tensor, colour: Colour, until: int | None) -> None:
    axes.update_datalim(points.numpy())
    x, y = points[: None if until is None else until + 1].T
    axes.plot(x, y, color=colour, linewidth=1.4, marker="o", markevery=[-1], markersize=4)


def _draw_learned(axes: Axes, space: Space, episodes: list[Episode], until: int | None) -> None:
    """A space of more than two entries is seen along the two axes in which episodes move most."""
    paths = [episode.learned_path - episode.learned_path[0] for episode in episodes]
    size, labels = paths[0].shape[1], ["change in entry 0", "change in entry 1"]
    if size > 2:
        main = torch.linalg.svd(torch.cat(paths), full_matrices=False).Vh[:2].T
        paths, labels = [path @ main for path in paths], ["first main axis", "second main axis"]
    elif size == 1:
        paths = [torch.cat([torch.arange(len(path))[:, None], path], dim=1) for path in paths]
        labels = ["step", "change"]
    for index, (episode, path) in enumerate(zip(episodes, paths, strict=True)):
        _draw_path(axes, path, colour_of(space, episode.command, index / len(episodes)), until)
    axes.set(title="The same in the learned space", xlabel=labels[0], ylabel=labels[1])
    axes.grid(alpha=0.3)
    if size > 1:
        _square_if_comparable(axes)


def command_name(space: Space) -> str:
    return "command" if isinstance(space, Goals) else "skill"


def colour_of(space: Space, command: torch.Tensor, share: float) -> Colour:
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
    colours = [colour_of(space, command, 0) for command in commands]
    key.scatter(commands[:, 0], commands[:, 1], s=12, c=colours)
    key.text(0, 0, command_name(space), ha="center", va="center", fontsize=8)
    key.set(xticks=[], yticks=[])
