"""Commands that were written when these experiments used TD-MPC2."""

import pytest

from skillstack.runs.folder import RunFolder
from tests.command_line import refusal, train

KEY = "levels.skill.learner"
SKILLS = ["experiment=skills", "env.id=skillstack/PointMass-v0", "evaluation.count=0", "steps=16"]


def learner(run):
    return RunFolder(run).read_config()["levels"]["skill"]["learner"]


def test_settings_that_both_learners_have_go_to_svg(tmp_path, capsys):
    train(tmp_path, *SKILLS, f"{KEY}.width=8", f"{KEY}.updates_per_step=0.5")
    stored = learner(tmp_path)
    assert stored["_target_"] == "skillstack.SVG" and not {"fallback", "bins"} & stored.keys()
    assert (stored["width"], stored["updates_per_step"]) == (8, 0.5)
    assert "TD-MPC2" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        (f"{KEY}.latent_size=16", "no setting latent_size"),
        ("+skill_encoder@levels.skill.objectives.dads.encoder=learner", "has an encoder"),
    ],
)
def test_tdmpc2_takes_over_with_its_own_defaults_and_says_why(setting, reason, tmp_path, capsys):
    command = [*SKILLS, setting, f"{KEY}.search.horizon=1"]
    train(tmp_path, *command)
    stored = learner(tmp_path)
    assert stored["_target_"] == "skillstack.TDMPC2" and stored["hide"] == ["position", "goal"]
    assert (stored["batch_size"], stored["search"]["samples"]) == (256, 24)
    assert stored["search"]["horizon"] == 1
    assert reason in capsys.readouterr().err
    train(tmp_path, *command, "steps=32")
    assert RunFolder(tmp_path).checkpoint().env_steps == 32 and learner(tmp_path) == stored


def test_discrete_actions_get_tdmpc2(tmp_path):
    train(tmp_path, *SKILLS, "env.id=MountainCar-v0", "env.position=[0]")
    assert learner(tmp_path)["_target_"] == "skillstack.TDMPC2"


def test_svg_asked_for_by_name_is_never_replaced(tmp_path):
    message = refusal("train", f"run_dir={tmp_path}", "experiment=svg", "env.id=CartPole-v1")
    assert "cannot be discrete" in message


def test_settings_of_both_learners_at_once_are_refused(tmp_path):
    both = f"{KEY}.bins=11", f"{KEY}.model_width=8"
    assert "model_width" in refusal("train", f"run_dir={tmp_path}", *SKILLS, *both)
