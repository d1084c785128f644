"""`skillstack play`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import gymnasium

from skillstack.errors import SkillstackError
from skillstack.hierarchy.evaluation import Episode
from skillstack.reports import opengl
from skillstack.reports.figures import episodes_figure
from skillstack.reports.video import animate, film
from skillstack.runs.building import build_environment
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import Run, open_run
from skillstack.spaces import Discrete

FILMED_EPISODES = 8


def run(arguments: Namespace) -> None:
    stored = open_run(arguments.run, arguments.device, arguments.trust)
    has_opengl = opengl.choose_backend()
    out = arguments.out or arguments.run / "play"
    out.mkdir(parents=True, exist_ok=True)

    space = stored.stack.top.interface.command
    count = space.size if isinstance(space, Discrete) else stored.config["evaluation"]["episodes"]
    episodes = sample_episodes(stored.config, stored.stack, count, seed=0)
    episodes_figure(stored.stack, episodes).savefig(out / "paths.png", dpi=130)
    print(f"Wrote {out / 'paths.png'}")
    try:
        _write_video(stored, episodes, out / "video.mp4", has_opengl)
    except (SkillstackError, gymnasium.error.DependencyNotInstalled) as error:
        print(f"No video was written. {error}", file=sys.stderr)
    else:
        print(f"Wrote {out / 'video.mp4'}")


def _write_video(stored: Run, episodes: list[Episode], path: Path, has_opengl: bool) -> None:
    count = min(len(episodes), FILMED_EPISODES)
    with closing(build_environment(stored.config, count, render=True)) as environment:
        if environment.vector.render_mode is None:
            animate(stored.stack, episodes, path)
        elif "mujoco" in sys.modules and not has_opengl:
            raise SkillstackError(f"MuJoCo has no OpenGL to draw with. {opengl.ADVICE}")
        else:
            film(stored.stack, environment, path, stored.config["evaluation"]["max_steps"])
