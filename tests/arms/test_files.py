"""What is inferred from an arm's file, and what is refused."""

# ruff: noqa: E501  (lines of XML)

import json

import gymnasium
import mujoco
import numpy as np
import pytest
import torch

from skillstack import SkillstackError
from skillstack.commands.cli import main
from skillstack.envs.builtin.grip_check import try_grip
from skillstack.sim.arm.arm import load_arm
from tests.arms.files import changed, urdf
from tests.command_line import refusal

TENDON = (
    '<position name="gripper".*?/>',
    '<general name="gripper" tendon="split" ctrlrange="0 255" gainprm=".125" biasprm="0 -800 -30" inheritrange="0"/>'.replace(
        ' inheritrange="0"', ' biastype="affine"'
    ),
    "<equality>",
    '<tendon><fixed name="split"><joint joint="left_finger" coef=".5"/><joint joint="right_finger" coef=".5"/></fixed></tendon><equality>',
    ' inheritrange="1"',
    "",
)
SCENE = """<mujoco><worldbody><geom type="box" pos=".45 0 .03" size=".3 .4 .03"/>
<body name="block" pos=".42 .05 .075"><freejoint/><geom type="box" size=".015 .015 .015" mass=".03"/></body>
</worldbody></mujoco>"""


def test_the_chain_agrees_with_mujoco():
    arm, random = load_arm(None, 1), np.random.default_rng(0)
    model, entries = arm.scene.model, arm.entries(arm.settings.joints)
    (data := mujoco.MjData(model)).qpos[entries] = angles = random.uniform(-1, 1, 6)
    mujoco.mj_forward(model, data)
    hand = data.body("hand")
    point, expected = (
        hand.xpos + hand.xmat.reshape(3, 3) @ arm.settings.point,
        np.zeros((6, model.nv)),
    )
    mujoco.mj_jac(model, data, expected[:3], expected[3:], point, hand.id)
    pose, jacobian = arm.chain.jacobian(torch.from_numpy(angles))
    assert pose[:3, 3].numpy() == pytest.approx(point)
    assert jacobian.numpy() == pytest.approx(expected[:, entries], abs=1e-9)


@pytest.mark.parametrize("kind", ["hinged", "mimic", "tendon"])
def test_each_kind_of_gripper_holds_a_cube_by_friction(kind, tmp_path):
    arm = load_arm(changed(tmp_path, *TENDON) if kind == "tendon" else urdf(tmp_path, kind), 1)
    assert arm.settings.gripper == {"hinged": ["j6"], "mimic": ["a", "b"]}.get(
        kind, ["left_finger", "right_finger"]
    )
    assert try_grip(arm)[0] is None
    assert any("slabs" in each for each in arm.settings.notes) == (kind == "hinged")


def test_a_weak_gripper_is_found_out(tmp_path):
    assert (
        try_grip(load_arm(changed(tmp_path, "-20 20", "-.1 .1"), 1, overrides={"cube": 0.04}))[0]
        == "it does not lift it"
    )


def test_an_action_moves_the_hand_by_a_step_through_the_files_own_servos():
    env = gymnasium.make("skillstack/Arm-v0").unwrapped
    start = env.reset(seed=0)[0]["hand"]
    for action in [[0, 0, -1, 1]] * 4 + [[0, 0, 0, -1]] * 8:
        seen, *_ = env.step(np.array(action))
    assert seen["hand"] - start == pytest.approx([0, 0, -4 * 0.024], abs=0.003)
    assert seen["gripper"][-2] < 0.002 and env.model.actuator("elbow").gainprm[0] == 240
    assert env.workspace[0, 2] == pytest.approx(env.data.body("cube0").xpos[2], abs=1e-3)


def test_a_scenes_own_table_and_object_are_kept(tmp_path):
    (scene := tmp_path / "scene.xml").write_text(SCENE)
    arm = load_arm(None, 1, scene)
    assert (arm.objects, arm.settings.cube) == (["block"], 0.03)
    assert arm.settings.workspace[0][2] == pytest.approx(0.075) and try_grip(arm)[0] is None
    with pytest.raises(SkillstackError, match="objects is 2, and the arm's world has 1"):
        gymnasium.make("skillstack/ArmStack-v0", scene=scene, objects=2)


def test_its_archive_gives_the_same_arm_at_any_time_step(tmp_path):
    arm = load_arm(urdf(tmp_path, "hinged"), 1)
    (kept := tmp_path / "robot.mjz").write_bytes(arm.packed())
    assert load_arm(kept, 1).settings == arm.settings
    fine = load_arm(kept, 1, overrides={"timestep": 0.00125})
    assert fine.scene.substeps == 40 and fine.scene.dt == pytest.approx(0.05)
    with pytest.raises(SkillstackError, match="cube cannot be changed"):
        load_arm(kept, 1, overrides={"cube": 0.02})


def test_the_command_describes_and_draws_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("skillstack.reports.opengl.choose_backend", lambda: False)
    main(["robot", "skillstack/arm", "cube=0.03", "--json", f"--out={tmp_path}"])
    report = json.loads(capsys.readouterr().out)
    assert report["holds"] and report["cube"] == 0.03 and (tmp_path / "arm.png").exists()


def test_what_cannot_work_is_refused_with_its_cause(tmp_path):
    short = changed(
        tmp_path,
        '<body name="wrist".*</body>\\s*</worldbody>',
        '</body></body></body></body><body pos="1 0 0"><freejoint/><geom type="sphere"/></body></worldbody>',
        "<equality>.*</actuator>",
        "",
    )
    train = "train", f"run_dir={tmp_path / 'run'}"
    for cause, *arguments in [
        ("no gripper", "robot", urdf(tmp_path, "none")),
        ("an arm of 3 joints", "robot", short),
        ("too little for", "robot", "skillstack/arm", "cube=0.1"),
        ("cannot reach all of that", "robot", "skillstack/arm", "workspace=[[1,0,0],[2,1,1]]"),
        ("experiment=arm_skills", *train, "experiment=robot_walk", "robot=skillstack/arm"),
        ("It is no arm", *train, "experiment=arm_skills", "robot=skillstack/quadruped"),
    ]:
        assert cause in refusal(*arguments)
