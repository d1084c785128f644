"""`skillstack motion`, and runs that were given motions."""

import json
import math
from pathlib import Path

import pytest
from PIL import Image

import skillstack
from skillstack.commands.cli import main
from tests.clips import CAPTURES, SPEED, bvh, saved
from tests.command_line import refusal, train, weights

QUICK = ["env.num_envs=8", "evaluation.count=0", "evaluation.episodes=2", "evaluation.max_steps=3"]


def test_it_says_what_it_read_and_draws_each_clip(tmp_path, capsys):
    saved(tmp_path, bvh("daz", up="+z", rate=100, t_pose=True), "clips/a/$walk_{$.bvh")
    saved(tmp_path, name="clips/b/$walk_{$.bvh")
    main(["motion", str(tmp_path / "clips"), "--json", "--out", str(tmp_path / "out")])
    first, second = json.loads(capsys.readouterr().out)["clips"]
    expected = {"frames": 202, "frame_rate": 100, "up": "+z", "skipped_frames": 1, "joints": 10}
    assert first.items() >= expected.items()
    assert first["matched"]["left_knee"] == "lShin"
    assert first["speed"] == pytest.approx(SPEED, abs=0.01)
    assert first["degrees"]["leg_joint"] == pytest.approx([-60, -10], abs=1)
    assert first["preview"] != second["preview"]
    assert len(Image.open(first["preview"]).getcolors(10**6)) > 100


def described(capsys, out, *arguments):
    main(["motion", *map(str, arguments), "--json", "--out", str(out)])
    return {Path(each["file"]).stem: each for each in json.loads(capsys.readouterr().out)["clips"]}


def with_root_pitch(pitches):
    """The walk, with the root's Xrotation set in some frames."""
    lines = bvh().splitlines()
    for frame, pitch in pitches.items():
        values = lines[frame - 121].split()
        lines[frame - 121] = " ".join([*values[:4], str(pitch), *values[5:]])
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("pitches", "warning"),
    [
        ({20 + n: 45 * n for n in range(8)}, "glitch"),
        (
            {n: 80 * math.sin(math.pi * n / 120) ** 6 for n in range(121)},
            "counts the pose as a fall",
        ),
    ],
)
def test_frames_that_cannot_be_learned_are_named_and_left_out(pitches, warning, tmp_path, capsys):
    clip = saved(tmp_path, with_root_pitch(pitches))
    assert warning in described(capsys, tmp_path, clip)["walk"]["warnings"][0]
    train(tmp_path / "run", "experiment=walker_style", f"motions={clip}", *QUICK, "steps=0")
    assert warning in capsys.readouterr().err
    reference = skillstack.load(tmp_path / "run").stack.reference
    assert len(reference.clip_source) == 4 and 50 < len(reference.qpos) < 2 * 61
    assert reference.qpos[:, 2].abs().max() < 1.1 and reference.qvel[:, 2].abs().max() < 5


def test_motion_before_a_jump_is_no_calibration_pose_and_two_poses_are(tmp_path, capsys):
    header, frames = bvh().split("Frame Time: 0.0166667\n")
    rest = ["0 " * len(frames.split("\n")[0].split())]
    for name, lines in {
        "looped": frames.splitlines() * 2,
        "posed": ["0 500 " + rest[0][4:], *rest, *frames.splitlines()],
    }.items():
        timing = f"{header.replace('121', str(len(lines)))}Frame Time: 0.0166667"
        saved(tmp_path, "\n".join([timing, *lines]), f"clips/{name}.bvh")
    clips = described(capsys, tmp_path, tmp_path / "clips")
    assert clips["looped"]["skipped_frames"] == 0 and "glitch" in clips["looped"]["warnings"][0]
    assert clips["posed"]["skipped_frames"] == 2 and not clips["posed"]["warnings"]


def test_a_backward_walk_has_a_negative_speed_and_a_warning(tmp_path, capsys):
    clip = saved(tmp_path, bvh(speed=-SPEED))
    assert described(capsys, tmp_path, clip)["walk"]["speed"] == pytest.approx(-SPEED, abs=0.01)
    train(tmp_path / "run", "experiment=walker_style", f"motions={clip}", *QUICK, "steps=0")
    assert "moves backwards" in capsys.readouterr().err


def test_a_name_in_a_joint_map_must_be_in_some_clip(tmp_path, capsys):
    clips = [saved(tmp_path, bvh(rig, seconds=0.3), f"{rig}.bvh") for rig in ("daz", "max")]
    mapping = ["--joint-map", saved(tmp_path, "names: {left_knee: lShin}", "map.yaml")]
    assert len(described(capsys, tmp_path, *clips, *mapping)) == 2
    assert "no BVH file given has such a joint" in refusal("motion", clips[1], *mapping)
    style = ["experiment=walker_style", f"motions={clips[1]}", f"joint_map={mapping[1]}"]
    assert "has such a joint" in refusal("train", f"run_dir={tmp_path / 'run'}", *style)


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="SKILLSTACK_CAPTURES has no motion capture")
def test_makehumans_knees_bend(tmp_path, capsys):
    (clip,) = described(capsys, tmp_path, CAPTURES / "makehuman_walk.bvh").values()
    assert clip["matched"]["right_knee"] == "LoLeg_R"
    assert clip["degrees"]["leg_joint"][0] == pytest.approx(-66, abs=2)


def test_a_bad_clip_ends_in_one_message_and_claims_no_folder(tmp_path):
    clip = saved(tmp_path, bvh()[:-900])
    assert "cut short" in refusal("motion", clip, "--out", tmp_path / "out")
    settings = ["experiment=walker_style", f"motions={clip}", f"run_dir={tmp_path / 'run'}"]
    assert "cut short" in refusal("train", *settings)
    assert list(tmp_path.iterdir()) == [clip]


def test_a_run_resumes_plays_and_serves_a_task_level_after_its_clips_are_gone(tmp_path):
    clip, run = saved(tmp_path, name="my clips/walk.bvh"), tmp_path / "run"
    settings = ["experiment=walker_style", f"motions={clip.parent}", *QUICK]
    train(run, *settings, "steps=40")
    clip.unlink()
    train(run, *settings, "steps=80")
    assert skillstack.load(run).stack.reference.qpos.shape == (2 * 61, 9)

    above = ["experiment=walker_pacer", f"levels.style.load={run}", *QUICK, "steps=240"]
    train(tmp_path / "above", *above, "levels.task.learner.warmup_steps=80")
    assert weights(tmp_path / "above", "style") == weights(run, "style")

    main(["play", str(run), "--no-video"])
    assert (run / "play/style.png").stat().st_size > 10_000


@pytest.mark.parametrize("experiment", ["walker_gaits", "walker_skills"])
def test_the_other_style_experiments_run_on_the_bundled_clips(experiment, tmp_path):
    train(tmp_path, f"experiment={experiment}", *QUICK, "steps=800")
    amp = skillstack.load(tmp_path).stack.top.objectives["amp"]
    assert amp.discriminator.normalizer.count > len(amp.reference.features) > 400
