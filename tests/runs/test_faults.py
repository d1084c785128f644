import resource
import shutil
import signal
import sys

import pytest

import skillstack
from skillstack import Trainer, make_environment
from skillstack.runs.store.folder import RunFolder
from tests.command_line import QUICK, refusal, start, train, weights
from tests.parts import level, stored_rows, tiny_ppo, tiny_sac, trained


def contents(run):
    return {path: path.read_bytes() for path in run.glob("checkpoints/**/*") if path.is_file()}


@pytest.mark.parametrize("cut", [True, False], ids=["cut", "one bit"])
@pytest.mark.parametrize(
    "name", ["levels/skill/weights.safetensors", "resume.safetensors", "resume.json"]
)
def test_a_damaged_checkpoint_is_named_and_kept_and_the_one_before_serves(
    run, skills_run, name, cut
):
    path = RunFolder(run).checkpoint().path / name
    whole = path.read_bytes()
    path.write_bytes(whole[:40] if cut else whole[:-1] + bytes([whole[-1] ^ 1]))
    before = contents(run)
    message = refusal("train", f"run_dir={run}", *QUICK, "steps=400")
    assert name in message and "damaged" in message and "go back to step 0" in message
    assert contents(run) == before
    shutil.move(run / "checkpoints/320", run.parent)
    train(run, *QUICK)
    assert weights(run) == weights(skills_run)


def test_a_damaged_manifest_gets_a_message(run):
    (RunFolder(run).checkpoint().path / "checkpoint.json").write_text('{"form')
    assert "may be damaged" in refusal("eval", run)


@pytest.mark.parametrize("steps", [400, 4000], ids=["met by a checkpoint", "met by the logs"])
@pytest.mark.long_run(but=["met by a checkpoint"])
def test_a_disk_that_takes_no_more_gets_a_message_and_destroys_nothing(run, steps):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    before = contents(run)
    process = start("train", f"run_dir={run}", *QUICK, f"steps={steps}", preexec_fn=small_files)
    message = process.communicate()[1]
    assert process.returncode == 1 and "Make room" in message and "Traceback" not in message
    assert contents(run) == before


def test_a_second_trainer_is_refused_and_a_reader_is_not(run):
    first, before = RunFolder(run), contents(run)
    first.lock()
    assert "Another process is training" in refusal("train", f"run_dir={run}", *QUICK, "steps=400")
    assert contents(run) == before and skillstack.load(run).stack.top.age == 320
    first.close()
    train(run, *QUICK, "steps=336")


def test_a_start_that_was_cut_off_before_its_config_claims_nothing(tmp_path):
    train(tmp_path, *QUICK, "steps=0")
    (tmp_path / "config.yaml").unlink()
    train(tmp_path, *QUICK, "steps=0", "levels.skill.learner.width=24")
    assert skillstack.load(tmp_path).stack.top.learner.model.policy[0].out_features == 24


def test_a_lost_config_does_not_cost_the_checkpoints(run):
    (run / "config.yaml").unlink()
    before = contents(run)
    assert "no config.yaml" in refusal("train", f"run_dir={run}", *QUICK)
    assert contents(run) == before


@pytest.mark.parametrize("learner", [tiny_ppo, tiny_sac])
def test_the_stated_size_of_replay_is_its_real_one(learner):
    environment = make_environment("skillstack/PointGoal-v0", 20)
    stack = trained(environment, 300, only=level(learner, replay_capacity=300))
    real = stored_rows(stack.top).bytes() + stack.top.replay.training_state()["successor"].nbytes
    assert Trainer(stack, environment).replay_bytes == real


@pytest.mark.parametrize(
    ("missing", "env_id", "extra"),
    [
        ("gymnasium_robotics", "gymnasium_robotics:AntMaze_UMaze-v5", "maze"),
        ("shimmy", "dm_control/walker-walk-v0", "dm-control"),
        ("mujoco", "skillstack/Ant-v0", "mujoco"),
    ],
)
def test_a_missing_extra_is_named(missing, env_id, extra, monkeypatch):
    for name in [
        each
        for each in sys.modules
        if each.startswith(
            (missing, "skillstack.envs.builtin.entry_points", "skillstack.envs.builtin.single")
        )
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(skillstack.SkillstackError, match=f"its '{extra}' extra"):
        make_environment(env_id)
