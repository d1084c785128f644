"""Training loses nothing that it did not write, and opening a run runs none of its files."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillstack.core import writing
from skillstack.runs.store.folder import RunFolder
from tests.clips import bvh, saved
from tests.command_line import QUICK, refusal, train

PLANTED = "open({marker!r}, 'w').close()\n"
ENVIRONMENT = """import gymnasium, my_neighbour
gymnasium.register("Mine-v0", "skillstack.envs.builtin.point_mass:PointMass", max_episode_steps=5)
"""


def command(*arguments, folder):
    return subprocess.run(
        [sys.executable, "-m", "skillstack", *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    "name",
    [
        "checkpoints/0/my_model.pt",
        "checkpoints/partial/a.txt",
        "checkpoints/7/b",
        "config.yaml",
        "c",
    ],
)
def test_a_folder_with_other_files_is_refused_and_left_as_it_is(name, tmp_path, monkeypatch):
    mine = saved(tmp_path, "seed: 3", name)
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.chdir(tmp_path)
    for run_dir in (".", "", "null", mine):
        assert "Error" in refusal("train", f"run_dir={run_dir}", *QUICK)
    assert sorted(tmp_path.rglob("*")) == before and mine.read_text() == "seed: 3"


def test_files_that_a_user_has_put_among_the_checkpoints_stay(run):
    names = ["checkpoints/0/policy.onnx", "checkpoints/1/notes.txt", "checkpoints/9999/notes.txt"]
    added = [saved(run, "mine", name) for name in names]
    for steps in (336, 352, 368):
        train(run, *QUICK, f"steps={steps}")
    assert [each.read_text() for each in added] == ["mine"] * 3
    kept = {int(each.name) for each in (run / "checkpoints").iterdir()}
    assert kept == {0, 1, 352, 368, 9999}


def test_a_file_in_a_run_stands_in_for_no_dependency(run, tmp_path):
    for name in ("tqdm.py", "torchrl.py", "safetensors.py"):
        saved(run, PLANTED.format(marker=str(tmp_path / "ran")), name)
    assert command("eval", ".", folder=run).returncode == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("setting", "inside"),
    [("id: planted:Env-v0", True), ("id: run.planted:Env-v0", False)],
)
def test_an_environment_from_inside_the_run_needs_trust(setting, inside, run, monkeypatch):
    run = run.rename(run.with_name("run"))
    saved(run, PLANTED.format(marker=str(marker := run.parent / "ran")), "planted.py")
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("id: skillstack/PointMass-v0", setting))
    monkeypatch.chdir(run if inside else run.parent)
    assert "--trust" in refusal("eval", run) and "--trust" in refusal("play", run)
    assert "trust=true" in refusal("train", f"run_dir={run}", "steps=336")
    assert not marker.exists()
    assert "Env" in refusal("eval", run, "--trust") and marker.exists()


def test_a_stored_config_cannot_trust_itself(run):
    config = run / "config.yaml"
    text = config.read_text().replace("trust: false", "trust: true")
    config.write_text(text.replace("skillstack.DADS", "planted.DADS"))
    assert "trust=true" in refusal("train", f"run_dir={run}", "steps=336")


def test_a_named_module_comes_from_the_current_folder_with_its_neighbours_only(tmp_path):
    saved(tmp_path, ENVIRONMENT, "my_env.py"), saved(tmp_path, "", "my_neighbour.py")
    saved(tmp_path, PLANTED.format(marker="ran"), "matplotlib.py")
    result = command(
        "train", *QUICK, "env.id=my_env:Mine-v0", "evaluation.count=1", folder=tmp_path
    )
    assert result.returncode == 0, result.stderr
    assert not (tmp_path / "ran").exists()


def test_a_retrained_parent_is_refused(run, tmp_path, capsys):
    goals = ["experiment=ant_goals", "env.id=skillstack/PointGoal-v0", f"levels.skill.load={run}"]
    for _ in range(2):
        train(tmp_path / "goals", *goals)
    assert "Warning" not in capsys.readouterr().err
    train(run, *QUICK, "steps=336")
    said = refusal("train", f"run_dir={tmp_path / 'goals'}", *goals)
    assert "levels.skill.load names has changed" in said and "another run_dir" in said


def test_a_folder_that_has_gained_a_clip_is_refused_but_the_run_still_resumes(tmp_path, capsys):
    saved(tmp_path, bvh(seconds=0.5), "clips/a.bvh")
    style = [
        "experiment=walker_style",
        f"motions={tmp_path / 'clips'}",
        "env.num_envs=2",
        "steps=0",
    ]
    train(run := tmp_path / "run", *style)
    train(run, *style)
    assert "Warning" not in capsys.readouterr().err
    saved(tmp_path, bvh(seconds=0.5), "clips/b.bvh")
    assert "amp.motions names has changed" in refusal("train", f"run_dir={run}", *style)
    train(run, "steps=4", "evaluation.count=0")


def test_saving_needs_nothing_that_windows_lacks(tmp_path, monkeypatch):
    def open_as_windows(path, flags):
        if Path(path).is_dir():
            raise PermissionError(path)
        assert flags & os.O_RDWR, "fsync needs it"
        return os.open(path, flags)

    monkeypatch.setattr(writing, "os", SimpleNamespace(**vars(os) | {"open": open_as_windows}))
    monkeypatch.delattr(os, "sysconf")
    train(tmp_path, *QUICK, "steps=16")
    assert RunFolder(tmp_path).checkpoint().env_steps == 16
