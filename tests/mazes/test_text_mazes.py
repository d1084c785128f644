import json
import shutil

import gymnasium
import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from skillstack import SkillstackError
from skillstack.commands.cli import main
from skillstack.envs.tasks.maze_map import MazeMap, read_maze
from tests.command_line import ROOT, refusal, train

BEND = "#####\n#S..#\n###.#\n#G..#\n#####\n"


def written(folder, content=BEND):
    (path := folder / "my maze.txt").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return path


def test_a_map_looks_as_its_text_does():
    maze = MazeMap(BEND)
    assert (maze.starts.tolist(), maze.goals.tolist()) == ([[1, -1]], [[1, -3]])
    assert maze.longest_route == 6 and [1, -2, 1.5, 0.5] in maze.walls().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + BEND,
        BEND.replace("\n", "\r\n"),
        f"\n\n{BEND}\n \n",
        BEND.replace("\n", " \t\n  "),
        BEND[:-1],
    ],
)
def test_a_map_as_editors_save_it_is_the_same(text, tmp_path):
    assert np.array_equal(read_maze(written(tmp_path, text)).cells, MazeMap(BEND).cells)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BEND.replace("###.#", "###."), "ragged: row 3 has 4 cells"),
        (BEND.replace("S", "."), "no start"),
        (BEND.replace("G", "."), "no goal"),
        (BEND.replace("###.#", "#####"), "no way through from the S at row 2, column 2"),
        ("S#\n#G", "corner"),
        (BEND.replace("S.", "Sx"), "Row 2 has 'x' in column 3"),
        ("\n", "empty"),
        ("S" + 64 * "." + "G", "at most 64 by 64"),
        (BEND.encode("utf-16"), "not UTF-8"),
        pytest.param(100_000 * "#", "at most 64 by 64", id="huge"),
    ],
)
def test_a_bad_map_gets_one_message(content, message, tmp_path):
    with pytest.raises(SkillstackError, match=f"my maze.txt.*{message}"):
        gymnasium.make("skillstack/Maze-v0", maze=written(tmp_path, content))


@given(st.integers(1, 5), st.lists(st.sampled_from("..#"), min_size=18, max_size=18))
def test_a_map_is_taken_just_if_there_is_a_way_and_its_walls_close_it(width, marks):
    cells = np.resize(marks, (4, width))
    cells[0, 0], cells[-1, -1] = "S", "G"
    text, regions = "\n".join(map("".join, cells)), ndimage.label(cells != "#")[0]
    if regions[0, 0] != regions[-1, -1]:
        with pytest.raises(SkillstackError, match="no way"):
            MazeMap(text)
        return
    walls = MazeMap(text).walls()
    for (row, column), mark in np.ndenumerate(np.pad(cells, 1, constant_values="#")):
        inside = (np.abs(walls[:, :2] - [column - 1, 1 - row]) < walls[:, 2:]).all(1)
        assert inside.sum() == (mark == "#")


def test_walls_stop_the_robot_and_the_goal_ends_the_episode(tmp_path):
    env = gymnasium.make("skillstack/Maze-v0", maze=written(tmp_path), cell=1.0, seconds=8)
    (observation, _), body, still = env.reset(seed=0), env.unwrapped, np.zeros(12)
    assert observation["goal"].tolist() == [1, -3] and body.task.time_limit == 200
    for _ in range(20):
        body.data.qvel[:2] = 0, -1.5
        _, reward, *_ = env.step(still)
        assert body.data.qpos[1] > -1.5 and reward == 0
    env.reset(seed=0)
    body.data.qpos[:2] = 1.2, -3
    mujoco.mj_forward(body.model, body.data)
    assert env.step(still)[1:] == (
        1,
        True,
        False,
        {"success": True, "reward_terms": {"arrival": 1}},
    )
    with pytest.raises(SkillstackError, match="robot's diameter"):
        gymnasium.make("skillstack/Maze-v0", cell=0.2)


def test_a_run_keeps_its_maze_and_draws_it(tmp_path):
    maze, run = written(tmp_path), tmp_path / "run"
    command = (
        *("experiment=robot_maze", f"maze={maze}", "env.num_envs=2", "env.kwargs.seconds=1"),
        f"levels.skill.load={ROOT / 'tests/stored/format_2/robot'}",
        *("levels.task.learner.warmup_decisions=4", "evaluation.episodes=2"),
    )
    train(run, *command, "steps=60")
    written(tmp_path, BEND.replace("G.", ".G"))
    assert "env.kwargs.maze names has changed" in refusal("train", f"run_dir={run}", *command)
    train(run, "steps=80")
    maze.unlink()
    main(["play", str(moved := shutil.move(run, tmp_path / "moved")), "--no-video"])
    assert (moved / "play/map.png").stat().st_size > 10_000
    page = (moved / "play/explorer.html").read_text()
    found = json.loads(page.split('type="application/json">')[1].split("</script>")[0])["map"]
    assert len(found["walls"]) == 8 and found["episodes"][0]["route"][-1] == [1.56, -4.68]
    assert "no maze file" in refusal("train", f"run_dir={run}", *command)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("#", "1").replace(".", "0"),
        lambda text: text.replace(".", " "),
        lambda text: "".join(f"  {row}\n" for row in text.replace(".", " ").splitlines()),
        lambda text: "\n".join(map(", ".join, text.replace("#", "1").replace(".", "0").split())),
        lambda text: "\n".join(map(" ".join, text.split())),
    ],
)
def test_other_usual_marks_give_the_same_map(retype):
    text = (ROOT / "skillstack/envs/tasks/maze.txt").read_text()
    np.testing.assert_array_equal(MazeMap(retype(text)).cells, MazeMap(text).cells)


def test_a_map_whose_walls_are_0_is_refused():
    with pytest.raises(SkillstackError, match="edge is all 0"):
        MazeMap("00000\n0S1G0\n00000")
