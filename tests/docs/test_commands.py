"""Each page's commands run in their order, for a few steps, on files like a user's."""

import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from skillstack.runs.store.folder import RunFolder
from tests.arms.files import urdf
from tests.clips import bvh, saved
from tests.command_line import ROOT
from tests.docs.pages import PAGES, blocks, commands, run_briefly

# test_programs.py runs these, and checks what they learn.
ELSEWHERE = [f"docs/{x}.md" for x in ("tutorial", "extending", "planning", "stacks", "export")]
# What a page tells its reader to train first, on another page.
BEFORE = {"docs/mazes.md": ["skillstack train experiment=robot_skills robot=go2.xml"]}
MY_MODULE = """
import gymnasium, numpy as np
from gymnasium.wrappers import TransformObservation

def flat(name, *keys):
    join = lambda obs: np.concatenate([obs[key] for key in keys])
    space = gymnasium.spaces.Box(-np.inf, np.inf, (2 * len(keys),))
    return lambda: TransformObservation(gymnasium.make(name), join, space)

gymnasium.register("MyEnv-v0", flat("skillstack/PointMass-v0", "position", "body"))
gymnasium.register("MyGoalEnv-v0", flat("skillstack/PointGoal-v0", "position", "body", "goal"))
"""


def write_a_users_files():
    Path("my_module.py").write_text(MY_MODULE)
    shutil.copy(ROOT / "skillstack/envs/tasks/maze.txt", "my_maze.txt")
    shutil.copy(ROOT / "skillstack/sim/legged/quadruped.xml", "go2.xml")
    shutil.copy(ROOT / "skillstack/sim/humanoid/humanoid.xml", "g1.xml")
    urdf(Path(), "mimic").rename("so101.urdf")
    Path("rewards.py").write_text(blocks("python", "docs/pretraining.md")[0])
    for name in ("crate.xml", "ledge.xml"):
        shutil.copy(ROOT / "docs" / name, name)
    Path("push.py").write_text(blocks("python", "docs/worlds.md")[0])
    for folder in ("my_walks", "my_runs"):
        Path(folder).mkdir()
        saved(Path(folder), bvh(arms=True, seconds=1))


def write_a_robots_clip():
    standing = gymnasium.make("skillstack/Humanoid-v0").unwrapped
    standing.reset(seed=0)
    np.savetxt("walk.csv", [standing.data.qpos] * 30, delimiter=",")


@pytest.mark.parametrize("page", [x for x in PAGES if commands(x) and x not in ELSEWHERE])
def test_a_pages_commands_run(page, early_updates, monkeypatch):
    # MuJoCo has been imported, and so can no longer choose its OpenGL.
    monkeypatch.setattr("skillstack.reports.opengl.choose_backend", lambda: False)
    text = "".join(blocks("sh", page))
    if "ogbench" in text or "multitask" in text or "dm_control" in text:
        pytest.importorskip("dm_control")
    write_a_users_files()
    if "walk.csv" in text:
        write_a_robots_clip()
    for command in BEFORE.get(page, []) + commands(page):
        run_briefly(command)
    runs = [RunFolder(x.parent) for x in Path().rglob("config.yaml")]
    assert runs and all(x.checkpoint().env_steps >= x.read_config()["steps"] for x in runs)
