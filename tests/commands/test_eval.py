import json

import pytest

from skillstack.commands.cli import main
from tests.command_line import QUICK, refusal, train


def figures(capsys, run, *flags):
    capsys.readouterr()
    main(["eval", str(run), "--json", *flags])
    return json.loads(capsys.readouterr().out)


def test_json_is_all_that_is_printed(tmp_path, capsys):
    train(tmp_path, *QUICK, "steps=16", "env.id=tests.environments:Reordered-v0")
    printed = figures(capsys, tmp_path, "--episodes", "70")
    assert (printed["episodes"], printed["length_mean"], printed["env_steps"]) == (70, 6, 16)
    assert {"return_mean", "return_std", "distance_mean", "worst_sector_distance"} < printed.keys()


def test_the_seed_decides_the_figures(skills_run, capsys):
    first, again, other = (figures(capsys, skills_run, "--seed", seed) for seed in "112")
    assert first == again != other


def test_the_ant_experiments_fit_together(tmp_path, capsys):
    small = ["steps=8", "env.num_envs=2", "evaluation.count=0", "evaluation.max_steps=3"]
    train(tmp_path / "skills", "experiment=ant_skills", *small)
    load = f"levels.skill.load={tmp_path / 'skills'}"
    train(tmp_path / "goals", "experiment=ant_goals", load, "evaluation.max_steps=3")
    printed = figures(capsys, tmp_path / "goals", "--episodes", "2")
    assert (printed["success_rate"], printed["env_steps"]) == (0, 0)


@pytest.mark.parametrize("command", ["eval", "play"])
def test_a_missing_run(tmp_path, command):
    assert "there is no such folder" in refusal(command, tmp_path / "nowhere")
    assert "it has no config.yaml" in refusal(command, tmp_path)


@pytest.mark.parametrize("flag", ["--episodes=0", "--seed=-1"])
def test_a_bad_number(skills_run, flag):
    assert "must be greater than or equal to" in refusal("eval", skills_run, flag)
