"""Data sets: what is read from them, what is refused, and what `record` writes."""

import json

import gymnasium
import minari
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import skillstack as ss
from skillstack.commands.cli import main
from skillstack.datasets import column
from skillstack.datasets.dataset import FileRows, action_space_of, read_episodes
from skillstack.envs.spaces import EnvSpaces
from skillstack.levels.recorded import Recorded
from tests.command_line import refusal


def counting(lengths):
    """Each observation is its episode and its time, and each action a tenth of that time."""
    rows = np.array(
        [[n, t, t == length - 1] for n, length in enumerate(lengths) for t in range(length)], float
    )
    return {"observations": rows[:, :2], "actions": rows[:, 1:2] / 10, "terminals": rows[:, 2]}


def rows_of(path):
    episodes = read_episodes(path)
    return FileRows(
        episodes, EnvSpaces.of(episodes.observation_space, action_space_of(episodes), {})
    )


@given(st.lists(st.integers(1, 6), min_size=1, max_size=5).filter(lambda x: max(x) > 1))
def test_no_transition_or_window_spans_two_trajectories(tmp_path_factory, lengths):
    np.savez(path := tmp_path_factory.mktemp("data") / "a.npz", **counting(lengths))
    rows = rows_of(path)
    assert len(rows) == sum(lengths) - len(lengths)
    batch = Recorded(rows, ["body"], ss.Box(0), 1.0).sample(64, 3)
    before, after = batch["observation", "body"], batch["next_observation", "body"]
    assert (after - before == torch.tensor([0, 1])).all() and not batch["terminated"].any()
    assert (before[1:] == after[:-1])[batch["valid"][1:]].all()
    assert batch["action"][..., 0].numpy() == pytest.approx(before[..., 1].numpy() / 10, abs=1e-6)


def test_any_way_of_saving_gives_the_same_rows(tmp_path):
    arrays = counting([3, 4])
    odd = {
        "observations": np.asfortranarray(arrays["observations"].astype(">f8")),
        "actions": arrays["actions"][:, 0],
        "terminals": arrays["terminals"].astype(bool)[:, None],
        "qpos": np.zeros(3),
    }
    np.savez(tmp_path / "a.npz", **arrays)
    np.savez_compressed(tmp_path / "b.npz", **odd)
    first, second = (rows_of(tmp_path / x).take(torch.arange(5)) for x in ("a.npz", "b.npz"))
    torch.testing.assert_close(first, second, equal_nan=True)


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"terminals": None}, "lacks terminals"),
        ({"actions": np.zeros((6, 1))}, "one row for each step"),
        ({"terminals": np.ones(7)}, "holds no transition"),
        ({"terminals": np.arange(7)}, "terminals must be 1"),
        ({"terminals": np.zeros((7, 3))}, "end to end"),
        ({"action_repeat": 0.5}, "Its action_repeat"),
        ({"action_repeat": np.full(700, 2)}, "must be one number"),
        ({"timeouts": np.zeros(7)}, "D4RL"),
        (
            {"observations": np.array([[0, 0]] * 4 + [[0, np.nan]] * 3)},
            "not finite, first in row 4",
        ),
        ({"observations": np.array([{}] * 7)}, "rows of numbers"),
        ({"observations": np.zeros((7, 5))}, "has the shape (2,)"),
        ({"actions": np.zeros((7, 2))}, "actions have the shape (2,)"),
        ({"actions": np.full((7, 1), 3.0)}, "actions go from 3 to 3"),
    ],
)
def test_a_wrong_data_set_gets_one_message(change, cause, tmp_path):
    np.savez(
        path := tmp_path / "a.npz",
        **{x: y for x, y in (counting([3, 4]) | change).items() if y is not None},
    )
    settings = "experiment=svg", "env.id=MountainCarContinuous-v0", f"data={path}"
    assert cause in refusal("train", *settings, f"run_dir={tmp_path / 'run'}")
    assert not (tmp_path / "run").exists()


def test_a_damaged_or_missing_one_too(tmp_path):
    np.savez(path := tmp_path / "a.npz", **counting([30]))
    path.write_bytes(path.read_bytes()[:300])
    for data, cause in [(path, "damaged"), (tmp_path / "none", "There is no data set")]:
        assert cause in refusal(
            "train", "experiment=pretrain", f"data={data}", f"run_dir={tmp_path / 'run'}"
        )


@pytest.fixture
def recorded(skills_run, tmp_path):
    main(
        [
            "record",
            str(skills_run),
            f"--out={tmp_path / 'point-v0'}",
            "--steps=130",
            "--noise=0.3",
            "--max-steps=50",
        ]
    )
    return tmp_path / "point-v0"


def test_minari_reads_what_record_writes_and_the_steps_are_real(recorded, skills_run, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(recorded.parent))
    data = minari.load_dataset("point-v0")
    assert (data.total_steps, [len(each) for each in data]) == (130, [50, 50, 30])
    env, episode = gymnasium.make("skillstack/PointMass-v0"), data[1]
    assert episode.truncations.tolist() == [False] * 49 + [True]
    moves = np.diff(episode.observations["position"], axis=0)
    assert episode.rewards == pytest.approx(moves[:, 0], abs=1e-5)
    assert all(each in env.action_space for each in episode.actions)
    taken = rows_of(recorded).take(torch.arange(50, 100))
    assert taken["next_observation"]["body"].numpy() == pytest.approx(
        episode.observations["body"][1:]
    )
    assert "exists already" in refusal("record", skills_run, "--out", recorded)


def test_the_environment_that_a_data_set_names_is_never_made(recorded):
    metadata = json.loads((file := recorded / "data/metadata.json").read_text())
    del metadata["action_space"]
    file.write_text(json.dumps(metadata | {"env_spec": gymnasium.spec("Pendulum-v1").to_json()}))
    with pytest.raises(ss.SkillstackError, match="must state observation_space and action_space"):
        read_episodes(recorded)


@pytest.mark.parametrize("shape", [(0,), (5,), (3, 200)])
def test_a_large_column_gives_the_rows_that_are_asked_for(monkeypatch, shape):
    monkeypatch.setattr(column, "CHUNK_BYTES", 8)
    rows, stored = np.arange(3000.0).reshape(-1, 3), column.Column((3,), np.dtype(float))
    stored.append(rows)
    indices = np.random.default_rng(0).integers(len(rows), size=shape)
    np.testing.assert_array_equal(stored[indices], rows[indices], strict=True)
