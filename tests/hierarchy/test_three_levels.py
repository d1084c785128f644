from functools import partial

import pytest

from skillstack import Goal, Goals, evaluate, make_environment
from tests.parts import level, skill_level, stored_rows, tiny_sac, trained


@pytest.mark.long_run
def test_task_goal_and_skill_levels_learn_together_with_instances_out_of_step():
    environment = make_environment("skillstack/PointMass-v0", 32)
    sac = partial(tiny_sac, updates_per_step=1 / 32, initial_temperature=0.01)
    goal = level(
        partial(sac, observations=["body", "position"]),
        command=Goals([-5, -5], [5, 5]),
        objectives={"goal": Goal},
        control_interval=4,
        discount=0.9,
    )
    skill = skill_level(partial(sac, hide=["position"]), termination_probability=0.4, discount=0.8)
    stack = trained(environment, 16_000, task=level(sac, discount=0.9), goal=goal, skill=skill)
    assert len(stored_rows(stack.top)["duration"].unique()) > 10
    # Metres along x, of 4.6 at most. It takes all three levels.
    assert evaluate(stack, environment, 16)["return_mean"] > 2.5
