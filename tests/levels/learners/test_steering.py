"""One `toward` serves every kind of level below."""

from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import skillstack as ss
from skillstack.levels.learners.steering import SteeringSettings, steering_for
from tests.parts import Obedient, level, skill_level, trained

GOALS = "skillstack/PointGoal-v0"


def test_a_compass_reaches_goals_over_dads():
    environment = ss.make_environment(GOALS, 16)
    stack = trained(environment, 1600, skill=skill_level(control_interval=3))
    levels = {"task": level(ss.Compass), "skill": lambda below: stack.top}
    assert (
        ss.evaluate(ss.Hierarchy(environment.spaces, levels), environment, 16)["success_rate"] == 1
    )


@pytest.mark.parametrize(
    ("below", "expected"),
    [
        ({"command": ss.Velocities(max_speed=2)}, [0.24, 0.32]),  # 0.8 m/s, of 2
        ({"command": ss.Goals([-8, -8], [8, 8]), "objectives": {"goal": ss.Goal}}, [0.5, 0.625]),
    ],
)
def test_a_velocity_or_a_goal_by_hand(below, expected):
    levels = {"task": level(ss.Compass), "low": level(Obedient, control_interval=1, **below)}
    policy = ss.Policy(ss.Hierarchy(ss.make_environment(GOALS).spaces, levels))
    action = policy.act({"body": [0, 0], "position": [1, 1], "goal": [4, 5]})
    np.testing.assert_allclose(action, expected, atol=1e-6)


class Moves(ss.SkillDynamics):
    def __init__(self, interface):
        super().__init__(interface.groups(None), interface.groups(None))

    def predict(self, observation, skill):
        return ss.Prediction({"position": observation["position"] + skill}, 1.0)


@pytest.mark.parametrize(
    ("follow_gradient", "cosines"), [(True, (0.99, 1.01)), (False, (0.1, 0.5))]
)
def test_in_64_dimensions_it_points_where_no_random_skill_does(follow_gradient, cosines):
    interface = ss.Interface({"position": 64}, ss.Sphere(64))
    steering = steering_for(
        interface, SteeringSettings(follow_gradient=follow_gradient), Moves(interface)
    )
    targets = 3 * torch.randn(8, 64)
    found = F.cosine_similarity(steering.toward({"position": torch.zeros(8, 64)}, targets), targets)
    assert cosines[0] < found.min() and found.max() < cosines[1]


@pytest.mark.parametrize(("steer_by", "message"), [(None, "nothing"), ("velocity", "no velocity")])
def test_a_level_that_cannot_be_steered_is_refused(steer_by, message):
    levels = {
        "task": level(partial(ss.Compass, steer_by=steer_by)),
        "low": level(Obedient, command=ss.Sphere(2), control_interval=1),
    }
    with pytest.raises(ss.SkillstackError, match=f"offers {message} to steer by"):
        ss.Hierarchy(ss.make_environment(GOALS).spaces, levels)
