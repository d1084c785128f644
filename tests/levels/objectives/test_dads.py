import copy
import math
from dataclasses import replace
from functools import partial

import pytest
import torch
from tensordict import TensorDict
from torch.testing import assert_close

from skillstack import (
    DADS,
    Box,
    Discrete,
    Hierarchy,
    SkillstackError,
    Sphere,
    Trainer,
    evaluate,
    make_environment,
)
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.coverage import distances
from skillstack.levels.objectives.dads import skill_reward
from skillstack.levels.objectives.skills import SPREAD_STD, whitening
from skillstack.levels.offers import LearnerOffer
from skillstack.networks import penalties
from tests.parts import skill_level, stored_rows, tiny_ppo, tiny_sac, tiny_tdmpc2, trained

PLAIN = {"normalize": False, "offset": 0, "spread": False}


def dads(skills=Sphere(2), effect=((1.0, 0), (0, 1)), **settings):  # noqa: B008
    """An objective whose model predicts the change `effect` @ skill."""
    objective = DADS(Interface({"position": 2}, Box(2), command=skills), **settings)
    objective.skill_model.offsets.data.zero_()
    objective.skill_model.linear.weight.data = torch.tensor(effect)
    return objective


def moves(changes, skills):
    changes, skills = torch.as_tensor(changes).float(), torch.as_tensor(skills).float()
    facts = {
        "observation": {"position": torch.ones_like(changes)},
        "next_observation": {"position": 1 + changes},
        "command": skills,
        "env_reward": torch.zeros(len(skills)),
    }
    return TensorDict(facts, [len(skills)])


def reward(objective, rows):
    torch.manual_seed(0)
    return objective.reward(rows).detach()


@pytest.fixture
def rows():
    return moves(torch.randn(50, 2), Sphere(2).sample(50))


def test_the_papers_reward():
    assert skill_reward(torch.tensor(0.0), torch.tensor([0.0, -1, -2])) == pytest.approx(
        0.6910, 1e-4
    )


@pytest.mark.parametrize("spread", [False, True])
def test_the_reward_reaches_log_l_plus_one_and_never_exceeds_it(spread):
    objective = dads(**PLAIN | {"spread": spread}, std=0.01, prior_samples=7)
    skills = Sphere(2).sample(500)
    assert reward(objective, moves(skills, skills)).max() == pytest.approx(math.log(8), abs=1e-3)


def test_discrete_skills_are_each_counted_once():
    effect = ((0, 2**0.5, 0), (0, 0, 2.0))  # log q is 0, -1 and -2 above its constant at no change
    objective = dads(Discrete(3), effect, **PLAIN, std=1)
    expected = torch.tensor([0.6910, -0.3090, -1.3090])
    assert_close(reward(objective, moves([[0, 0]] * 3, torch.eye(3))), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("normalize", [False, True])
def test_scale_reaches_the_learner(rows, normalize):
    rewards = []
    for scale in (1, 0.25):
        torch.manual_seed(0)
        objective = dads(normalize=normalize, scale=scale)
        objective.fit(rows)
        rewards.append(reward(objective, rows))
    assert rewards[0].std() > 0.1
    assert_close(rewards[1], 0.25 * rewards[0])


def test_the_normalised_reward_has_unit_spread_around_its_offset():
    objective = dads(offset=3, relabel_fraction=0, learning_rate=0)
    many = moves(torch.randn(2000, 2), Sphere(2).sample(2000))
    objective.fit(many)
    std, mean = torch.std_mean(reward(objective, many))
    assert (mean.item(), std.item()) == pytest.approx((3, 1), abs=0.1)


def test_it_keeps_that_spread_when_a_new_run_widens_the_model_again():
    objective = dads(relabel_fraction=0, learning_rate=0, std={"start": 3, "end": 1, "steps": 1})
    skills = Sphere(2).sample(2000)
    many = moves(skills + torch.randn(2000, 2), skills)
    objective.skill_model.std.move_to(1)
    for _ in range(10):
        objective.fit(many)
    objective.skill_model.std.move_to(0)
    assert reward(objective, many).std() < 0.3
    objective.begin_run()
    objective.fit(many)
    assert reward(objective, many).std().item() == pytest.approx(1, abs=0.15)


def test_a_whole_number_std_is_the_same_as_a_float(rows):
    assert torch.equal(reward(dads(std=1), rows), reward(dads(std=1.0), rows))


def test_the_reward_can_scale_with_std(rows):
    assert_close(reward(dads(std=3, scale_with_std=True), rows), 3 * reward(dads(std=3), rows))


def test_clip_limits_follow_their_schedules_and_warm_up_pays_nothing():
    limit = {"start": 1, "end": 0, "steps": 1000}
    settings = {"warmup_steps": 200, "clip_min": -0.1, "clip_max": limit, "scale": 100}
    environment = make_environment("skillstack/PointMass-v0", 10)
    for steps, expected in [(190, [0, 0]), (500, [-0.1, 0.5])]:
        rewards = trained(environment, steps, skill=skill_level(dads=settings)).top.replay
        assert torch.stack(rewards.sample(500)["reward"].aminmax()).tolist() == pytest.approx(
            expected
        )


@pytest.mark.parametrize("spread", [False, True])
def test_a_nan_reward_is_an_error_and_not_a_clipped_value(rows, spread):
    with pytest.raises(SkillstackError, match="not finite"):
        dads(effect=((torch.nan, 0), (0, 1)), spread=spread).reward(rows)


def test_sampled_rewards_follow_the_model_and_stored_rows_do_not():
    environment = make_environment("skillstack/PointMass-v0", 4)
    level = trained(environment, 200, skill=skill_level()).top
    stored = stored_rows(level).clone()
    samples = []
    for _ in range(2):
        torch.manual_seed(0)
        samples.append(level.replay.sample(64, length=2))
        level.objectives["dads"].skill_model.linear.weight.data.neg_()
    assert (samples[0].exclude("reward") == samples[1].exclude("reward")).all()
    assert (samples[0]["reward"] - samples[1]["reward"]).abs().mean() > 0.5
    assert torch.isin(samples[0]["env_reward"], stored["env_reward"]).all()
    assert (stored_rows(level) == stored).all()
    assert "reward" not in stored.keys()  # noqa: SIM118


def test_relabelling_gives_a_share_of_windows_one_new_skill_each():
    windows = TensorDict({"command": torch.full((3, 8, 2), 9.0)}, [3, 8])
    skills = dads(relabel_fraction=0.25).relabel(windows, replay=None)
    assert (skills[0, :, 0] != 9).sum() == 2
    assert (skills == skills[0]).all()


def test_whitening_evens_out_the_axes_in_use_and_drops_the_rest():
    axes = torch.linalg.qr(torch.randn(3, 3)).Q
    covariance = axes @ torch.diag(torch.tensor([1e-3, 1, 9])) @ axes.T
    matrix = whitening(covariance, rank=2)
    variances = torch.linalg.eigvalsh(matrix @ covariance @ matrix)
    assert_close(variances, SPREAD_STD**2 * torch.tensor([0.0, 1, 1]), atol=2e-3, rtol=0)


def test_with_spread_an_unused_direction_pays_as_much_as_a_used_one():
    collapsed, along_each = ((1.0, 0), (0, 0.05)), moves(torch.eye(2), torch.eye(2))
    settings = PLAIN | {"prior_samples": 4000, "effect": collapsed}
    used, unused = reward(dads(**settings), along_each)
    assert unused < 0.5 * used
    used, unused = reward(dads(**settings | {"spread": True}), along_each).tolist()
    assert unused == pytest.approx(used, rel=0.15)


@pytest.mark.parametrize(("reach", "warned"), [([1, 0.03], True), ([1, 1], False)])
def test_skills_that_keep_to_a_line_are_a_concern(reach, warned):
    objective, diagonal = dads(learning_rate=1e-2), torch.tensor([[1.0, 1], [1, -1]])
    for _ in range(400):
        skills = Sphere(2).sample(128)
        changes = (skills * torch.tensor(reach)) @ diagonal + 0.5 * torch.randn(128, 2)
        objective.fit(moves(changes, skills))
    assert ("collapsed onto a line" in str(objective.concern())) == warned


def test_distances():
    ends = torch.tensor([[math.cos(a), math.sin(a)] for a in torch.arange(0.1, 6.2, math.pi / 4)])
    lengths = torch.tensor([1.0, 5, 5, 5, 5, 5, 5, 9])
    expected = {"distance_mean": 5, "worst_sector_distance": 1, "sectors": 7}
    assert distances(ends * lengths[:, None]) == pytest.approx(expected)
    assert distances(ends[[0, 4]])["worst_sector_distance"] == 0


@pytest.mark.parametrize(
    ("skills", "settings"),
    [(Sphere(2), {}), (Discrete(4), {"components": 2, "learn_std": True, "std": 1})],
)
@pytest.mark.long_run(but=["skills1-settings1"])
def test_a_point_mass_learns_skills_that_go_different_ways(skills, settings):
    environment = make_environment("skillstack/PointMass-v0", 16)
    learner = partial(tiny_tdmpc2, hide=["position"], updates_per_step=1 / 16, entropy_weight=0.01)
    skill = skill_level(learner, skills, settings, discount=0.8, termination_probability=0.05)
    figures = evaluate(trained(environment, 5000, skill=skill), environment, 16)
    assert figures["distance_mean"] > 3  # about 0.5 with random actions
    assert figures["sectors"] >= (3 if isinstance(skills, Discrete) else 7)


def test_it_counts_the_skills_that_explain_a_move_better_than_its_own():
    objective = dads(Discrete(3), ((-1.0, 0, 1), (0, 0, 0)), learning_rate=0)
    changes = [[-1, 0], [1, 0]]  # the nearest skills are 0, 1, 2 and then 2, 1, 0
    assert objective.fit(moves(changes, torch.eye(3)[[0, 2]]))["better_skills"] == 0
    assert objective.fit(moves(changes, torch.eye(3)[[2, 1]]))["better_skills"] == 1.5


@pytest.mark.parametrize("penalty", ["orthogonal", "l2", "spectral"])
def test_each_penalty_reaches_the_skill_model(rows, penalty):
    sizes = []
    for weight in (0, 100):
        torch.manual_seed(0)
        objective = dads(learning_rate=3e-3, **{f"{penalty}_weight": weight})
        for _ in range(20):
            objective.fit(rows)
        first = objective.skill_model.network[0].weight
        sizes.append(getattr(penalties, f"{penalty}_penalty")(first))
    assert sizes[1] < 0.7 * sizes[0]


def test_importance_weights_are_clipped_ratios_and_steer_the_fit():
    rows = moves([[1, 0], [-1, 0]], [[1, 0], [1, 0]])
    interface = Interface({"position": 2}, Box(2), command=Sphere(2))
    interface = replace(
        interface, learner=LearnerOffer(log_importance=lambda rows: torch.tensor([50, 0.5]).log())
    )
    objective = DADS(interface, importance_clip=4.5, learning_rate=0.01, std=1)
    assert objective.importance_weights(rows).tolist() == pytest.approx([4.5, 0.5])
    for _ in range(200):
        objective.fit(rows)
    predicted = objective.skill_model({}, rows["command"][0]).mean[0].item()
    assert predicted == pytest.approx((4.5 - 0.5) / 5, abs=0.02)


def test_importance_weights_stray_from_one_as_rows_age_and_need_a_learner_like_sac():
    environment, settings = make_environment("skillstack/PointMass-v0", 4), {"importance_clip": 10}
    level = trained(environment, 300, skill=skill_level(tiny_sac, dads=settings)).top
    level.learner.pace.load_training_state({"steps": -100})  # no more updates
    Trainer(Hierarchy(environment.spaces, {"skill": lambda _: level}), environment).run(4)
    weights = level.objectives["dads"].importance_weights(stored_rows(level))
    assert (weights[-4:] - 1).abs().mean() < 0.01 < 0.3 < (weights[:100] - 1).abs().mean()
    with pytest.raises(SkillstackError, match="importance_clip needs"):
        trained(environment, 0, skill=skill_level(tiny_ppo, dads=settings))


def test_ppo_gets_its_rollout_under_the_true_skills_from_the_freshly_fitted_model():
    environment = make_environment("skillstack/PointMass-v0", 4)
    once = {"updates_per_step": 1 / 256, "learning_rate": 0.1, "offset": 0}
    stack = Hierarchy(environment.spaces, {"skill": skill_level(tiny_ppo, Discrete(3), once)})
    rollouts = []
    stack.top.learner.update = lambda rollout: rollouts.append(rollout) or {}
    unfitted = copy.deepcopy(stack.top.objectives["dads"])
    Trainer(stack, environment).run(256)
    (rollout,), rows = rollouts, stored_rows(stack.top)
    assert torch.equal(rollout["command"], rows["command"])
    assert_close(rollout["reward"], stack.top.objectives["dads"].reward(rows))
    assert (rollout["reward"] - unfitted.reward(rows)).abs().mean() > 0.1


def test_with_32_d_skills_and_an_exact_model_the_true_skill_beats_a_random_one():
    interface = Interface({"position": 32}, Box(1), command=Sphere(32))
    dads, (skill, other) = DADS(interface, learning_rate=0.0), Sphere(32).sample(2, 2000)
    torch.nn.init.eye_(dads.skill_model.linear.weight)
    no = torch.zeros(2000)
    rows = TensorDict(
        observation={"position": 0 * skill},
        next_observation={"position": skill},
        command=skill,
        env_reward=no,
        batch_size=[2000],
    )
    dads.fit(rows)
    assert (dads.raw_reward(rows, skill) > dads.raw_reward(rows, other)).float().mean() > 0.99
