"""A run from someone else is data, and a run that is given away says nothing of its maker."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import skillstack
from skillstack.commands.cli import main
from skillstack.runs.store.folder import RunFolder
from tests.clips import bvh, saved
from tests.command_line import QUICK, ROOT, refusal, train
from tests.robots.files import QUADRUPED, TETRAHEDRON, written

SHORT = ["env.num_envs=2", "steps=4", "evaluation.count=0"]


def edited(run, old, new):
    text = (run / "config.yaml").read_text()
    assert old in text
    (run / "config.yaml").write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("!!pairs [a: {}]", "type pairs"),
        ("!!omap [a: {}]", "type omap"),
        ("[{}]", "would run numpy.savetxt"),
        ("{}", "would run numpy.savetxt"),
    ],
)
def test_no_kind_of_yaml_value_gets_a_call_past_the_gate(form, message, run, tmp_path):
    call = f"{{_target_: numpy.savetxt, fname: '{tmp_path}/ran', X: [1]}}"
    edited(run, "observations: null", f"observations: {form.replace('{}', call)}")
    out, above = ("--out", tmp_path / "a.onnx"), (f"run_dir={tmp_path}/new", *QUICK)
    for command in [
        *(("eval", run), ("play", run), ("export", run, *out), ("compare", run)),
        *(("train", f"run_dir={run}"), ("train", *above, f"levels.skill.load={run}")),
    ]:
        assert message in refusal(*command)
    with pytest.raises(skillstack.SkillstackError, match=message):
        skillstack.load(run)
    assert not (tmp_path / "ran").exists()


def test_a_stored_config_is_never_interpolated(run, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "prior")
    edited(run, "act_with: planner", "act_with: ${oc.env:SECRET}")
    message = refusal("train", f"run_dir={tmp_path}/new", *QUICK, f"levels.skill.load={run}")
    assert "not '${oc.env:SECRET}'" in message


@pytest.mark.parametrize("module", ["myenv", "other.myenv"])
def test_a_module_beside_the_run_needs_trust(module, run, tmp_path, monkeypatch):
    saved(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')", f"{module.replace('.', '/')}.py")
    edited(run, "id: skillstack/PointMass-v0", f"id: {module}:Pendulum-v1")
    monkeypatch.chdir(tmp_path)
    assert "--trust" in refusal("compare", ".") and not (tmp_path / "ran").exists()
    assert "changed since" in refusal("compare", ".", "--trust") and (tmp_path / "ran").exists()


def test_a_module_on_the_python_path_needs_none_and_the_hint_says_which(
    tmp_path, monkeypatch, capsys
):
    entry_point = "skillstack.envs.builtin.point_mass:PointMass"
    register = f"import gymnasium; gymnasium.register('{{}}-v0', '{entry_point}')"
    saved(tmp_path, register.format("OnPath"), "library/on_path.py")
    saved(tmp_path, register.format("Loose"), "loose.py")
    monkeypatch.syspath_prepend(tmp_path / "library")
    monkeypatch.chdir(tmp_path)
    train("a", *QUICK, *SHORT, "env.id=on_path:OnPath-v0")
    train("b", *QUICK, *SHORT, "env.id=loose:Loose-v0")
    main(["eval", "a"])
    said = capsys.readouterr().out
    assert "skillstack eval a, or" in said and "skillstack eval b --trust" in said


@pytest.mark.parametrize(
    "name", ["play/explorer.html", "config.yaml.partial", "csv/scalars/a.csv", ".lock"]
)
def test_a_link_to_a_file_is_not_written_through(name, run, tmp_path):
    mine = saved(tmp_path, "mine", "mine.txt")
    (run / name).parent.mkdir(parents=True, exist_ok=True)
    (run / name).unlink(missing_ok=True)
    (run / name).symlink_to(mine)
    if name.startswith("play"):
        main(["play", str(run), "--no-video"])
        assert "<html" in (run / name).read_text()
    else:
        train(run, "steps=336", "logger=csv")
        assert RunFolder(run).checkpoint().env_steps == 336
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("name", ["play", "tensorboard", "checkpoints/partial"])
def test_a_link_to_a_folder_is_refused(name, run, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    shutil.rmtree(run / name, ignore_errors=True)
    (run / name).symlink_to(mine)
    command = ("play", run) if name == "play" else ("train", f"run_dir={run}", "steps=336")
    assert "is a link" in refusal(*command) and not any(mine.iterdir())


def test_loaded_tensors_do_not_hold_on_to_their_files(run):
    if not (maps := Path("/proc/self/maps")).exists():
        pytest.skip("needs Linux")
    checkpoint = RunFolder(run).checkpoint()
    state = checkpoint.training_state()
    assert state and str(run) not in maps.read_text()


def test_each_packaged_model_is_played_in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("write_plot", "write_explorer", "write_style"):
        monkeypatch.setattr(f"skillstack.runs.media.{name}", lambda *x: x[-1].touch() or [])
    for name in ("ant_skills", "humanoid_style"):
        main(["play", f"skillstack/{name}", "--no-video"])
        assert Path(f"runs/pretrained/{name}/play/paths.png").exists()


def everything_in(folder):
    content = b""
    for file in filter(Path.is_file, folder.rglob("*")):
        content += file.read_bytes()
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                content += b"".join(map(archive.read, archive.namelist()))
    return content


def figures(run, capsys):
    main(["eval", str(run), "--json", "--episodes=1", "--max-steps=5"])
    return json.loads(capsys.readouterr().out.splitlines()[-1])


def test_a_shared_robot_run_has_no_path_and_no_unused_mesh(tmp_path, capsys):
    private = tmp_path / "private_folder"
    nose = saved(private, TETRAHEDRON, "meshes/nose.obj")
    saved(private, "# confidential\n" + TETRAHEDRON, "meshes/spare.obj")
    assets = f'<asset><mesh file="{nose}"/><mesh file="spare.obj"/></asset>'
    robot = written(
        private,
        '<compiler angle="radian"/>',
        f'<compiler angle="radian" meshdir="{private}/meshes"/>{assets}',
        "<freejoint/>",
        '<freejoint/><geom type="mesh" mesh="nose" mass="1" contype="0"/>',
    )
    train(run := private / "run", "experiment=robot_skills", f"robot={robot}", *SHORT)
    main(["share", str(run), "--out", str(copy := tmp_path / "copy")])
    assert "env.kwargs.robot" in capsys.readouterr().out
    expected, content = figures(run, capsys), everything_in(copy)
    assert TETRAHEDRON.encode() in content and not list(copy.rglob("resume.*"))
    assert b"private_folder" not in content and b"confidential" not in content
    shutil.rmtree(private)
    assert figures(copy, capsys) == expected
    assert "exists already" in refusal("share", copy, "--out", copy)


def test_a_shared_style_keeps_its_clips_and_not_their_paths(tmp_path):
    clip = saved(tmp_path, bvh(seconds=0.5), "private_folder/walk.bvh")
    train(run := tmp_path / "run", "experiment=walker_style", f"motions={clip}", *SHORT)
    main(["share", str(run), "--out", str(copy := tmp_path / "copy")])
    assert b"private_folder" not in everything_in(copy)
    before, after = (skillstack.load(each).stack.reference.qpos for each in (run, copy))
    assert len(after) and after.equal(before)


def inflated(path, name, megabytes):
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as member,
    ):
        for _ in range(megabytes):
            member.write(bytes(10**6))


def sparse(path):
    path.touch()
    os.truncate(path, 10**10)
    return path


UNDER_A_CAP = """
import resource, sys, time
import skillstack.commands.compare, skillstack.runs.training, skillstack.envs.builtin.entry_points
from skillstack.commands.cli import main

resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
for line in sys.stdin:
    start = time.process_time()
    try:
        main(line.split())
    except SystemExit as stop:
        print("REFUSED", round(time.process_time() - start), str(stop.code).replace("\\n", " "))
"""


def test_input_past_each_limit_is_refused_in_seconds_and_in_2_gb(tmp_path):
    def stored(name, copy):
        return shutil.copytree(ROOT / "tests/stored/format_2" / name, tmp_path / copy)

    def robot(name, extra):
        text = QUADRUPED.replace("</mujoco>", f"{extra}</mujoco>")
        return f"train run_dir=new experiment=robot_skills robot={saved(tmp_path, text, name)}"

    inflated(stored("scene", "archive") / "robot.mjz", "mesh.stl", 600)
    (clips := stored("humanoid_track", "clips") / "kept_motions.npz").unlink()
    inflated(clips, "frames.npy", 600)
    inflated(tmp_path / "clip.npz", "poses.npy", 600)
    for name in ("config.yaml", "origin.json", "checkpoints/80/checkpoint.json"):
        sparse(stored("svg", Path(name).stem) / name)
    sparse(stored("svg", "weights") / "checkpoints/80/levels/skill/weights.safetensors")
    sparse(stored("scene_maze", "maze") / "kept_maze.txt")
    edited(
        stored("discrete_actions", "deep"),
        "width: 8\n      depth: 2",
        "width: 4096\n      depth: 999",
    )
    aliases = "a0: &a0 [x, x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)
    )
    (stored("svg", "aliases") / "config.yaml").write_text(aliases)
    saved(tmp_path, aliases, "aliases.yaml"), saved(tmp_path, aliases, "own/experiment/mine.yaml")
    for name in ("mesh.stl", "huge.xml", "map.yaml", "walk.bvh", "walk.csv"):
        sparse(tmp_path / name)
    nested = '<replicate count="999">' * 3 + '<geom size="1"/>' + "</replicate>" * 3
    commands = [
        *(f"compare {x}" for x in ("archive", "clips", "config", "origin", "checkpoint")),
        *(f"compare {x}" for x in ("weights", "maze", "deep", "aliases")),
        robot("mesh.xml", '<asset><mesh file="mesh.stl"/></asset>'),
        robot("copies.xml", f"<worldbody>{nested}</worldbody>"),
        robot("field.xml", '<asset><hfield name="a" nrow="30000" ncol="30000"/></asset>'),
        robot("arena.xml", '<size memory="90G"/>'),
        "train run_dir=new experiment=robot_skills robot=huge.xml",
        "train --config-dir own experiment=mine",
        *(f"motion {x} --robot skillstack/humanoid" for x in ("clip.npz", "walk.bvh", "walk.csv")),
        *(f"motion skillstack/walk --joint-map {x}" for x in ("map.yaml", "aliases.yaml")),
    ]
    result = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP],
        input="\n".join(commands),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    refusals = [x.split(" ", 2) for x in result.stdout.splitlines() if x.startswith("REFUSED")]
    assert len(refusals) == len(commands), result.stderr
    for _, seconds, message in refusals:
        assert int(seconds) < 10 and any(x in message for x in ("limit", "at most", "do not fit"))
