"""DIAYN, LSD, CSD and CSF."""

import math
from functools import partial

import pytest
import torch
from tensordict import TensorDict
from torch.distributions import Categorical, Normal
from torch.testing import assert_close

from skillstack import CSD, CSF, DIAYN, LSD, Discrete, Interface, Sphere, evaluate, make_environment
from skillstack.core.errors import SkillstackError
from skillstack.levels.objectives.csd import controllability_distance
from skillstack.levels.objectives.csf import contrast
from skillstack.levels.objectives.diayn import log_ratio
from tests.parts import LEARNERS, level, trained

TINY = {"width": 16, "batch_size": 128, "updates_per_step": 0.03, "learning_rate": 3e-3}
METHODS = {
    "diayn": partial(DIAYN, **TINY),
    "lsd": partial(LSD, **TINY, calibration_steps=1000),
    "csd": partial(CSD, **TINY, calibration_steps=1000),
    "csf": partial(CSF, **TINY),
}
PLANE = Interface({"body": 2}, Sphere(2), command=Sphere(2))


def moves(start, move, skill):
    sides = {"observation": {"body": start}, "next_observation": {"body": start + move}}
    return TensorDict(sides | {"command": skill}, [len(start)])


def test_diayns_reward_is_the_log_ratio_of_pytorchs_densities():
    prediction, choice, skill = torch.randn(5, 3), Discrete(3).sample(5), Sphere(3).sample(5)
    expected = Categorical(logits=prediction).log_prob(choice.argmax(-1)) - math.log(1 / 3)
    assert_close(log_ratio(prediction, choice, Discrete(3)), expected)
    expected = (Normal(prediction, 1).log_prob(skill) - Normal(0, 1).log_prob(skill)).sum(-1)
    assert_close(log_ratio(prediction, skill, Sphere(3)), expected)


def test_csds_distance_and_csfs_contrast_by_hand():
    """The stds 2 and 8 have the geometric mean 4, so the errors 1 and 6 count as 2 and 3."""
    move, mean, log_std = torch.tensor([[2.0, 6], [1, 0], [math.log(2), math.log(8)]])
    assert controllability_distance(move, mean, log_std) == pytest.approx((4 + 9) / 2)
    change, others = torch.tensor([[math.log(3), 0]]), torch.tensor([[1.0, 0], [0, 1], [-1, 0]])
    assert contrast(change, others) == pytest.approx(math.log(3 + 1 + 1 / 3))


def test_lsds_map_comes_up_to_its_lipschitz_bound_and_stays_there():
    lsd = METHODS["lsd"](PLANE, spread=False)
    for _ in range(200):
        skill = Sphere(2).sample(256)
        lsd.fit(rows := moves(torch.randn(256, 2), 0.1 * skill, skill))
    before = {name: each.clone() for name, each in lsd.state_dict().items()}
    assert 0.07 < lsd.reward(rows).mean() <= lsd.reward(rows).max() < 0.105
    assert_close(lsd.state_dict(), before, rtol=0, atol=0)


def test_the_states_units_are_fixed_after_calibration():
    lsd, skill = METHODS["lsd"](PLANE), Sphere(2).sample(1000)
    lsd.calibrate(lambda steps, _: [{"body": 2 * torch.randn(steps, 2)}])
    lsd.calibrate(lambda steps, _: [{"body": 9 * torch.randn(steps, 2)}])
    lsd.fit(moves(50 * torch.randn(1000, 2), skill, skill))
    far = lsd.representation.state({"body": torch.tensor([200.0, -200])})
    assert_close(far, torch.tensor([100.0, -100]), rtol=0.1, atol=0)


def test_calibration_lengthens_its_episodes_until_something_moves():
    lsd = METHODS["lsd"](PLANE)
    with pytest.raises(SkillstackError, match="never changed body"):
        lsd.calibrate(lambda steps, _: [{"body": torch.ones(steps, 2)}])
    lsd.calibrate(lambda steps, length: [{"body": (length - 10) * torch.randn(steps, 2)}])
    assert lsd.representation.normalizer.std.tolist() == pytest.approx([90, 90], rel=0.1)


def test_those_units_do_not_depend_on_the_number_of_environments():
    def deviations(num_envs):
        only = level(LEARNERS["ppo"], objectives={"lsd": LSD}, command=Sphere(2))
        environment = make_environment("skillstack/PointMass-v0", num_envs)
        lsd = trained(environment, 0, only=only).top.objectives["lsd"]
        assert environment.steps == 0
        return lsd.representation.normalizer.std

    assert_close(deviations(10), deviations(100), rtol=0.2, atol=0)


def test_csfs_steps_settle_where_its_loss_is_least():
    """For Δφ = c z on a circle, the loss 5 log I0(c) - c is least at c = 0.41."""
    csf = METHODS["csf"](PLANE, spread=False)
    for _ in range(300):
        skill = Sphere(2).sample(256)
        csf.fit(rows := moves(10 * torch.randn(256, 2), skill, skill))
    assert csf.reward(rows).mean().item() == pytest.approx(0.41, abs=0.05)


@pytest.mark.parametrize(
    ("command", "learner"), [(Sphere(2), "ppo"), (Discrete(4), "sac")], ids=["sphere", "discrete"]
)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.long_run(but=["diayn-discrete", "lsd-sphere", "csd-sphere", "csf-sphere"])
def test_each_finds_skills_that_part_on_the_point_mass(method, command, learner):
    environment, on_policy = make_environment("skillstack/PointMass-v0", 32), learner == "ppo"
    only = level(
        partial(LEARNERS[learner], **{} if on_policy else {"updates_per_step": 1 / 16}),
        command=command,
        objectives={method: METHODS[method]},
        discount=0.8,
        termination_probability=0.02,
    )
    figures = evaluate(trained(environment, 12_000 if on_policy else 9000, x=only), environment, 16)
    assert figures["distance_mean"] > 2 and figures["evenness"] > 0.5
