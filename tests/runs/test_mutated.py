"""Whatever has been done to a stored run, opening it runs none of its code, changes nothing outside
it, and ends in a result or a message. SKILLSTACK_EXHAUSTIVE=1 tries 2,000 changes."""

import json
import os
import shutil
import sys
import zipfile
from contextlib import chdir, suppress

import pytest
import yaml
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

import skillstack
from skillstack.commands.cli import main
from tests.command_line import ROOT

RUNS = ["scene", "point_skills", "walker_gaits", "humanoid_track", "multitask", "scene_maze"]
CALL = "{_target_: numpy.savetxt, fname: OUTSIDE/ran, X: [1]}"
YAML_VALUES = [
    *(CALL, f"[{CALL}]", f"!!pairs [a: {CALL}]", f"!!omap [a: {CALL}]", "!!set {a, b}"),
    "!!python/object/apply:os.mkdir [OUTSIDE/ran]",
    *("!!binary aGk=", "2001-01-01", "&a [*a]", "[" * 2000, "9" * 5000, "'${oc.env:HOME}'"),
    *("planted.Task", "'planted:Env-v0'", "'this:Env-v0'", "'pip.__main__:Env-v0'"),
    *("OUTSIDE/mine.txt", "../outside", "/dev/zero", "''", "csv", "'???'", '"a\\0b"'),
    *("null", "true", "-1", "0", "0.5", ".nan", ".inf", "1000000000000", "[]", "{}", "[[1]]"),
    *("[1, a]", "{1: 2}", "{../../outside/task: {}}"),
]
JSON_VALUES = [None, True, -1, 0, 0.5, 10**12, "", "../../outside", [], [[1]], {}, {"a": 1}]
WRITTEN = [
    *(
        "play",
        "play/explorer.html",
        "play/paths.png",
        "config.yaml",
        "config.yaml.partial",
        ".lock",
    ),
    *("csv", "csv/scalars", "csv/scalars/a.csv", "csv/texts/hparams0.txt", "tensorboard"),
    *("checkpoints/partial", "checkpoints/partial/levels", "checkpoints/96", "origin.json"),
]


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node[:2]):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


def replace_one(draw, tree, value):
    found = list(places(tree))
    parent, key = found[draw(st.integers(0, 10**6)) * 7919 % len(found)]
    note(f"{key} = {value!r}")
    parent[key] = value


def change_the_config(draw, run, outside):
    config = yaml.safe_load((run / "config.yaml").read_text()) | {"logger": "csv"}
    value = draw(st.sampled_from(YAML_VALUES)).replace("OUTSIDE", str(outside))
    replace_one(draw, config, "HERE")
    (run / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False).replace("HERE", value))


def change_a_json_file(draw, run, outside):
    path = draw(st.sampled_from([run / "origin.json", *run.glob("checkpoints/*/checkpoint.json")]))
    replace_one(draw, tree := json.loads(path.read_text()), draw(st.sampled_from(JSON_VALUES)))
    path.write_text(json.dumps(tree))


def change_the_robots_settings(draw, run, outside):
    if (path := run / "robot.mjz").exists():
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        tree = json.loads(files["skillstack.json"])
        replace_one(draw, tree, draw(st.sampled_from(JSON_VALUES)))
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (files | {"skillstack.json": json.dumps(tree)}).items():
                archive.writestr(name, content)


def plant_a_link(draw, run, outside):
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("logger: tensorboard", "logger: csv"))
    link, target = (
        run / draw(st.sampled_from(WRITTEN)),
        draw(st.sampled_from(["mine.txt", "", "new"])),
    )
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.exists():
        link.replace(outside / "mine.txt")
    is_hard = target == "mine.txt" and draw(st.booleans())
    (link.hardlink_to if is_hard else link.symlink_to)(outside / target)


def replace_a_file(draw, run, outside):
    path = draw(
        st.sampled_from(sorted(x for x in run.rglob("*.*") if x.stem not in ("actions", "figures")))
    )
    kind = draw(st.sampled_from(["gone", "cut", "huge", "pipe", "endless", "folder"]))
    if kind in ("cut", "huge"):
        os.truncate(path, path.stat().st_size // 2 if kind == "cut" else 10**11)
        return
    path.unlink()
    if kind != "gone":
        {"pipe": os.mkfifo, "folder": os.mkdir, "endless": lambda x: x.symlink_to("/dev/zero")}[
            kind
        ](path)


CHANGES = [change_the_config]
CHANGES += [change_a_json_file, change_the_robots_settings, plant_a_link, replace_a_file]
FOREIGN = ("planted", "this", "pip.__main__")
COMMANDS = [
    "eval . --episodes 1 --max-steps 2",
    "compare . --episodes 1 --max-steps 2",
    "play . --no-video",
    "export . --out ../results/policy.onnx",
    "share . --out ../results/copy",
    "plot . --out ../results/curves.png",
    "train run_dir=. steps=96",
]


def contents(folder):
    return {each: each.is_file() and each.read_bytes() for each in folder.rglob("*")}


@settings(
    max_examples=400 if os.environ.get("SKILLSTACK_EXHAUSTIVE") else 3, phases=[Phase.generate]
)
@given(st.data())
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_run_runs_no_code_and_touches_nothing_else(change, tmp_path_factory, data):
    home = tmp_path_factory.mktemp("mutated")
    name = data.draw(st.sampled_from(RUNS))
    run = shutil.copytree(ROOT / "tests/stored/format_2" / name, home / "run")
    (outside := home / "outside").mkdir()
    (outside / "mine.txt").write_text("0,1\nmine\n")
    config = yaml.safe_load((run / "config.yaml").read_text())
    config["evaluation"] |= {"episodes": 1, "max_steps": 2}
    (run / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    change(data.draw, run, outside)
    (run / "planted.py").write_text(f"open({str(outside / 'ran')!r}, 'w')")
    before = contents(outside)

    with chdir(run), pytest.MonkeyPatch.context() as patch:
        for name in FOREIGN:
            patch.delitem(sys.modules, name, raising=False)
        # The conversion comes after all reading, and takes seconds.
        patch.setattr("skillstack.commands.export.export", lambda *_: [])
        for command in COMMANDS:
            note(command)
            try:
                main(command.split())
            except SystemExit as stop:
                assert stop.code.startswith("Error: ")
        with suppress(skillstack.SkillstackError):
            skillstack.load(run)
        assert not [name for name in FOREIGN if name in sys.modules]
    assert contents(outside) == before
    assert {each.name for each in home.iterdir()} <= {"run", "outside", "results"}
    shutil.rmtree(home)
