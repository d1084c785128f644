import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.testing import assert_close

import skillstack
from skillstack.core.resumable import load_training_state, training_state
from skillstack.runs.store import checkpoint as checkpoint_module
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.migrations import FORMAT_VERSION
from tests.command_line import QUICK, refusal, train, weights


def test_evaluation_changes_nothing_in_training(skills_run, tmp_path):
    train(tmp_path, *QUICK, "evaluation.count=4")
    assert weights(tmp_path) == weights(skills_run)
    tags = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()
    expected = {"evaluation/distance_mean", "skill/learner/value_loss", "skill/dads/evenness"}
    assert expected <= set(tags["scalars"])
    assert tags["images"] == ["evaluation/episodes"]


def test_another_seed_is_another_run(skills_run, tmp_path):
    train(tmp_path, *QUICK, "seed=1")
    assert weights(tmp_path) != weights(skills_run)


def test_everything_that_is_saved_is_loaded(skills_run):
    stack, checkpoint = skillstack.load(skills_run).stack, RunFolder(skills_run).checkpoint()
    state = checkpoint.training_state()["stack"]
    load_training_state(stack, state)
    assert_close(dict(stack.top.state_dict()), checkpoint.weights["skill"], rtol=0, atol=0)
    assert_close(training_state(stack), state, rtol=0, atol=0)


def test_more_steps_carry_on_with_the_replay_and_the_optimisers(run):
    train(run, *QUICK, "steps=480")
    checkpoint = RunFolder(run).checkpoint()
    state = checkpoint.training_state()["stack"]
    assert checkpoint.env_steps == state["levels.skill.replay"]["written"] == 480
    assert state["levels.skill.learner.model_optimizer"]["0"]["step"] == (480 - 160) / 16
    assert {path.name for path in (run / "checkpoints").iterdir()} == {"320", "480"}


def test_a_finished_run_is_left_as_it_is(skills_run, run):
    train(run, *QUICK)
    assert weights(run) == weights(skills_run)


def test_a_different_config_in_the_same_folder_is_refused(skills_run, run):
    message = refusal("train", f"run_dir='{run}'", *QUICK, "levels.skill.discount=0.5")
    assert "levels.skill.discount was 0.97 and is now 0.5" in message
    assert (run / "config.yaml").read_text() == (skills_run / "config.yaml").read_text()


def test_a_run_that_dies_while_saving_resumes_from_the_checkpoint_before(run, monkeypatch):
    def die(tree, stem):
        stem.with_suffix(".json").write_text('{"half')
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(checkpoint_module, "save_tree", die)
        train(run, *QUICK, "steps=400")
    assert RunFolder(run).checkpoint().env_steps == 320
    train(run, *QUICK, "steps=400")
    assert RunFolder(run).checkpoint().weights["skill"]["age"] == 400


@pytest.mark.parametrize("part", ["observation", "reward"])
def test_a_nan_leaves_the_last_good_checkpoint(tmp_path, part):
    faulty = ["env.id=tests.environments:Faulty-v0", f"env.kwargs.part={part}", "env.kwargs.at=15"]
    message = refusal("train", f"run_dir={tmp_path}", *QUICK, *faulty, "checkpoint_seconds=1e-9")
    assert "step 240" in message and part in message and "instance 0" in message
    assert RunFolder(tmp_path).checkpoint().env_steps == 224
    assert all(
        each.isfinite().all() for each in skillstack.load(tmp_path).stack.state_dict().values()
    )


def test_a_collapse_is_warned_of_once_while_training(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(skillstack.DADS, "concern", lambda self: "Collapsed.")
    train(tmp_path, *QUICK)
    assert capsys.readouterr().err.count("Warning at step 16: levels.skill: Collapsed.") == 1


def test_a_later_format_is_refused(run):
    path = RunFolder(run).checkpoint().path / "checkpoint.json"
    path.write_text(path.read_text().replace(f'"format": {FORMAT_VERSION}', '"format": 99'))
    assert "format 99" in refusal("eval", run)


def test_loading_leaves_the_callers_random_streams_alone(skills_run):
    before = torch.get_rng_state()
    skillstack.load(skills_run)
    assert torch.equal(torch.get_rng_state(), before)
