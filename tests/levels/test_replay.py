import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tensordict import TensorDict

from skillstack import SkillstackError
from skillstack.core.transitions import NO_TRANSITION
from skillstack.levels.replay import Replay
from skillstack.runs.store.tensor_files import load_tree, save_tree
from tests.environments import clocks
from tests.parts import level, trained

# For each tick, which of three instances write, and whether each row ends its episode.
TICKS = st.lists(st.dictionaries(st.integers(0, 2), st.booleans(), min_size=1), min_size=1)


@given(before=TICKS, after=TICKS, capacity=st.integers(3, 12), length=st.integers(1, 5))
def test_a_window_is_what_one_instance_did_next_in_one_episode_also_after_a_load(
    tmp_path_factory, before, after, capacity, length
):
    written, clock, previous = [], [[0, 0], [0, 0], [0, 0]], torch.full((3,), NO_TRANSITION)

    def write(replay, ticks):
        for tick in ticks:
            ids, facts = list(tick), [(instance, *clock[instance]) for instance in tick]
            written.extend(facts)
            rows = TensorDict({"clock": torch.tensor(facts)}, [len(ids)])
            previous[ids] = replay.add(rows, previous[ids])
            for instance, ends in tick.items():
                episode, t = clock[instance]
                clock[instance] = [episode + 1, 0] if ends else [episode, t + 1]
                previous[instance] = NO_TRANSITION if ends else previous[instance]

    def check(replay):
        kept, windows = set(written[-capacity:]), replay.sample(200, length)
        assert {tuple(row) for row in windows["clock"][0].tolist()} == kept
        for facts, valid in zip(windows["clock"].unbind(1), windows["valid"].T, strict=True):
            instance, episode, t = facts[0].tolist()
            following = [(instance, episode, t + k) for k in range(length)]
            assert [tuple(row) for row in facts[valid].tolist()] == sorted(kept & set(following))

    original, loaded = (Replay(capacity, lambda rows: rows) for _ in range(2))
    write(original, before)
    check(original)
    stem = tmp_path_factory.mktemp("replay") / "state"
    save_tree(original.training_state(), stem)
    loaded.load_training_state(load_tree(stem))
    check(loaded)
    write(loaded, after)
    check(loaded)


def test_episodes_are_sampled_in_proportion_to_their_length():
    replay = Replay(2000, lambda rows: rows)
    for length in (2, 10, 990):
        previous = torch.tensor([NO_TRANSITION])
        for t in range(length):
            row = {"length": torch.tensor([length]), "last": torch.tensor([t == length - 1])}
            previous = replay.add(TensorDict(row, [1]), previous)
    starts = replay.sample(200_000, length=3)[0]
    for length in (2, 10, 990):
        chosen = starts["length"] == length
        assert abs(chosen.float().mean() / (length / 1002) - 1) < 0.15
        assert starts["last"][chosen].any()


def test_a_window_stops_where_its_command_does():
    stack = trained(clocks({"length": 7}, {"length": 5}), 60, only=level(control_interval=3))
    windows = stack.top.replay.sample(300, length=4)
    clock, valid = windows["observation", "body"], windows["valid"]
    left = torch.where(clock[0, :, 0] == 0, 7, 5) - clock[0, :, 2]
    complete = clock[0, :, 1] < 4
    expected = torch.minimum(3 - clock[0, :, 2] % 3, left)
    assert valid.sum(0)[complete].tolist() == expected[complete].tolist()


def test_recent_rows_are_the_newest_across_the_seam():
    replay = Replay(5, lambda rows: rows)
    for t in range(7):
        replay.add(TensorDict({"t": torch.tensor([t])}, [1]), torch.tensor([NO_TRANSITION]))
    assert set(replay.sample_recent(100, newest=3)["t"].tolist()) == {4, 5, 6}


@given(ticks=TICKS, capacity=st.integers(3, 12), newest=st.integers(1, 12))
def test_a_rollout_links_each_row_to_what_its_instance_did_next(ticks, capacity, newest):
    replay, previous = Replay(capacity, lambda rows: rows), torch.full((3,), NO_TRANSITION)
    following = {}
    for tick in ticks:
        ids = list(tick)
        serials = replay.add(TensorDict({"id": torch.tensor(ids)}, [len(ids)]), previous[ids])
        following |= dict(zip(previous[ids].tolist(), serials.tolist(), strict=True))
        previous[ids] = torch.where(torch.tensor(list(tick.values())), NO_TRANSITION, serials)
    first = max(replay.written - newest, 0)
    if replay.written - first > capacity:
        with pytest.raises(SkillstackError, match="does not fit"):
            replay.since(first)
        return
    rollout, wanted = replay.since(first), range(first, replay.written)
    assert rollout["serial"].tolist() == list(wanted)
    expected = [following[each] - first if each in following else NO_TRANSITION for each in wanted]
    assert rollout["successor"].tolist() == expected
