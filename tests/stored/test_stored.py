"""Runs of every released format load, act as they did and resume, whatever has changed since."""

import inspect
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hydra._internal.config_repository import ConfigRepository

import skillstack
from skillstack.runs.config.defaults import settings_of
from skillstack.runs.config.keys import differences, flatten
from skillstack.runs.config.targets import OWN_TARGETS
from skillstack.runs.store import migrations
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.migrations import FORMAT_VERSION
from tests.command_line import refusal, train
from tests.stored.make import COMMANDS, actions, figures, settings

ALL_FROZEN = ("given_reward", "compass", "scene_goals", "tower")
# Their commands would now ask for another order of features, and for costs beside a goal.
OTHER_MEANING = ("joystick", "scene_goals")


def copy_of(name, folder, version=1):
    return shutil.copytree(Path(__file__).parent / f"format_{version}" / name, folder / name)


@pytest.fixture
def later_release(monkeypatch):
    """Every learner has another width, and every level a new key that reverses its actions."""
    load, build, act = ConfigRepository.load_config, skillstack.Level.__init__, skillstack.Level.act

    def retuned(repository, config_path):
        result = load(repository, config_path)
        if "learner/" in config_path and "width" in result.config:
            result.config.merge_with({"width": 24, "learning_rate": 0.5})
        if "level/base" in config_path:
            result.config.merge_with({"reverse": True, "replay_capacity": 999})
        return result

    def build_with_key(level, below, *, reverse=True, **settings):
        build(level, below, **settings)
        level.sign = -1 if reverse else 1

    def act_with_key(level, *inputs):
        decision = act(level, *inputs)
        return decision._replace(action=level.sign * decision.action)

    old = inspect.signature(build)
    new = inspect.Parameter(
        "reverse", inspect.Parameter.KEYWORD_ONLY, default=True, annotation=bool
    )
    build_with_key.__signature__ = old.replace(parameters=[*old.parameters.values(), new])
    monkeypatch.setattr(ConfigRepository, "load_config", retuned)
    monkeypatch.setattr(skillstack.Level, "__init__", build_with_key)
    monkeypatch.setattr(skillstack.Level, "act", act_with_key)
    monkeypatch.setitem(migrations.ABSENT_KEYS["level"], "reverse", False)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_run_acts_as_it_did_and_resumes(version, name, tmp_path, later_release):
    if not (Path(__file__).parent / f"format_{version}" / name).exists():
        pytest.skip("that format had no such run")
    run = copy_of(name, tmp_path, version)
    recorded, before = json.loads((run / "actions.json").read_text()), RunFolder(run).read_config()
    np.testing.assert_allclose(actions(run), recorded, atol=1e-4)
    if version > 1:
        assert figures(run) == pytest.approx(json.loads((run / "figures.json").read_text()), 1e-2)
    stored = RunFolder(run).checkpoint().training_state()
    # From format 2 on, a run also knows its own command again.
    command = settings(name) if version > 1 and name not in OTHER_MEANING else []
    train(run, *command, "steps=100", f"trust={name == 'own_learner'}")
    checkpoint, after = RunFolder(run).checkpoint(), RunFolder(run).read_config()
    assert checkpoint.env_steps >= 100 and not differences(before, after)
    written = [
        x["written"] for k, x in checkpoint.training_state()["stack"].items() if "written" in x
    ]
    was = [x["written"] for x in stored["stack"].values() if "written" in x]
    assert (written == was) == (name in ALL_FROZEN)


def test_that_release_does_change_a_new_run(tmp_path, later_release):
    train(tmp_path, "experiment=sac", "env.id=Pendulum-v1", "steps=0")
    level = skillstack.load(tmp_path).stack.top
    assert (level.sign, level.learner.actor[0].out_features) == (-1, 24)


def test_a_key_that_a_stored_config_lacks_gets_its_releases_default(tmp_path, monkeypatch):
    run = copy_of("point_skills", tmp_path)
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("      temporal_decay: 0.5\n", ""))
    assert "temporal_decay" not in config.read_text()
    known = settings_of("skillstack.TDMPC2")
    monkeypatch.setitem(known, "temporal_decay", known["temporal_decay"].replace(default=0.1))
    assert skillstack.load(run).stack.top.learner.loss.temporal_decay == 0.5


def test_every_optional_setting_has_a_value_for_runs_that_lack_it():
    """If this fails, add the new key to migrations.yaml, at the value that changes nothing."""
    for target in OWN_TARGETS:
        optional = {
            key for key, each in settings_of(target).items() if each.default is not each.empty
        }
        assert optional == set(migrations.ABSENT_KEYS.get(target, ())), target


def test_a_run_of_the_first_format_gains_every_key_of_a_new_one(tmp_path):
    train(tmp_path / "new", *settings("three_levels"), "steps=0")
    runs = tmp_path / "new", copy_of("three_levels", tmp_path)
    new, old = (dict(flatten(RunFolder(run).read_config())) for run in runs)
    schedule = r"\.(start|end|steps|power)$"  # a number has become one, in places
    assert {re.sub(schedule, "", x) for x in new} == {re.sub(schedule, "", x) for x in old}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("discrete_actions", "experiment=ppo env.id=CartPole-v1", "being made by experiment=ppo"),
        ("point_skills", "experiment=ant_skills", "being made by experiment=ant_skills"),
        ("point_skills", "seed=1", "seed was 0 and is now 1"),
        ("point_skills", "learner@levels.skill.learner=sac", "SAC"),
    ],
)
def test_another_command_does_not_resume_a_run_of_the_first_format(name, change, message, tmp_path):
    assert message in refusal("train", f"run_dir={copy_of(name, tmp_path)}", *change.split())


def test_the_checkpoint_of_the_first_format_still_serves_after_a_resume(tmp_path):
    run = copy_of("walker_gaits", tmp_path)
    train(run, "steps=100")
    first = RunFolder(run).checkpoint()
    shutil.rmtree(first.path)
    train(run, "steps=100")
    torch.testing.assert_close(RunFolder(run).checkpoint().weights, first.weights, rtol=0, atol=0)
