import shutil
import sys

import numpy as np
import pytest

import skillstack
from skillstack.runs.store.folder import RunFolder
from tests.command_line import QUICK, refusal, train, weights


def above(run):
    """A planner that learns its reward above the skills of `run`, in an environment with a goal."""
    return [
        "experiment=ant_joint",
        "env.id=skillstack/PointGoal-v0",
        "env.num_envs=5",
        "steps=600",
        "evaluation.count=0",
        f"levels.skill.load={run}",
    ]


def test_a_frozen_level_is_byte_identical_after_the_level_above_has_trained(skills_run, tmp_path):
    train(tmp_path, *above(skills_run), "levels.skill.explore=true")
    assert weights(tmp_path) == weights(skills_run)
    assert RunFolder(tmp_path).checkpoint().weights["task"]["learner.reward.network.6.weight"].any()


def test_a_loaded_level_can_go_on_learning_with_typed_settings(skills_run, tmp_path):
    typed = ["levels.skill.frozen=false", "levels.skill.learner.batch_size=8"]
    train(tmp_path, *above(skills_run), *typed)
    skill = skillstack.load(tmp_path).stack.levels["skill"]
    assert weights(tmp_path) != weights(skills_run)
    assert (skill.age, skill.learner.updates.batch_size) == (320 + 600, 8)
    assert skill.termination.control_interval == 10


def test_a_run_outlives_the_one_that_it_took_a_level_from(skills_run, tmp_path):
    source = shutil.copytree(skills_run, tmp_path / "source")
    train(tmp_path / "run", *above(source), "steps=50")
    shutil.rmtree(source)
    train(tmp_path / "run", *above(source), "steps=100")
    assert skillstack.load(tmp_path / "run").stack.top.age == 100


def test_other_spaces_are_refused_with_both_shapes_and_the_group(skills_run, tmp_path):
    other = ["env.id=tests.environments:Reordered-v0", "env.kwargs.body_size=3"]
    message = refusal(
        "train", f"run_dir={tmp_path}", *QUICK, f"levels.skill.load={skills_run}", *other
    )
    assert "'body' had shape (2,)" in message and "(3,)" in message
    assert not any(tmp_path.iterdir())


def test_key_order_and_the_number_of_instances_change_nothing(skills_run, tmp_path):
    other = ["env.id=tests.environments:Reordered-v0", "env.num_envs=3", "steps=9"]
    train(tmp_path, *QUICK, f"levels.skill.load={skills_run}", *other)
    observation = {"position": [1, 2], "body": [0.3, -0.2]}
    np.testing.assert_array_equal(
        *(skillstack.load(run).act(observation, [0, 1]) for run in (skills_run, tmp_path))
    )


@pytest.mark.parametrize("target", ["planted.Task", "${oc.env:HOME}"])
def test_a_run_cannot_make_its_reader_import_code_unasked(
    skills_run, tmp_path, monkeypatch, target
):
    (tmp_path / "planted.py").write_text("from skillstack import Task")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "planted", raising=False)
    config = shutil.copytree(skills_run, tmp_path / "run") / "config.yaml"
    config.write_text(config.read_text().replace("skillstack.DADS", target))
    with pytest.raises(skillstack.SkillstackError, match="trust"):
        skillstack.load(config.parent)
    assert "trust=true" in refusal("train", f"run_dir={tmp_path / 'new'}", *above(config.parent))
    assert "planted" not in sys.modules


def test_a_trusted_run_may_have_parts_of_the_users(tmp_path):
    own = "levels.task.objectives.task._target_=tests.parts.Task"
    train(tmp_path, "experiment=tdmpc2", "env.id=Pendulum-v1", "steps=0", own)
    assert "--trust" in refusal("eval", tmp_path)
    assert skillstack.load(tmp_path, trust=True).act(np.zeros(3)).shape == (1,)


SAC = ["experiment=sac", "env.id=skillstack/PointGoal-v0", "steps=0"]
TASKS = ["env.tasks.light.kwargs.g=5", "env.tasks.heavy.kwargs.g=12"]


def test_a_group_may_be_both_named_and_hidden(tmp_path):
    learner = "levels.task.learner"
    train(tmp_path, *SAC, f"{learner}.observations=[body,goal]", f"{learner}.hide=[body]")
    assert list(skillstack.load(tmp_path).stack.top.groups) == ["goal"]


def test_typed_groups_and_deletions_reach_a_loaded_level(tmp_path):
    add = "+regularizer@levels.task.learner.regularizers.{0}={0}".format
    train(tmp_path / "old", *SAC, add("spatial"), add("action_size"))
    typed = [add("temporal"), add("spatial"), "~levels.task.learner.regularizers.spatial"]
    train(tmp_path / "new", *SAC, f"levels.task.load={tmp_path / 'old'}", *typed)
    learner = RunFolder(tmp_path / "new").read_config()["levels"]["task"]["learner"]
    assert learner["regularizers"].keys() == {"action_size", "temporal"}


def test_the_shorthand_for_motions_reaches_a_loaded_level_and_needs_a_style(tmp_path):
    walker = ["experiment=walker_style", "env.num_envs=2", "steps=0"]
    train(tmp_path / "old", *walker)
    typed = [f"levels.style.load={tmp_path / 'old'}", "motions=skillstack/run"]
    train(tmp_path / "new", *walker, *typed, "levels.style.frozen=false")
    amp = RunFolder(tmp_path / "new").read_config()["levels"]["style"]["objectives"]["amp"]
    assert amp["motions"] == "skillstack/run"
    assert "learns a style" in refusal("train", f"run_dir={tmp_path}", *SAC, "+motions=clips")


def test_tasks_in_another_order_are_refused(tmp_path):
    pendulum = [*SAC, "env.id=Pendulum-v1"]
    train(tmp_path / "old", *pendulum, *TASKS)
    swapped = ["train", *pendulum, *TASKS[::-1]]
    assert "order of env.tasks" in refusal(*swapped, f"run_dir={tmp_path / 'old'}")
    loading = [f"run_dir={tmp_path / 'new'}", f"levels.task.load={tmp_path / 'old'}"]
    assert "['light', 'heavy'], in that order" in refusal(*swapped, *loading)


def test_no_position_at_all_gets_a_warning(tmp_path, capsys):
    pendulum = [*QUICK, "env.id=Pendulum-v1", "steps=32"]
    train(tmp_path / "old", *pendulum, "env.position=[0,1]")
    assert "position" not in capsys.readouterr().err
    train(tmp_path / "whole", *pendulum)
    assert "set env.position" in capsys.readouterr().err
