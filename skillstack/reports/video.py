"""Videos of episodes: the environment's own pictures side by side, or the plot being drawn."""

import itertools
import math
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageDraw, ImageOps
from tqdm import tqdm

from skillstack.core.errors import needs_extra
from skillstack.envs.adapters.environment import Environment
from skillstack.hierarchy.stack import Hierarchy
from skillstack.reports.episode_plots import command_name, episodes_figure
from skillstack.training.evaluation import Episode, Moment, run_episodes, step_limit

TILE_SIZE, COLUMNS = 240, 4
FILM_RATE = 10  # frames a second, at about the environment's own speed
MAX_FRAMES = 600  # a longer episode is shown faster
ANIMATION_FRAMES = 40


class Video:
    """An MP4 file, which is started by its first frame. It shows progress towards `frames`."""

    def __init__(self, path: Path, rate: float, frames: int):
        with needs_extra("A video"):
            from imageio_ffmpeg import write_frames
        self._open = lambda size: write_frames(str(path), size, fps=rate, ffmpeg_log_level="error")
        self._encoder: Any = None
        self._bar = tqdm(
            total=frames,
            desc="Video (--no-video skips it)",
            unit="frame",
            leave=False,
            mininterval=0.1 if sys.stderr.isatty() else 15,
        )

    def add(self, frame: Image.Image) -> None:
        if self._encoder is None:
            self._encoder = self._open(frame.size)
            self._encoder.send(None)
        self._encoder.send(frame.convert("RGB").tobytes())
        self._bar.update()

    def close(self) -> None:
        self._bar.close()
        if self._encoder is not None:
            self._encoder.close()


def film(
    stack: Hierarchy,
    environment: Environment,
    path: Path,
    max_steps: int | None,
    references: Callable[[int], Sequence[Any]] = lambda step: (),
) -> None:
    """One episode of each environment of `environment`, which must render to arrays.

    references: the pictures to show before the environments', at each step.
    """
    if not environment.spaces.images:  # or the policy would see other pictures than in training
        _turn_off_shadows(environment)
    count, space = environment.num_envs, stack.top.interface.command
    steps_per_second = (environment.metadata.get("render_fps") or 30) / environment.action_repeat
    tiles = count + len(references(0))
    limit, columns = step_limit(environment, max_steps), min(tiles, COLUMNS)
    stride = math.ceil(steps_per_second / environment.vector.metadata.get("film_rate", FILM_RATE))
    rate, stride = steps_per_second / stride, max(stride, math.ceil(limit / MAX_FRAMES))
    sheet = Image.new("RGB", (columns * TILE_SIZE, math.ceil(tiles / columns) * TILE_SIZE))
    steps = itertools.count()

    def paste(index: int, picture: Any, label: str) -> None:
        corner = (index % columns * TILE_SIZE, index // columns * TILE_SIZE)
        sheet.paste(_tile(np.asarray(picture), label), corner)

    def watch(moment: Moment) -> None:
        commands, running = moment.control.carries[0].command.cpu(), moment.running
        if (step := next(steps)) % stride:
            return
        for index, picture in enumerate(references(step)):
            paste(index, picture, "reference")
        for index, picture in enumerate(environment.vector.render() or ()):
            if running[index]:  # a finished episode keeps its last picture
                label = f"{command_name(space)} {space.label(commands[index])}"
                paste(tiles - count + index, picture, label if space.size else "")
        video.add(sheet)

    with closing(Video(path, rate, math.ceil(limit / stride))) as video:
        run_episodes(stack, environment, count, max_steps=max_steps, watch=watch)


def _turn_off_shadows(environment: Environment) -> None:
    """Without a graphics card, MuJoCo spends most of a picture's time on them."""
    for env in getattr(environment.vector.unwrapped, "envs", ()):
        if hasattr(getattr(env.unwrapped, "model", None), "light_castshadow"):
            env.unwrapped.model.light_castshadow[:] = False


def _tile(picture: np.ndarray, label: str) -> Image.Image:
    tile = ImageOps.pad(Image.fromarray(picture), (TILE_SIZE - 2, TILE_SIZE - 2))
    ImageDraw.Draw(tile).text((6, 4), label, font_size=15, stroke_width=2, stroke_fill="black")
    return tile


def animate(stack: Hierarchy, episodes: list[Episode], path: Path) -> None:
    """For environments that draw nothing themselves. It needs no OpenGL."""
    longest = max(len(episode.rewards) for episode in episodes)
    frames = min(longest + 1, ANIMATION_FRAMES)
    with closing(Video(path, FILM_RATE, frames)) as video:
        for until in np.linspace(0, longest, frames, dtype=int):
            canvas = FigureCanvasAgg(episodes_figure(stack, episodes, until))
            canvas.draw()
            video.add(Image.fromarray(np.asarray(canvas.buffer_rgba())))
