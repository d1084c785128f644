import gymnasium
import numpy as np
import pytest
import torch

import skillstack as ss
from skillstack.runs.onnx_export import export
from tests.command_line import train, weights
from tests.parts import level, skill_level, tiny_sac

pytest.importorskip("ogbench")
MAZE = "ogbench:antmaze-medium-v0"
GROUPS = {"position": [0, 1], "goal": "info.goal[0:29]"}


def test_episodes_follow_the_seed_and_leave_the_global_generator_alone():
    environment = ss.make_environment(MAZE, 2, groups=GROUPS)
    np.random.seed(0)
    first, again, other = (environment.reset(seed) for seed in (1, 1, 2))
    assert np.random.rand() == np.random.RandomState(0).rand()
    torch.testing.assert_close(first, again, rtol=0, atol=0)
    assert not torch.equal(first["goal"], other["goal"])


def test_the_goal_lasts_for_its_own_episode():
    environment = ss.make_environment(MAZE, 2, groups=GROUPS, kwargs={"max_episode_steps": 2})
    goals = environment.reset(0)["goal"]
    environment.step(torch.zeros(2, 8))
    restarted = environment.restart(torch.tensor([True, False]))["goal"]
    step = environment.step(torch.zeros(2, 8))
    assert (restarted == goals).all(1).tolist() == [False, True]
    assert torch.equal(step.outcome["goal"], restarted)
    assert (step.observation["goal"] == restarted).all(1).tolist() == [True, False]
    real = [env.unwrapped.cur_goal_xy for env in environment.vector.envs]
    np.testing.assert_allclose(step.observation["goal"][:, :2], real, atol=1e-5)


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("info.goal", "needs a range"),
        ("info.gaol[0:2]", "no 'gaol'"),
        ("info.goal[0:30]", "are 29"),
    ],
)
def test_a_group_that_info_lacks_is_refused(goal, message):
    with pytest.raises(ss.SkillstackError, match=message):
        ss.make_environment(MAZE, groups={"goal": goal}).reset(0)


def test_the_open_floor_has_the_mazes_body():
    floor, maze = (gymnasium.make(x).unwrapped for x in ("skillstack/OgbenchAnt-v0", MAZE))
    floor.reset(seed=0)
    maze.reset(seed=0)
    for _ in range(10):  # it starts outside its joints' limits, where the integrators differ most
        maze.step(np.zeros(8))
    floor.set_state(maze.data.qpos, maze.data.qvel)
    action = np.linspace(-1, 1, 8)
    ours, theirs = floor.step(action)[0]["body"], maze.step(action)[0]
    np.testing.assert_allclose(ours[:15], theirs[:15], atol=0.06)


@pytest.mark.parametrize(
    ("skills", "explore", "size"),
    [("ogbench_skills", "explore", 2), ("ogbench_latent_skills", "latent_explore", 29)],
)
def test_a_run_resumes_exactly_and_takes_the_goal_as_its_command(skills, explore, size, tmp_path):
    train(
        tmp_path / "skills",
        f"experiment={skills}",
        "steps=2",
        "env.num_envs=2",
        "evaluation.count=0",
    )
    command = (
        *(f"experiment={explore}", f"env.id={MAZE}", f"levels.skill.load={tmp_path / 'skills'}"),
        *(
            "env.num_envs=2",
            "env.kwargs.max_episode_steps=20",
            "levels.task.learner.warmup_decisions=4",
        ),
    )
    for run, steps in [("whole", 100), ("resumed", 50), ("resumed", 100)]:
        train(tmp_path / run, *command, f"steps={steps}")
    assert weights(tmp_path / "whole", "task") == weights(tmp_path / "resumed", "task")

    policy, (observation, info) = ss.load(tmp_path / "resumed"), gymnasium.make(MAZE).reset()
    assert policy.act(observation, command=info["goal"][:size]).shape == (8,)
    with pytest.raises(ss.SkillstackError, match=rf"command=info\['goal'\]\[0:{size}\]"):
        policy.act(observation)


@pytest.mark.long_run
def test_a_policy_that_reads_the_goal_is_exported_with_it_as_the_command(tmp_path):
    spaces = ss.make_environment(MAZE, groups=GROUPS).spaces
    notes = export(ss.Hierarchy(spaces, {"task": level(tiny_sac)}), tmp_path / "policy.onnx")
    assert "Input command: tensor(float) ['batch', 29]" in notes
    both = ss.Policy(ss.Hierarchy(spaces, {"skill": skill_level(tiny_sac)}))
    with pytest.raises(ss.SkillstackError, match="takes a command and also reads 'goal'"):
        both.act(np.zeros(29), command=[1, 0])
    with pytest.raises(ss.SkillstackError, match="also reads 'goal'"):
        ss.SkillEnv(gymnasium.make(MAZE), both)
