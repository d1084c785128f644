from functools import partial

import pytest
import torch
from tensordict import TensorDict

from skillstack import Box, Goal, Goals, Hierarchy, Policy, SkillstackError, make_environment
from skillstack.levels.interface import Interface
from tests.environments import clocks
from tests.parts import level, stored_rows, trained

FIELD = Goals([0, -4], [10, 4])


def goal(command=FIELD, **settings):
    return Goal(Interface({"position": 2}, Box(2), command=command), **settings)


def test_it_pays_for_progress_and_arrival_and_releases_on_arrival():
    facts = {
        "observation": {"position": [[2.0, 0], [5, 3]]},
        "next_observation": {"position": [[2.0, 4], [5, 3.5]]},
        "command": [[0.0, 1], [0, 1]],  # the place (5, 4)
    }
    rows, objective = TensorDict(facts, [2]), goal(arrival_reward=10, progress_weight=0.5)
    assert objective.reward(rows).tolist() == [1, 10.25]
    assert objective.releases(rows["next_observation"], rows["command"]).tolist() == [False, True]


def test_hindsight_goals_are_places_reached_later_by_that_instance_under_that_command():
    # The observation, [instance, episode, t], is the place.
    objective = partial(Goal, features=["body"], tolerance=1e-3, lookahead=4)
    only = level(command=Goals([0] * 3, [64] * 3), objectives={"goal": objective})
    top = trained(clocks({"length": 6}, {"length": 3}), 36, only=only).top
    stored, windows = stored_rows(top).clone(), top.replay.sample(2000, length=2)
    kept, relabelled = windows[0, :1000], windows[0, 1000:]
    assert torch.equal(kept["command"], stored["command"][kept["serial"]])
    assert torch.equal(windows["command"][0], windows["command"][1])

    now, reached = relabelled["observation", "body"], 32 * (relabelled["command"] + 1)
    assert torch.equal(reached[:, :2], now[:, :2])
    spans = {(a, t, later) for (a, _, t), later in zip(now.tolist(), reached[:, 2].tolist())}  # noqa: B905
    assert spans == {
        (instance, t, later)
        for instance, length in enumerate([6, 3])
        for t in range(length)
        for later in range(t + 1, min(t + 4, length) + 1)
    }
    assert torch.equal(relabelled["reward"], 1.0 + (reached[:, 2] == now[:, 2] + 1))
    assert (stored_rows(top) == stored).all()


def test_users_give_goals_in_the_observations_units():
    only = level(command=FIELD, objectives={"goal": Goal})
    policy = Policy(Hierarchy(make_environment("skillstack/PointMass-v0").spaces, {"only": only}))
    assert policy._commands([7.5, -4], 1).tolist() == [[0.5, -1]]
    assert FIELD.label(torch.tensor([0.5, -1])) == "7.50, -4.00"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (partial(goal, Box(2)), "command space is Goals"),
        (partial(goal, Goals([0], [1])), "Goals have 1 entries"),
        (partial(goal, tolerance=0), "tolerance"),
        (partial(Goals, [0, 0], [1]), "one length"),
        (partial(Goals, 0, 1), "must be a list"),
        (partial(Goals, [0, 1], [1, 1]), "below"),
    ],
)
def test_mistakes_are_refused(build, message):
    with pytest.raises(SkillstackError, match=message):
        build()
