import pytest
import torch
from torch.testing import assert_close

from skillstack import MPPI, Box, Discrete, SkillstackError
from skillstack.world_models.search import rollout_return


@pytest.mark.parametrize(
    ("terminated", "expected"),
    [([0, 0, 0], 1 + 1 + 1 + 10), ([0, 1, 0], 1 + 1), ([1, 0, 0], 1), ([0, 0, 1], 3)],
)
def test_nothing_counts_after_an_imagined_termination(terminated, expected):
    rewards, value = torch.tensor([1.0, 2, 4]), torch.tensor(80.0)
    assert rollout_return(rewards, torch.tensor(terminated).bool(), value, 0.5) == expected


def test_each_instance_finds_its_own_best_sequence_and_keeps_the_rest_of_it():
    best = torch.rand(2, 5, 1, 2) * 1.6 - 0.8
    search = MPPI(horizon=2, samples=256, elites=16, iterations=6, min_std=0.01)
    action, plan = search(
        lambda actions: -(actions - best).square().sum((0, 3)), Box(2), torch.zeros(5, 2, 2)
    )
    assert_close(action, best[0, :, 0], atol=0.06, rtol=0)
    assert_close(plan, torch.stack([best[1, :, 0], torch.zeros(5, 2)], 1), atol=0.06, rtol=0)


def test_a_seed_wins_where_no_sample_would():
    needle = torch.rand(1, 3, 1, 6)

    def score(actions):
        return 100.0 * (actions == needle).all(-1)[0]

    action, _ = MPPI(horizon=1)(score, Box(6), torch.zeros(3, 1, 6), seeds=needle)
    assert_close(action, needle[0, :, 0])


def test_the_search_starts_from_the_last_plan():
    search = MPPI(horizon=1, min_std=0, max_std=1e-4)
    action, _ = search(lambda actions: actions[0, ..., 0], Box(1), torch.full((1, 1, 1), -0.5))
    assert action.item() == pytest.approx(-0.5, abs=0.01)


def test_discrete_choices():
    worth = torch.tensor([1.0, 5, 2])
    action, _ = MPPI(horizon=1)(lambda each: each[0] @ worth, Discrete(3), torch.zeros(2, 1, 3))
    assert action.tolist() == [[0, 1, 0]] * 2


def test_impossible_settings_are_refused():
    with pytest.raises(SkillstackError, match="elites"):
        MPPI(samples=4, elites=5)
