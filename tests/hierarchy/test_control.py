import hypothesis
import pytest
import torch
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st

from skillstack import Box, Hierarchy, Trainer
from tests.environments import clocks
from tests.parts import level, stored_rows, trained

every_mode = pytest.mark.parametrize("mode", list(AutoresetMode))


@every_mode
@pytest.mark.parametrize("terminates", [False, True])
def test_no_row_spans_a_reset(mode, terminates):
    rows = stored_rows(trained(clocks({"terminates": terminates}, mode=mode), 6, only=level()).top)
    assert rows["observation", "body"][:, 1:].tolist() == [
        [e, t] for e in (0, 1) for t in (0, 1, 2)
    ]
    assert (rows["next_observation", "body"] - rows["observation", "body"]).tolist() == [
        [0, 0, 1]
    ] * 6
    assert rows["terminated" if terminates else "truncated"].tolist() == [False, False, True] * 2


@every_mode
def test_every_episode_starts_afresh(mode):
    low = level(command=Box(1), control_interval=10)
    stack = trained(clocks({"length": 25}, mode=mode), 75, top=level(), low=low)
    top, low = (stored_rows(each).reshape(3, -1) for each in stack.levels.values())
    assert top["observation", "body"][..., 2].tolist() == [[0, 10, 20]] * 3
    assert top["duration"].tolist() == [[10, 10, 5]] * 3
    # Counter's actions show its memory and its command.
    assert (top["action"][..., 0] * 10_000).round().tolist() == [[0, 110, 220]] * 3
    assert torch.equal(low["command"], top["action"].repeat_interleave(10, dim=1)[:, :25])
    assert (low["action"][..., 0] * 100).floor().tolist() == [[t % 10 for t in range(25)]] * 3


@hypothesis.settings(max_examples=12)
@given(
    settings=st.lists(
        st.fixed_dictionaries({"length": st.integers(1, 13), "terminates": st.booleans()}),
        min_size=4,
        max_size=4,
    ),
    intervals=st.tuples(st.integers(1, 3), st.integers(1, 4)),
    mode=st.sampled_from(list(AutoresetMode)),
)
def test_instances_out_of_step_store_what_each_would_alone(settings, intervals, mode):
    def run(*instances):
        environment = clocks(*instances, mode=mode)
        middle, low = (level(command=Box(1), control_interval=each) for each in intervals)
        stack = Hierarchy(environment.spaces, {"top": level(), "middle": middle, "low": low})
        trainer = Trainer(stack, environment)
        for _ in range(20):
            trainer.step()
        return [stored_rows(each) for each in stack.levels.values()]

    together = run(*settings)
    for instance, each in enumerate(settings):
        for rows, alone in zip(together, run(each | {"instance": instance}), strict=True):
            own = rows[rows["observation", "body"][:, 0] == instance]
            assert own.shape == alone.shape
            assert (own == alone).exclude("serial").all()
    for rows, longest in zip(together, [intervals[0] * intervals[1], intervals[1], 1], strict=True):
        start, end = rows["observation", "body"][:, 2], rows["next_observation", "body"][:, 2]
        assert torch.equal(end - start, rows["duration"].float())
        assert (rows["duration"][~(rows["terminated"] | rows["truncated"])] == longest).all()


@every_mode
@pytest.mark.parametrize(("success_at", "expected"), [(2, [True, False]), (6, [False, True])])
def test_success_at_any_step_of_a_decision_counts(mode, success_at, expected):
    environment = clocks({"length": 6, "success_at": success_at}, mode=mode)
    stack = trained(environment, 12, top=level(), low=level(command=Box(1), control_interval=3))
    assert stored_rows(stack.top)["success"].tolist() == expected * 2
