"""The world of a robot's file, of a scene, or of generated terrain."""

# ruff: noqa: E501  (lines of XML)

from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
import torch

import skillstack
from skillstack import SkillstackError
from skillstack.sim.ground import HeightMap
from tests.command_line import train
from tests.robots.files import QUADRUPED, scene, written

FLOOR = '<geom name="floor" type="plane" size="0 0 1" conaffinity="1"/>'
STEP = '<geom name="step" type="box" pos="0.8 0 0.05" size=".4 2 .05" conaffinity="1"/>'
CRATE = '<body name="crate" pos="0 1 .1"><freejoint/><geom type="box" size=".1 .1 .1" mass="1" conaffinity="1"/></body>'
FIELD = (
    '<asset><hfield name="h" nrow="2" ncol="3" size="3 2 .3 .1" elevation="0 1 0 1 0 .5"/></asset>'
)


def world(folder, things, name="world.xml", top=""):
    return str(
        written(folder, name=name, text=f"<mujoco>{top}<worldbody>{things}</worldbody></mujoco>")
    )


def beside_robot(folder, things, *changes, top=""):
    return str(written(folder, "<worldbody>", f"{top}<worldbody>{things}", *changes))


def stood(steps=25, **kwargs):
    env = gymnasium.make("skillstack/Robot-v0", **kwargs).unwrapped
    seen, _ = env.reset(seed=0)
    for _ in range(steps):
        seen, _, fallen, *_ = env.step(np.zeros(12))
        assert not fallen
    return env, seen


@pytest.mark.parametrize(
    "things",
    [
        '<geom type="box" pos=".3 .2 .1" size=".5 .3 .2" euler="10 20 30"/>',
        '<geom type="plane" size="0 0 1" pos="0 0 .1" euler="5 -12 0"/>',
        '<frame pos="0 0 -.2"><body euler="0 0 40"><geom type="cylinder" size=".6 .4"/></body></frame>',
        '<geom type="capsule" size=".3 .4" euler="90 0 0"/><geom type="sphere" size=".3" pos=".7 0 0"/>',
        '<geom type="mesh" mesh="ramp" pos="-.5 -.5 0"/>',
        '<geom type="hfield" hfield="h" euler="0 0 25"/>',
    ],
)
def test_heights_are_those_that_mujocos_rays_find(things):
    ramp = '<asset><mesh name="ramp" vertex="0 0 0 1 0 0 0 1 0 1 1 0 1 0 .4 1 1 .4"/></asset>'
    floor = '<geom type="plane" size="0 0 1" pos="0 0 -.1"/>'
    model = mujoco.MjModel.from_xml_string(
        f"<mujoco>{FIELD}{ramp}<worldbody>{floor}{things}</worldbody></mujoco>"
    )
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    points = np.c_[np.random.default_rng(0).uniform(-1, 1, (300, 2)), np.ones(300)]
    rays = [
        1 - mujoco.mj_ray(model, data, x, np.array([0.0, 0, -1]), None, 1, -1, None) for x in points
    ]
    errors = abs(HeightMap(model, data, 0.33).height(torch.tensor(points)).numpy() - rays)
    assert np.ptp(rays) > 0.15 and np.quantile(errors, 0.95) < 0.015


def test_a_table_is_no_ground_for_a_robot_under_it(tmp_path):
    table = '<geom type="box" pos="0 0 1" size="2 2 .02"/>'
    env, seen = stood(scene=world(tmp_path, FLOOR + table + STEP))
    assert seen["ground"][0] == pytest.approx(0.27, abs=0.02)
    assert env.task.scene.ground.height(torch.tensor([0, 0, 1.3])) == pytest.approx(1.02)


def test_a_scenes_extension_may_be_in_capitals(tmp_path):
    path = Path(world(tmp_path, FLOOR + STEP)).rename(tmp_path / "SCENE.XML")
    assert "scan" in stood(0, scene=path)[1]


def test_a_bar_that_it_must_crouch_under_is_no_ground(tmp_path):
    bar = '<geom type="box" pos="2 0 .35" size=".1 2 .1"/>'
    ground = stood(0, scene=world(tmp_path, FLOOR + bar))[0].task.scene.ground
    heights = ground.height(torch.tensor([[2, 0, 0.19], [2, 0, 0.7]]))
    assert heights.tolist() == pytest.approx([0, 0.45])


@pytest.mark.parametrize("where", ["file", "scene"])
def test_steps_objects_and_sensors_stay(where, tmp_path):
    things, sensor = (
        FLOOR + STEP + CRATE,
        '<sensor><framepos name="crate at" objtype="body" objname="crate"/></sensor>',
    )
    if where == "file":
        env, seen = stood(0, robot=beside_robot(tmp_path, things, top=sensor))
    else:
        env, seen = stood(0, scene=world(tmp_path, things, top=sensor))
    assert env.model.body(1).name == "trunk" and env.model.geom("step") and env.model.nq == 26
    assert seen["crate_at"] == pytest.approx([0, 1, 0.1]) == env.data.body("crate").xpos
    ahead = np.array(env.metadata["servos"]["scan_points"])[:, 0]
    assert seen["scan"] == pytest.approx(env.data.qpos[2] - 0.1 * (ahead > 0.4), abs=1e-5)


def test_a_range_finder_on_the_robot_is_a_group_from_the_first_step(tmp_path):
    site = "<freejoint/>", '<freejoint/><site name="eye" pos=".3 0 0" zaxis="1 0 0"/>'
    wall = '<geom type="box" pos="2.1 0 0" size=".1 1 1"/>'
    path = beside_robot(
        tmp_path, FLOOR + wall, *site, top='<sensor><rangefinder name="range" site="eye"/></sensor>'
    )
    envs = gymnasium.make_vec("skillstack/Robot-v0", 2, robot=path)
    assert envs.reset(seed=0)[0]["range"] == pytest.approx(np.full((2, 1), 1.7), abs=0.02)


@pytest.mark.parametrize(
    "things, height",
    [
        (f'<frame pos="0 0 -.5">{FLOOR}</frame>', -0.5),
        ('<geom type="plane" size="0 0 1" contype="0" zaxis="1 0 0" pos="-5 0 0"/>' + FLOOR, 0),
        (FLOOR.replace("/>", ' euler="0 .2 0"/>'), 0),
        ('<geom type="box" pos="0 0 -.4" size="2 2 .5" conaffinity="1"/>', 0.1),
        (CRATE, 0),
        (FLOOR + STEP + '<site name="start" pos=".8 0 .1"/>', 0.1),
    ],
)
def test_it_stands_on_whatever_ground_there_is(things, height, tmp_path):
    env, seen = stood(robot=beside_robot(tmp_path, things))
    assert seen["ground"][0] == pytest.approx(0.27, abs=0.03) and seen["ground"][2:].all()
    assert env.data.qpos[2] == pytest.approx(height + 0.27, abs=0.05)


def test_feet_that_touch_each_other_do_not_touch_the_ground(tmp_path):
    path = beside_robot(
        tmp_path,
        FLOOR + STEP,
        '<geom type="sphere" size="0.022"',
        '<geom conaffinity="1" type="sphere" size="0.022"',
    )
    env, _ = stood(0, robot=path)
    qpos = env.data.qpos.copy()
    qpos[2], qpos[[7, 10]] = 2, [-0.4, 0.4]
    env.set_state(qpos, env.data.qvel)
    steps = [
        (env.step(np.array([-1, 0, 0, 1, *[0] * 8]))[0]["ground"][2:].any(), env.data.ncon)
        for _ in range(5)
    ]
    assert not any(x for x, _ in steps) and any(x for _, x in steps)


def test_a_floor_in_a_body_keeps_its_friction(tmp_path):
    ice = '<body name="rink">' + FLOOR.replace("/>", ' friction=".1" priority="1"/></body>')
    env, _ = stood(robot=beside_robot(tmp_path, ice))
    assert env.data.contact.friction[:, 0] == pytest.approx(0.1)


@pytest.mark.parametrize("elsewhere", [{}, {"terrain": "rough"}, {"scene": FLOOR}])
def test_feet_that_touch_a_height_field_by_pairs_touch_any_other_ground_too(elsewhere, tmp_path):
    text = QUADRUPED.replace('contype="1"', 'contype="0"')
    for index in range(4):
        text = text.replace('<geom class="foot"/>', f'<geom name="f{index}" class="foot"/>', 1)
    pairs = "".join(f'<pair geom1="land" geom2="f{index}"/>' for index in range(4))
    land = f'{FIELD.replace(".3 .1", ".02 .1")}<contact>{pairs}</contact><worldbody><geom name="land" type="hfield" hfield="h"/>'
    elsewhere = {"scene": world(tmp_path, FLOOR)} if "scene" in elsewhere else elsewhere
    _, seen = stood(robot=str(written(tmp_path, "<worldbody>", land, text=text)), **elsewhere)
    assert seen["ground"][0] > 0.22 and seen["ground"][2:].sum() >= 3


def test_a_body_before_the_robot_stays_and_comes_after_it(tmp_path):
    env, _ = stood(0, robot=str(scene(tmp_path)))
    assert env.data.qpos[19:22].tolist() == [0, 0, 1] and env.data.qpos[2] == pytest.approx(
        -0.71, abs=0.02
    )


def test_a_run_keeps_its_scene_and_its_scan_serves_any_other(tmp_path):
    path = world(tmp_path, FLOOR + STEP + '<site name="start" pos="-1 2 0" euler="0 0 90"/>')
    train(run := tmp_path / "run", "experiment=robot_walk", f"scene={path}", "steps=0")
    (tmp_path / "world.xml").unlink()
    env = skillstack.load_environment(run)
    seen, _ = env.reset(seed=0)
    assert env.unwrapped.model.geom("step") and np.r_[
        seen["position"], seen["heading"]
    ] == pytest.approx([-1, 2, 0, 1], abs=1e-3)
    policy = skillstack.load(run)
    assert policy.stack.acting_groups == {"body", "scan", "clock"}
    for other in ({"terrain": "flat"}, {"terrain": "rough"}, {"scene": world(tmp_path, CRATE)}):
        assert policy.act(
            skillstack.load_environment(run, **other).reset()[0], [0, 0, 0]
        ).shape == (12,)


@pytest.mark.parametrize(
    "kwargs, message",
    [
        ({"scene": "skillstack/quadruped"}, "give it as robot=FILE"),
        ({"scene": "gone.xml"}, "no scene file gone.xml"),
        ({"scene": "a.xml", "terrain": "flat"}, "not both"),
        ({"terrain": "stairs"}, "'flat' or 'rough'"),
    ],
)
def test_a_world_that_cannot_work_gets_one_message(kwargs, message):
    with pytest.raises(SkillstackError, match=message):
        gymnasium.make("skillstack/Robot-v0", **kwargs)
