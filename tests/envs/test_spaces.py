import json

import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from skillstack import SkillstackError
from skillstack.envs.spaces import EnvSpaces

VECTOR, ACTION = spaces.Box(-np.inf, np.inf, (6,)), spaces.Box(-1, 1, (1,))


def through_json(env_spaces):
    return EnvSpaces.from_json(json.loads(json.dumps(env_spaces.to_json())))


def test_actions_are_rescaled_to_the_bounds():
    action = spaces.Box(np.float32([0, -3]), np.float32([10, 1]))
    actions = torch.tensor([[-1.0, -1], [0, 0], [1, 1]])
    native = through_json(EnvSpaces.of(VECTOR, action, {})).to_native(actions)
    assert native.tolist() == [[0, -3], [5, -1], [10, 1]]
    assert native.dtype == np.float32


def test_discrete_actions_keep_their_start():
    env_spaces = through_json(EnvSpaces.of(VECTOR, spaces.Discrete(3, start=-1), {}))
    assert env_spaces.to_native(torch.eye(3)).tolist() == [-1, 0, 1]


@given(st.lists(st.integers(-8, 7), max_size=7))
def test_a_cut_either_shares_out_every_entry_or_is_refused(indices):
    entries = [index % 6 for index in indices]
    if (
        not indices
        or len(set(entries)) < len(entries)
        or not -6 <= min(indices) <= max(indices) < 6
    ):
        with pytest.raises(SkillstackError, match=r"env\.position"):
            EnvSpaces.of(VECTOR, ACTION, {"position": indices})
        return
    groups = through_json(EnvSpaces.of(VECTOR, ACTION, {"position": indices})).to_groups(
        np.arange(6)
    )
    assert groups.pop("position").tolist() == [entries]
    rest = [entry for values in groups.values() for entry in values[0].tolist()]
    assert rest == sorted(set(range(6)) - set(entries))


def test_a_dict_gives_groups_whatever_its_entries():
    space = spaces.Dict(
        height=spaces.Box(0, 9, ()),
        gear=spaces.Discrete(3, start=1),
        arm=spaces.Dict(tip=spaces.Box(0, 9, (1, 2))),
    )
    env_spaces = through_json(EnvSpaces.of(space, ACTION, {"position": "arm_tip"}))
    groups = env_spaces.to_groups({"height": 4.0, "gear": 3, "arm": {"tip": [[7, 8]]}})
    expected = {"gear": [[0, 0, 1]], "height": [[4]], "position": [[7, 8]]}
    assert {name: values.tolist() for name, values in groups.items()} == expected


@pytest.mark.parametrize(
    ("observation", "action", "message"),
    [
        (VECTOR, spaces.Box(0, 5, (2,), int), "needs floats"),
        (VECTOR, spaces.Tuple([ACTION]), "a Box, a Discrete"),
        (spaces.Text(5), ACTION, "not supported"),
    ],
)
def test_other_spaces_are_refused(observation, action, message):
    with pytest.raises(SkillstackError, match=message):
        EnvSpaces.of(observation, action, {})


@given(st.integers(0, 7), st.integers(0, 7))
def test_a_range_of_a_dicts_entry_is_either_cut_out_or_refused(start, stop):
    space, groups = spaces.Dict(state=VECTOR), {"body": f"state[{start}:{stop}]"}
    if not start < stop <= 6:
        with pytest.raises(SkillstackError, match="out of range: state has 6 entries"):
            EnvSpaces.of(space, ACTION, groups)
        return
    cut = through_json(EnvSpaces.of(space, ACTION, groups)).to_groups({"state": np.arange(6)})
    assert cut.pop("body").tolist() == [list(range(start, stop))]
    rest = [entry for values in cut.values() for entry in values[0].tolist()]
    assert rest == [*range(start), *range(stop, 6)]
