import os
from types import SimpleNamespace
from unittest import mock

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.mujoco import MujocoEnv
from imageio_ffmpeg import read_frames
from PIL import Image

from skillstack.commands.cli import main
from skillstack.reports import opengl
from skillstack.reports.episode_plots import episodes_figure
from tests.command_line import start, train

SHORT = ["steps=0", "evaluation.episodes=2", "evaluation.max_steps=6"]
NO_DISPLAY = {
    name: value
    for name, value in os.environ.items()
    if name not in ("DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL")
}


@pytest.fixture(autouse=True)
def _no_display():
    with mock.patch.dict(os.environ, NO_DISPLAY, clear=True):
        yield


def assert_moving_pictures(path):
    _, *frames = read_frames(str(path))
    first, last = (np.frombuffer(frames[index], np.uint8).astype(int) for index in (0, -1))
    assert first.std() > 5
    assert np.abs(first - last).max() > 50


def test_an_environment_that_draws_nothing_gets_its_paths_animated(skills_run, tmp_path):
    main(["play", str(skills_run), "--out", str(tmp_path)])
    assert np.asarray(Image.open(tmp_path / "paths.png")).std() > 5
    assert_moving_pictures(tmp_path / "video.mp4")


def test_it_runs_as_many_episodes_as_are_asked_for(skills_run, tmp_path):
    with mock.patch("skillstack.runs.media.episodes_figure", wraps=episodes_figure) as drawn:
        main(["play", str(skills_run), "--out", str(tmp_path), "--episodes=3", "--no-video"])
    assert len(drawn.call_args.args[1]) == 3


def test_a_task_without_positions_is_filmed_by_its_environment(tmp_path):
    train(tmp_path, "experiment=tdmpc2", "env.id=Pendulum-v1", *SHORT)
    main(["play", str(tmp_path)])
    assert_moving_pictures(tmp_path / "play/video.mp4")


def test_the_ant_is_filmed_with_no_display(tmp_path):
    if not opengl.choose_backend():
        pytest.skip("this machine has no OpenGL")
    train(tmp_path, *SHORT)
    process = start("play", tmp_path, env=NO_DISPLAY)
    said = process.communicate()[1].splitlines()
    untrained, running, *progress = said
    assert "is untrained" in untrained and running == "Running its episodes."
    assert {line.split(":")[0].strip() for line in progress} == {"", "Video (--no-video skips it)"}
    assert process.returncode == 0
    assert_moving_pictures(tmp_path / "play/video.mp4")


def test_another_packages_mujoco_task_is_filmed_without_its_slow_shadows(tmp_path, monkeypatch):
    shadows = []

    def render(env):
        shadows.append(env.model.light_castshadow.any())
        return np.zeros((8, 8, 3), np.uint8)

    monkeypatch.setattr(MujocoEnv, "render", render)
    monkeypatch.setattr(opengl, "choose_backend", lambda: True)
    train(tmp_path, "experiment=ppo", "env.id=Hopper-v5", *SHORT)
    main(["play", str(tmp_path)])
    assert gymnasium.make("Hopper-v5").unwrapped.model.light_castshadow.any()
    assert set(shadows) == {False}


def test_the_video_can_be_skipped(run):
    main(["play", str(run), "--no-video"])
    assert {path.name for path in (run / "play").iterdir()} == {"paths.png", "explorer.html"}


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_off_linux_the_backend_is_one_that_gymnasium_takes(platform, monkeypatch):
    from gymnasium.envs.mujoco.mujoco_rendering import _ALL_RENDERERS

    monkeypatch.setenv("MUJOCO_GL", "")
    monkeypatch.setattr(opengl, "sys", SimpleNamespace(platform=platform, executable="python"))
    monkeypatch.setattr(opengl.subprocess, "run", lambda *_, **__: SimpleNamespace(returncode=0))
    assert opengl.choose_backend() and os.environ["MUJOCO_GL"] in _ALL_RENDERERS


def test_with_no_opengl_it_writes_the_plot_and_says_how_to_get_the_video(
    tmp_path, monkeypatch, capsys
):
    train(tmp_path, *SHORT)
    monkeypatch.setenv("MUJOCO_GL", "disable")
    main(["play", str(tmp_path)])
    assert "apt install libegl1" in capsys.readouterr().err
    assert {path.name for path in (tmp_path / "play").iterdir()} == {"paths.png", "explorer.html"}
