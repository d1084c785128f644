import itertools

import gymnasium
import numpy as np
import pytest
import torch

from skillstack import (
    Decision,
    Discrete,
    Hierarchy,
    Learner,
    Sphere,
    evaluate,
    load,
    make_environment,
)
from skillstack.envs.tasks.ant import AntTask
from skillstack.levels.objectives.coverage import coverage
from skillstack.reports.maps import outcome
from skillstack.training.evaluation import run_episodes, summarize
from skillstack.training.skill_metrics import collapse_warnings, skill_metrics, skill_warnings
from tests.command_line import refusal, train
from tests.parts import Obedient, level, tiny_ppo


class Constant(Learner):
    def __init__(self, interface):
        super().__init__(interface.groups(None))
        self.size = interface.action.size

    def act(self, observation, command, memory, explore):
        return Decision(torch.full((len(command), self.size), 0.5), memory)


@pytest.mark.parametrize(("size", "cells"), [(1, 2), (2, 3), (3, 4)])
def test_coverage_counts_cells_on_either_side_of_the_start(size, cells):
    places = torch.tensor([[0, 0, 0], [0.2, 0, 0], [-0.3, 0, 0], [-0.2, 0.3, 0], [0.1, 0, 0.9]])
    assert coverage([7.1 + places[:, :size]], cell_size=0.5) == cells


def test_a_line_gets_a_warning_and_a_circle_does_not():
    def measured(height):
        paths = [torch.stack([0 * x, x * torch.tensor([1, height])]) for x in Sphere(2).sweep(8)]
        return skill_metrics(Sphere(2), paths, paths, 1.0)

    assert measured(0.25)["evenness"] == pytest.approx(0.25)
    assert collapse_warnings(measured(0.25)) and not collapse_warnings(measured(1))


def test_a_level_with_no_skill_objective_gets_every_metric():
    """The point goes 4.6 m along each half-axis, and so through 5 cells of each."""
    environment = make_environment("skillstack/PointMass-v0", 4)
    stack = Hierarchy(environment.spaces, {"only": level(Obedient, command=Sphere(2))})
    figures = evaluate(stack, environment, 4)
    assert figures["distance_mean"] == pytest.approx(4.6, abs=0.1) and figures["evenness"] > 0.95
    assert 17 <= figures["coverage"] <= 21
    assert evaluate(stack, environment, 4, cell_size=100)["coverage"] <= 4


@pytest.mark.parametrize(
    ("name", "size"), [("HalfCheetah", 1), ("Hopper", 1), ("Swimmer", 2), ("Ant", 2)]
)
def test_gymnasiums_bodies_are_measured_by_the_root_that_they_hide(name, size):
    def episodes(hidden, groups):
        kwargs = {"exclude_current_positions_from_observation": hidden, "max_episode_steps": 30}
        environment = make_environment(f"{name}-v5", 2, kwargs=kwargs, groups=groups)
        stack = Hierarchy(environment.spaces, {"only": level(Constant, command=Discrete(2))})
        return run_episodes(stack, environment, 2)

    observed = episodes(False, {"position": list(range(size))})
    for hidden, shown in zip(episodes(True, {}), observed, strict=True):
        assert hidden.path_name == "root position" and shown.path.std() > 0
        torch.testing.assert_close(hidden.path, shown.path)


def test_metras_ant_is_gymnasiums_with_its_position_and_no_termination():
    ours, theirs = gymnasium.make("skillstack/MetraAnt-v0"), gymnasium.make("Ant-v5").unwrapped
    np.testing.assert_equal(ours.unwrapped.model.actuator_gear, theirs.model.actuator_gear)
    assert ours.unwrapped.dt == theirs.dt and gymnasium.spaces.flatdim(ours.observation_space) == 29
    ours.reset(seed=0), ours.action_space.seed(0)
    ends = [ours.step(ours.action_space.sample())[2:4] for _ in range(200)]
    assert ends == [(False, False)] * 199 + [(False, True)]


@pytest.mark.parametrize(("sign", "least", "most"), [(1, 0.15, 0.5), (-1, 0, 1e-6)])
def test_the_block_moves_only_if_it_is_pushed(sign, least, most):
    env = gymnasium.make("skillstack/Push-v0")
    observation, _ = env.reset(seed=0)
    towards = -observation["body"][:2] / 0.15
    for _ in range(15):
        observation, *_ = env.step(sign * towards)
    assert least <= np.linalg.norm(observation["position"]) <= most


def test_random_starts_cover_nothing_and_settling_is_no_line():
    paths = [torch.stack([x, x + torch.tensor([0, 0, 1e-3])]) for x in 5 * torch.randn(16, 3)]
    figures = skill_metrics(Sphere(2), paths, paths, 1.0)
    assert figures["coverage"] == 1 and not collapse_warnings(figures)


def test_lengths_count_each_step_of_a_repeated_action():
    environment = make_environment("skillstack/PointMass-v0", 2, action_repeat=4)
    stack = Hierarchy(environment.spaces, {"only": level(Obedient, command=Sphere(2))})
    assert evaluate(stack, environment, 2)["length_mean"] == 50
    assert evaluate(stack, environment, 2, max_steps=20)["length_mean"] == 20


@pytest.mark.parametrize("options", [{}, {"vectorization_mode": "sync"}])
def test_episodes_that_end_on_the_back_are_counted_and_named(options, monkeypatch):
    starts, draw = itertools.cycle([[0, 1, 0, 0], [0, 0, 0, 1]]), AntTask.draw_start

    def every_second_one_upside_down(task, random):
        (start := draw(task, random)).qpos[3:7] = next(starts)
        return start

    monkeypatch.setattr(AntTask, "draw_start", every_second_one_upside_down)
    environment = make_environment("skillstack/Ant-v0", 4, **options)
    stack = Hierarchy(environment.spaces, {"only": level(tiny_ppo, command=Sphere(2))})
    episodes = run_episodes(stack, environment, 4, max_steps=3)
    figures = summarize(stack, episodes)
    assert figures["flipped_rate"] == 0.5 and "on its back" in skill_warnings(figures)[0]
    assert sum("on its back" in outcome(each) for each in episodes) == 2


def test_the_control_suites_joint_angles_are_not_taken_for_a_place(tmp_path):
    pytest.importorskip("dm_control")
    command = [
        "experiment=skills",
        "env.id=dm_control/cartpole-swingup-v0",
        "env.num_envs=1",
        "steps=0",
    ]
    assert "env.groups.joints=position" in refusal("train", f"run_dir={tmp_path}", *command)
    train(tmp_path, *command, "env.groups.joints=position")
    assert "joints" in load(tmp_path).stack.acting_groups
