"""The skill that places an object, and the planner above it."""

import json
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tensordict import TensorDict

import skillstack as ss
from benchmarks.arms import towers
from skillstack.commands.cli import main
from skillstack.reports.planes import plane
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run
from skillstack.world_models.arrangement import Arrangements
from tests.command_line import train
from tests.parts import level, tiny_sac, trained

FINGERS, WIDE_PALM = [[-0.3, -1.2, -0.5], [0.3, 1.2, 1]], [[-0.5, -3, 1], [0.5, 3, 3]]
MODEL = Arrangements(np.array([FINGERS, WIDE_PALM]), np.array([[-4, -4], [4, 4]]), 0.4)


def tower(storeys, at=(0, 0)):
    return np.array([[*at, each] for each in storeys], float)


def plan(places, goals):
    places, moved = places.copy(), []
    while (move := MODEL.next_move(places, goals, None)) is not None:
        others = np.delete(places, move.object, 0)
        offsets = others - places[move.object]
        assert not ((np.hypot(*offsets.T[:2]) < 0.9) & (offsets[:, 2] > 0)).any(), "it is covered"
        assert np.abs(others - move.place).max(1).min() > 0.9, "that place is taken"
        places[move.object] = move.place
        moved.append(move.object)
        assert len(moved) < 20
    assert places == pytest.approx(goals, abs=0.4)
    return moved


def test_it_finds_the_fewest_moves():
    apart = np.array([[3, 0, 0], [-3, 3, 0], [-3, -3, 0.0]])
    assert plan(apart, tower([1, 0, 2])) == [1, 0, 2]
    assert plan(tower([0, 2, 1]), tower([0, 1, 2])) == [1, 2, 1, 2]
    sussman = np.array([[3, 0, 0], [0, 0, 0], [3, 0, 1.0]])
    assert plan(sussman, tower([2, 1, 0], at=(-3, 0))) == [2, 1, 0]


def test_it_first_clears_a_cube_that_the_palm_could_not_reach_beside_the_tower():
    places = np.array([[0, 0, 0], [3, 3, 0], [-3, 3, 0], [0, 2.6, 0.0]])
    moves = plan(places, tower([0, 1, 2, 3]))
    assert moves.count(3) == 2 and moves.index(3) < moves.index(1)


@given(
    st.permutations(range(4)), st.permutations(range(4)), st.sampled_from([(0, 0), (1, 0), (3, 2)])
)
def test_any_tower_becomes_any_other(start, goal, at):
    assert len(plan(tower(start, at), tower(goal))) <= 8


def test_the_reward_by_hand():
    spaces = ss.make_environment("skillstack/Arm-v0").spaces
    skill = level(tiny_sac, command=ss.Placement(), objectives={"place": ss.Place})
    top = ss.Hierarchy(spaces, {"skill": skill}).top
    here, held = torch.tensor([0.4, 0.0, 0.1]).expand(4, 3), torch.tensor([[1.0], [0], [0], [0]])
    gaps = torch.tensor([0.04, 0.08, 0.08, 0.04])[:, None].expand(4, 8)
    seen = {"position": here, "hand": here, "object": held.expand(4, 11), "gripper": gaps}
    commands = top.interface.command.from_user(
        torch.cat([here, torch.tensor([[0.0], [0], [1], [1]])], 1)
    )
    batch = TensorDict(next_observation=seen, command=commands, batch_size=[4])
    assert top.objectives["place"].reward(batch) == pytest.approx([1.5, 0.3, 1.3, 0.325], abs=1e-4)


@pytest.mark.long_run
def test_it_learns_to_reach_for_the_cube():
    environment = ss.make_environment("skillstack/Arm-v0", 32, kwargs={"seconds": 1.5})
    learner = partial(
        tiny_sac, observations=["gripper", "object", "position", "hand"], updates_per_step=0.1
    )
    skill = level(
        learner,
        command=ss.Placement(letting_go=0),
        objectives={"place": ss.Place},
        discount=0.8,
        termination_probability=0.1,
    )
    policy, env = (
        ss.Policy(trained(environment, 12_000, skill=skill)),
        gymnasium.make_vec("skillstack/Arm-v0", 8),
    )
    seen, _ = env.reset(seed=0)
    for _ in range(25):
        seen, *_ = env.step(policy.act(seen, [0.4, 0.0, 0.1]))
    assert np.linalg.norm(seen["object"][:, :3], axis=1).mean() < 0.07  # it starts 0.3 m away


def test_the_packaged_skill_places_and_lets_go():
    policy, env = ss.load("skillstack/arm_skills"), ss.load_environment("skillstack/arm_skills")
    seen, _ = env.reset(seed=0)
    for command, height in [([0.35, 0.1, 0.2], 0.2), ([0.35, 0.1, 0.2, 1], 0.02)]:
        for _ in range(35):
            seen, *_ = env.step(policy.act(seen, command))
        assert env.unwrapped.data.body("cube0").xpos[2] == pytest.approx(height, abs=0.02)


def test_towers_are_built_rebuilt_and_mended(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("benchmarks.arms.TOWERS", 6)
    train(tmp_path / "run", "experiment=arm_stack", "levels.skill.load=skillstack/arm_skills")
    assert towers(tmp_path / "run", 3, wrong_order=1.0) > 0.8
    assert towers(tmp_path / "run", 3, knock=True) > 0.8
    capsys.readouterr()
    main(["eval", str(tmp_path / "run"), "--json", "--episodes=2"])
    assert json.loads(capsys.readouterr().out)["success_rate"] == 1
    opened = open_run(tmp_path / "run", "cpu", trust=False)
    distances = plane(sample_episodes(opened.config, opened.stack, 1, seed=0)).paths[0][:, 1]
    assert distances[0] > 0.2 > 0.06 > distances[-1]
