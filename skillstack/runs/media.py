"""The plots, the page and the video of a stored run."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled
from matplotlib.figure import Figure

from skillstack.core.errors import SkillstackError
from skillstack.core.spaces import Discrete
from skillstack.core.writing import replacing, write_whole
from skillstack.envs.adapters.environment import Environment
from skillstack.envs.adapters.posing import Poser
from skillstack.motion.joints import hinges
from skillstack.reports.episode_plots import episodes_figure
from skillstack.reports.explorer.page import explorer_page
from skillstack.reports.explorer.recording import record
from skillstack.reports.maps import map_figure
from skillstack.reports.motions import style_figure
from skillstack.reports.video import animate, film
from skillstack.runs.building.construction import build_environment
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import Run
from skillstack.runs.untrained import how_trained
from skillstack.training.evaluation import Episode, run_episodes

FILMED_EPISODES, FILMED_CLIPS, EXPLORED_EPISODES = 8, 2, 32


def write_plot(run: Run, count: int | None, path: Path) -> list[Episode]:
    """Of `count` episodes. By default there is one for each discrete skill, or as in `eval`."""
    if count is None:
        space = run.stack.top.interface.command
        count = space.size if isinstance(space, Discrete) else run.config["evaluation"]["episodes"]
    episodes = sample_episodes(run.config, run.stack, count, seed=0)
    _save(episodes_figure(run.stack, episodes), path)
    return episodes


def write_explorer(run: Run, title: str, count: int, path: Path) -> dict[str, Any] | None:
    """Returns the map that the page shows, if the stack has a route planner."""
    count = min(count, EXPLORED_EPISODES)
    with closing(_environment(run, count)) as environment:
        recording = record(run.stack, environment, run.config["evaluation"]["max_steps"])
    training = "; ".join(f"{name} {how_trained(level)}" for name, level in run.stack.levels.items())
    summary = f"{run.config['env']['id'] or 'Several tasks'}: {training}"
    write_whole(path, explorer_page(title, summary, recording).encode(errors="replace"))
    return recording["map"]


def write_map(found: dict[str, Any], path: Path) -> None:
    _save(map_figure(found), path, bbox_inches="tight")


def write_style(run: Run, path: Path) -> bool:
    """The policy's joints beside the reference's. False if the stack imitates nothing."""
    if (reference := run.stack.reference) is None:
        return False
    with closing(_environment(run, FILMED_EPISODES)) as environment:
        poser, states = Poser(environment), []
        run_episodes(
            run.stack,
            environment,
            FILMED_EPISODES,
            max_steps=run.config["evaluation"]["max_steps"],
            watch=lambda now: states.append([x[now.running.numpy()] for x in poser.state()]),
        )
    qpos, qvel = map(np.concatenate, zip(*states, strict=True))
    clips = reference.qpos.cpu().numpy(), reference.qvel.cpu().numpy()
    _save(style_figure((qpos, qvel), clips, hinges(poser.model)), path)
    return True


def write_video(run: Run, episodes: list[Episode], path: Path) -> None:
    """Film new episodes or, if the environment draws nothing, animate the paths of `episodes`."""
    clips = run.stack.reference.examples(FILMED_CLIPS) if run.stack.reference else []
    count = min(len(episodes), FILMED_EPISODES - len(clips))
    with replacing(path) as draft, ExitStack() as opened:

        def drawing(num_envs: int) -> Environment:
            return opened.enter_context(closing(_environment(run, num_envs, render=True)))

        environment = drawing(count)
        if environment.vector.render_mode is None:
            animate(run.stack, episodes, draft)
            return
        references = _player(drawing(len(clips)), clips) if clips else lambda step: ()
        try:
            film(run.stack, environment, draft, run.config["evaluation"]["max_steps"], references)
        except DependencyNotInstalled as error:
            raise SkillstackError(str(error)) from error


def _environment(run: Run, num_envs: int, render: bool = False) -> Environment:
    return build_environment(run.config, num_envs, render, run.stack.device)


def _save(figure: Figure, path: Path, **options: Any) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=130, **options)


def _player(
    environment: Environment, clips: list[tuple[np.ndarray, np.ndarray]]
) -> Callable[[int], Sequence[Any]]:
    """Pictures of each clip at a step, over and over."""
    environment.reset(0)
    poser = Poser(environment)

    def pictures(step: int) -> Sequence[Any]:
        qpos, qvel = (
            np.stack([x[step % len(x)] for x in part]) for part in zip(*clips, strict=True)
        )
        poser.set_state(np.arange(len(clips)), qpos, qvel)
        return environment.vector.render() or ()

    return pictures
