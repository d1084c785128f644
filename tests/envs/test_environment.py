from functools import partial

import pytest
import torch
from gymnasium.vector import SyncVectorEnv

from skillstack import Environment, SkillstackError, make_environment
from tests.environments import Faulty


@pytest.mark.parametrize("env_id", ["skillstack/PointMass-v0", "skillstack/Ant-v0"])
def test_five_seeds_of_four_instances_are_twenty_streams(env_id):
    environment = make_environment(env_id, 4)
    starts = [environment.reset(seed)["position"] for seed in (0, 1, 2, 3, 4, 0)]
    assert len(torch.cat(starts).unique(dim=0)) == 20
    assert torch.equal(starts[0], starts[-1])


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("observation", r"observation\['position'\] is not finite: entry 1 of instance 1 is NaN"),
        ("reward", "the reward of instance 1 is not finite"),
    ],
)
def test_a_nan_is_reported_with_its_instance_key_and_step(part, message):
    environment = Environment(SyncVectorEnv([Faulty, partial(Faulty, part, at=2)]))
    environment.reset(0)
    environment.step(torch.zeros(2, 2))
    with pytest.raises(SkillstackError, match=f"step 4: {message}"):
        environment.step(torch.zeros(2, 2))
