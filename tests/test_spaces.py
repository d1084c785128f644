import pytest
import torch
from torch.testing import assert_close

from skillstack import Box, Discrete, SkillstackError, Sphere


@pytest.mark.parametrize("space", [Box(3), Sphere(3), Discrete(3)])
def test_samples_are_members_and_favour_no_entry(space):
    samples = space.sample(4000)
    assert_close(space.project(samples), samples)
    assert samples.mean(0).std() < 0.03
    assert samples.std(0).min() > 0.4


def test_projection():
    vector = torch.tensor([3.0, -4.0])
    assert Box(2).project(vector).tolist() == [1, -1]
    assert_close(Sphere(2).project(vector), torch.tensor([0.6, -0.8]))
    assert Discrete(2).project(vector).tolist() == [1, 0]


def test_a_sweep_of_the_plane_is_unit_skills_evenly_spaced():
    expected = torch.tensor([[1.0, 0], [0, 1], [-1, 0], [0, -1]])
    assert_close(Box(2).sweep(4), expected)
    assert_close(Sphere(2).sweep(4), expected)


@pytest.mark.parametrize(
    ("space", "command"),
    [(Sphere(2), [1, 0, 0]), (Box(1), [float("nan")]), (Discrete(3), 3), (Discrete(3), 0.5)],
)
def test_a_command_outside_the_space_is_refused(space, command):
    with pytest.raises(SkillstackError, match="A command for"):
        space.from_user(torch.tensor(command, dtype=torch.float32))


def test_zero_is_projected_onto_the_sphere():
    assert Sphere(3).project(torch.tensor([[0.0, 0, 0], [0, -2, 0]])).tolist() == [
        [1, 0, 0],
        [0, -1, 0],
    ]
