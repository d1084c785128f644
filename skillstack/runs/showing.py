"""The plot and the video of a stored run."""

from contextlib import closing
from pathlib import Path

from gymnasium.error import DependencyNotInstalled

from skillstack.errors import SkillstackError
from skillstack.hierarchy.evaluation import Episode
from skillstack.reports.figures import episodes_figure
from skillstack.reports.video import animate, film
from skillstack.runs.building import build_environment
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import Run
from skillstack.spaces import Discrete

FILMED_EPISODES = 8


def write_plot(run: Run, path: Path) -> list[Episode]:
    space = run.stack.top.interface.command
    count = space.size if isinstance(space, Discrete) else run.config["evaluation"]["episodes"]
    episodes = sample_episodes(run.config, run.stack, count, seed=0)
    episodes_figure(run.stack, episodes).savefig(path, dpi=130)
    return episodes


def write_video(run: Run, episodes: list[Episode], path: Path) -> None:
    """Film new episodes or, if the environment draws nothing, animate the paths of `episodes`."""
    count = min(len(episodes), FILMED_EPISODES)
    with closing(build_environment(run.config, count, render=True)) as environment:
        if environment.vector.render_mode is None:
            animate(run.stack, episodes, path)
            return
        try:
            film(run.stack, environment, path, run.config["evaluation"]["max_steps"])
        except DependencyNotInstalled as error:
            raise SkillstackError(str(error)) from error
