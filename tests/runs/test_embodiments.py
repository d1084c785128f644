"""A level is refused another body, and a run never takes an edited file for its own."""

import json
import shutil

import gymnasium
import onnx
import pytest

from skillstack.commands.cli import main
from skillstack.runs.store.folder import RunFolder
from tests.clips import bvh, saved
from tests.command_line import QUICK, ROOT, refusal, train
from tests.robots.files import written

SHORT = ["env.num_envs=2", "steps=4", "evaluation.count=0"]
HEAVIER = 'mass="4.9"', 'mass="9.9"'


@pytest.fixture(scope="module")
def skills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skills")
    train(folder / "run", "experiment=robot_skills", f"robot={written(folder)}", *SHORT)
    return folder / "run"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("env.kwargs.robot=HEAVIER", "differs in its masses"),
        ("env.kwargs.pose={knee:-1.0}", "differs in its pose"),
        ("env.kwargs.stiffness=55", "actuators"),
        ("env.kwargs.rate=50", "rate was 25 Hz and is now 50"),
        ("env.action_repeat=2", "action_repeat was 1 and is now 2"),
    ],
)
def test_frozen_skills_are_refused_another_body(change, message, skills, tmp_path):
    change = change.replace("HEAVIER", str(written(tmp_path, *HEAVIER)))
    goals = ["experiment=robot_goals", f"levels.skill.load={skills}", change]
    assert message in refusal("train", f"run_dir={tmp_path / 'run'}", *goals)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "change",
    [
        "env.kwargs.robot=skillstack/quadruped env.kwargs.randomize=true env.kwargs.fall_tilt=50",
        "env.kwargs.rate=50 levels.skill.transfer=true",
        "env.kwargs.rate=50 levels.skill.frozen=false",
    ],
)
def test_the_same_robot_under_another_name_or_another_on_purpose_is_taken(change, skills, tmp_path):
    train(tmp_path, "experiment=robot_goals", f"levels.skill.load={skills}", *change.split())
    assert RunFolder(tmp_path).exists


@pytest.mark.parametrize(
    ("run", "change"),
    [
        ("scene", "experiment=robot_goals env.kwargs.robot=skillstack/quadruped"),
        ("box_skills", "experiment=ant_goals env.action_repeat=2 env.kwargs.gear=150"),
    ],
)
def test_a_level_of_format_2_knows_its_body_too(run, change, tmp_path):
    load = f"levels.skill.load={ROOT / 'tests/stored/format_2' / run}"
    assert "the robot differs" in refusal("train", f"run_dir={tmp_path}", *change.split(), load)


def test_other_entries_under_the_same_name_are_refused(tmp_path):
    pendulum = [*QUICK, "env.id=Pendulum-v1", "steps=0"]
    train(tmp_path / "old", *pendulum, "env.position=[0,1]")
    new = f"run_dir={tmp_path / 'new'}", f"levels.skill.load={tmp_path / 'old'}"
    message = refusal("train", *new, *pendulum, "env.position=[1,0]")
    assert "'position' was the entries [0, 1] and is now [1, 0]" in message


def test_features_in_another_order_than_a_level_was_trained_with_are_refused(tmp_path):
    load = f"levels.task.load={ROOT / 'tests/stored/format_2/joystick'}"
    typed = "+levels.task.objectives.track.features=[velocity,turn]"
    message = refusal("train", f"run_dir={tmp_path}", "experiment=sac", "env.id=any", load, typed)
    assert "in the order ['turn', 'velocity']" in message


def return_of(run, capsys):
    main(["eval", str(run), "--json", "--episodes=2", "--max-steps=5"])
    return json.loads(capsys.readouterr().out.splitlines()[-1])["return_mean"]


def test_each_task_keeps_its_robot(tmp_path, capsys):
    tasks = [f"env.tasks.{x}.kwargs.robot={written(tmp_path, name=f'{x}.xml')}" for x in "ab"]
    command = ["experiment=sac", "env.id=skillstack/Robot-v0", *tasks, *SHORT]
    train(run := tmp_path / "run", *command)
    before = return_of(run, capsys)
    written(tmp_path, *HEAVIER, name="b.xml")
    assert return_of(run, capsys) == before
    assert "env.tasks.b.kwargs.robot names has changed" in refusal(
        "train", f"run_dir={run}", *command
    )


def test_without_its_archive_a_run_takes_only_the_unchanged_file(tmp_path, capsys):
    train(run := tmp_path / "run", "experiment=robot_skills", f"robot={written(tmp_path)}", *SHORT)
    before = return_of(run, capsys)
    (run / "robot.mjz").unlink()
    assert return_of(run, capsys) == before
    written(tmp_path, *HEAVIER)
    for command in [("eval", run), ("train", f"run_dir={run}", "steps=8")]:
        assert "robot.mjz is missing" in refusal(*command)


def test_a_changed_joint_map_of_a_tracking_run_is_refused(tmp_path):
    command = ["experiment=humanoid_track", f"joint_map={tmp_path / 'map.yaml'}", *SHORT]
    saved(tmp_path, "leg_length: 0.8", "map.yaml")
    train(run := tmp_path / "run", *command)
    saved(tmp_path, "leg_length: 0.9", "map.yaml")
    assert "joint_map names has changed" in refusal("train", f"run_dir={run}", *command)


def test_motions_that_are_named_again_for_a_loaded_level_are_read_again(tmp_path):
    saved(tmp_path, bvh(seconds=0.5), "clips/a.bvh")
    style = ["experiment=walker_style", f"motions={tmp_path / 'clips'}", *SHORT]
    train(tmp_path / "old", *style)
    saved(tmp_path, bvh(seconds=0.5), "clips/b.bvh")
    train(
        tmp_path / "new", *style, f"levels.style.load={tmp_path}/old", "levels.style.frozen=false"
    )
    weights = RunFolder(tmp_path / "new").checkpoint().weights["style"]
    assert len(weights["objectives.amp.reference.clip_source"]) == 4


class OwnTask(gymnasium.Env):
    """A user's environment with a robot inside, of which it shows nothing."""

    def __init__(self):
        self.inner = gymnasium.make("skillstack/Robot-v0")
        self.observation_space, self.action_space = (
            self.inner.observation_space,
            self.inner.action_space,
        )
        self.reset, self.step = self.inner.reset, self.inner.step


def metadata(run, tmp_path):
    main(["export", str(run), "--out", str(tmp_path / "policy.onnx")])
    return {x.key: json.loads(x.value) for x in onnx.load(tmp_path / "policy.onnx").metadata_props}


def test_an_export_describes_the_robot_also_from_a_users_own_environment(tmp_path, monkeypatch):
    monkeypatch.setitem(
        gymnasium.registry, "Own-v0", gymnasium.envs.registration.EnvSpec("Own-v0", OwnTask)
    )
    repeated = [*SHORT, "env.action_repeat=2"]
    train(tmp_path / "skills", "experiment=robot_skills", "env.kwargs.armature=0.02", *repeated)
    above = ["experiment=ant_goals", "env.id=Own-v0", "levels.task.learner.reward=null"]
    above += ["levels.task.learner.observations=[position]", f"levels.skill.load={tmp_path}/skills"]
    train(tmp_path / "own", *above, *repeated)
    shutil.rmtree(tmp_path / "skills")
    found = metadata(tmp_path / "own", tmp_path)
    assert found["rate"] == 12.5 and found["armature"] == [0.02] * 12
