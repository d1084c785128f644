"""Pictures of evaluation episodes."""

import math

import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from skillstack.core.spaces import Discrete, Goals, Space
from skillstack.hierarchy.stack import Hierarchy
from skillstack.reports.planes import Plane, learned_plane, plane
from skillstack.training.evaluation import Episode, outcomes_of

MAX_EFFECTS = 32
Colour = tuple[float, float, float, float]


def episodes_figure(stack: Hierarchy, episodes: list[Episode], until: int | None = None) -> Figure:
    """Each episode's path from its start or, where there are no paths, its return over time.

    Beside them are the paths in the stack's learned space, if it has one.
    until: draw only so many steps, on the axes of the whole.
    """
    planes, space = [plane(episodes)], stack.top.interface.command
    if episodes[0].learned_path.shape[1]:
        planes.append(learned_plane(episodes))
    effects = skill_effects(stack, episodes)
    count = len(planes) + bool(effects)
    figure = Figure(figsize=(6.4 * count, 6.4), dpi=100, layout="constrained")
    colours = [colour_of(space, x.command, n / len(episodes)) for n, x in enumerate(episodes)]
    panels = figure.subplots(1, count, squeeze=False)[0]
    for axes, each in zip(panels, planes, strict=False):
        _draw(axes, each, colours, until)
    if effects:
        _draw_effects(panels[-1], effects)
    held = f", one {command_name(space)} each" if space.size else ""
    stars = "; stars are goals" if len(planes[0].goals) else ""
    figure.axes[0].set_title(f"{len(episodes)} episodes{held}{stars}", y=1.0)
    if space.size == 2 and not isinstance(space, Discrete):
        _draw_key(figure.axes[0], space, episodes)
    return figure


def skill_effects(stack: Hierarchy, episodes: list[Episode]) -> dict[str, list[float]]:
    """For skills of over two dimensions: each effect's correlations with those dimensions."""
    space = stack.top.interface.command
    if space.size <= 2 or isinstance(space, Discrete) or len(episodes) <= space.size:
        return {}
    outcomes = outcomes_of(episodes)
    found = {
        x: y for each in stack.top.objectives.values() for x, y in each.effects(outcomes).items()
    }
    return {
        name: torch.cat([values[None], outcomes.commands.T]).corrcoef()[0, 1:].nan_to_num().tolist()
        for name, values in list(found.items())[:MAX_EFFECTS]
    }


def _draw_effects(axes: Axes, effects: dict[str, list[float]]) -> None:
    image = axes.imshow(list(effects.values()), cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    axes.set_yticks(range(len(effects)), list(effects), parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="dimension of the skill", title="What each dimension does")
    axes.figure.colorbar(image, label="correlation")


def _draw(axes: Axes, lines: Plane, colours: list[Colour], until: int | None) -> None:
    for points, colour in zip(lines.paths, colours, strict=True):
        axes.update_datalim(points.numpy())
        x, y = points[: None if until is None else until + 1].T
        axes.plot(x, y, color=colour, linewidth=1.4, marker="o", markevery=[-1], markersize=4)
    for goal, colour in zip(lines.goals, colours, strict=False):
        axes.plot(*goal[:, None], color=colour, marker="*", markersize=12, markeredgecolor="k")
    axes.grid(alpha=0.3)
    axes.set_title(lines.title)
    # Group names are the user's, and a dollar sign in one is not mathematics.
    axes.set_xlabel(lines.labels[0], parse_math=False)
    axes.set_ylabel(lines.labels[1], parse_math=False)
    if lines.labels[0] != "step":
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
    key = axes.inset_axes((0.88, 1.0, 0.12, 0.12), xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
    commands = torch.stack([episode.command for episode in episodes])
    colours = [colour_of(space, command, 0) for command in commands]
    key.scatter(commands[:, 0], commands[:, 1], s=12, c=colours)
    key.text(0, 0, command_name(space), ha="center", va="center", fontsize=8)
    key.set(aspect="equal")
    key.set_axis_off()
