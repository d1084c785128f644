import shutil

import pytest
from torch.testing import assert_close

from skillstack.runs.store.folder import RunFolder
from tests.command_line import QUICK, train

TASK, STYLE = "levels.task.learner", "levels.style.learner"
PENDULUM = "env.id=Pendulum-v1 env.num_envs=2 env.kwargs.max_episode_steps=30"
# Schedules would otherwise end with the first command's steps.
DADS = " ".join(f"levels.skill.objectives.dads.{x}.steps=400" for x in ("std", "learning_rate"))
STACKS = {
    "tdmpc2": f"{' '.join(QUICK)} env.num_envs=4 levels.skill.learner.explore_with=planner "
    f"levels.skill.replay_capacity=150 {DADS}",
    "batched": "experiment=ant_joint env.num_envs=4 env.kwargs.max_episode_steps=25 "
    "levels.skill.learner.warmup_steps=50 levels.skill.learner.batch_size=16 "
    f"{DADS} "
    + " ".join(
        f"levels.skill.learner.{key}.steps=400"
        for key in ("learning_rate", "updates_per_step", "noise_scale", "entropy_per_dimension")
    ),
    "three": f"experiment=three_levels env.num_envs=4 {DADS}",
    "recurrent": f"experiment=ppo learner@{TASK}=recurrent_ppo {PENDULUM} {TASK}.rollout_size=64 "
    f"{TASK}.minibatches=2 {TASK}.epochs=1 {TASK}.target_kl=0.01",
    "discrete": f"experiment=sac env.id=CartPole-v1 {TASK}.updates_per_step=0.1 "
    f"{TASK}.warmup_steps=50",
    "style": f"experiment=walker_style env.num_envs=4 {STYLE}.rollout_size=64 {STYLE}.epochs=1 "
    f"{STYLE}.minibatch_size=32 levels.style.objectives.amp.updates_per_step=0.02 "
    "levels.style.objectives.amp.window=3 levels.style.objectives.amp.replay_capacity=100",
    "pixels": "experiment=pixel_skills env.num_envs=2 levels.skill.learner.warmup_steps=100",
    "tasks": f"experiment=multitask env.num_envs=3 {TASK}.warmup_steps=100 {TASK}.width=16",
}


def everything(run):
    checkpoint = RunFolder(run).checkpoint()
    state = checkpoint.training_state()
    return checkpoint.weights, state["stack"], state["carries"], state["random"]["torch_cpu"]


@pytest.mark.parametrize("name", STACKS)
@pytest.mark.long_run(but=["batched", "tdmpc2", "three", "recurrent", "style"])
def test_a_resumed_run_equals_an_unbroken_one_bit_for_bit(name, tmp_path, capsys):
    if name == "tasks":
        pytest.importorskip("dm_control")
    settings = [*STACKS[name].split(), "evaluation.count=0", "device=cpu"]
    train(tmp_path / "whole", *settings, "steps=400")
    train(tmp_path / "first", *settings, "steps=200")
    moved = shutil.move(tmp_path / "first", tmp_path / "it's moved (2), é")
    train(moved, *settings, "steps=400")
    assert "new episodes" not in capsys.readouterr().err
    assert_close(everything(moved), everything(tmp_path / "whole"), rtol=0, atol=0)


def test_where_episodes_cannot_be_played_again_they_restart_and_the_rest_is_kept(tmp_path, capsys):
    settings = [*QUICK, "env.id=tests.environments:Drifting-v0"]
    train(tmp_path, *settings)
    before = everything(tmp_path)[1]["levels.skill.replay"]["rows"]["action"]
    train(tmp_path, *settings, "steps=336")
    assert "Resuming at step 320, with new episodes" in capsys.readouterr().err
    rows = everything(tmp_path)[1]["levels.skill.replay"]["rows"]
    assert_close(rows["action"][:320], before, rtol=0, atol=0)
    assert rows["observation"]["position"][320:].abs().max() <= 0.1
