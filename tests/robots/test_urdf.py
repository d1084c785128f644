"""URDF and xacro files, as robots ship with them."""

# ruff: noqa: E501  (lines of XML)

import gymnasium
import numpy as np
import pytest

from skillstack import SkillstackError
from skillstack.sim.legged.robot import load_robot
from tests.robots.files import written

trimesh = pytest.importorskip("trimesh")
LEGS = {"fl": (1, 1), "fr": (1, -1), "hl": (-1, 1), "hr": (-1, -1)}


def link(name, mass, below, shape):
    moments = " ".join(f'i{x}="{mass / 300 * (x[0] == x[1])}"' for x in "xx yy zz xy xz yz".split())  # noqa: SIM905
    return f"""<link name="{name}"><inertial><origin xyz="0 0 {-below / 2}"/><mass value="{mass}"/><inertia {moments}/></inertial>
      <collision><origin xyz="0 0 {-below}"/><geometry>{shape}</geometry></collision></link>"""


def joint(parent, child, place, low, high):
    return f"""<joint name="{child}_joint" type="revolute"><parent link="{parent}"/><child link="{child}"/>
      <origin xyz="{place}"/><axis xyz="0 1 0"/><limit lower="{low}" upper="{high}" effort="18" velocity="12"/></joint>"""


def leg(name, ahead, left):
    return (
        link(f"{name}_thigh", 0.5, 0.1, '<cylinder radius=".02" length=".1"/>')
        + link(f"{name}_shin", 0.25, 0.2, '<sphere radius=".025"/>')
        + joint("base", f"{name}_thigh", f"{ahead} {left} 0", -1, 2.5)
        + joint(f"{name}_thigh", f"{name}_shin", "0 0 -.2", -2.6, -0.3)
    )


TRUNK = link("base", 5, 0, '<box size=".4 .16 .08"/>')
URDF = f'<?xml version="1.0"?><robot name="dog">{TRUNK}{"".join(leg(x, 0.2 * a, 0.1 * b) for x, (a, b) in LEGS.items())}</robot>'


def loaded(folder, *changes, name="dog.urdf"):
    return load_robot(written(folder, *changes, name=name, text=URDF), {})


def held_by(kind, parent):
    return (
        "</robot>",
        f'<link name="{parent}"/><joint name="j" type="{kind}"><parent link="{parent}"/><child link="base"/></joint></robot>',
    )


@pytest.mark.parametrize(
    "changes",
    [
        (),
        held_by("fixed", "world"),
        held_by("floating", "world"),
        held_by("floating", "odom"),
        held_by("fixed", "footprint"),
        ("<.xml", "\ufeff<?xml"),
    ],
)
def test_it_is_free_however_its_root_is_held(changes, tmp_path):
    robot = loaded(tmp_path, *changes)
    assert robot.stands and robot.model.nq == 15 and len(robot.settings.feet) == 4
    assert robot.model.body_mass.sum() == pytest.approx(8, abs=1e-3) and robot.model.body("base")
    assert (robot.settings.torque_limit, robot.settings.speed_limit) == ([18] * 8, [12] * 8)


@pytest.mark.parametrize("kind", ["stl", "obj", "dae", "ply"])
@pytest.mark.parametrize("package", ["dog_description", "as-it-was-downloaded"])
def test_meshes_are_found_in_their_package_and_kept_with_the_run(kind, package, tmp_path):
    (meshes := tmp_path / package / "meshes").mkdir(parents=True)
    trimesh.creation.box([400, 160, 80]).export(meshes / f"base.{kind}")
    mesh = f'<mesh filename="package://dog_description/meshes/base.{kind}" scale=".001 .001 .001"/>'
    drawn = '<visual><geometry><mesh filename="package://gone/head.dae"/></geometry></visual>'
    changes = "<box[^>]*>", mesh, '<link name="base">', f'<link name="base">{drawn}'
    robot = loaded(tmp_path, *changes, name=f"{package}/urdf/dog.urdf")
    (tmp_path / "kept.mjz").write_bytes(robot.packed())
    model = load_robot(tmp_path / "kept.mjz", {}).model
    assert sorted(np.ptp(model.mesh_vert, axis=0)) == pytest.approx([0.08, 0.16, 0.4])
    assert any("head.dae" in note for note in robot.notes)


def test_a_collision_mesh_that_is_missing_is_named(tmp_path):
    with pytest.raises(SkillstackError, match=r"package://dog/base\.stl.*ROS_PACKAGE_PATH"):
        loaded(tmp_path, "<box[^>]*>", '<mesh filename="package://dog/base.stl"/>')


@pytest.mark.parametrize("moment", ["0", "1"])
def test_placeholder_inertias_are_computed_from_the_shapes(moment, tmp_path):
    robot = loaded(tmp_path, r'(ixx|iyy|izz)="0.016[^"]*"', rf'\1="{moment}"')
    box = 5 / 12 * np.array([0.16**2 + 0.08**2, 0.4**2 + 0.08**2, 0.4**2 + 0.16**2])
    assert sorted(robot.model.body("base").inertia) == pytest.approx(box, rel=1e-3)
    assert any("inertias of 1 links" in note for note in robot.notes)


@pytest.mark.parametrize("effort", ["1000", "0"])
def test_placeholder_efforts_and_speeds_are_not_believed(effort, tmp_path):
    robot = loaded(tmp_path, 'effort="18" velocity="12"', f'effort="{effort}" velocity="{effort}"')
    assert robot.stands and 10 < robot.settings.torque_limit[0] < 25 and "guessed" in robot.notes[1]
    assert not any(robot.settings.speed_limit)


def test_a_mimic_joint_follows_and_is_not_driven(tmp_path):
    mimic = r'(<child link="(..)_shin"/>)', r'\1<mimic joint="\2_thigh_joint" multiplier="-2"/>'
    env = gymnasium.make(
        "skillstack/Robot-v0", robot=str(written(tmp_path, *mimic, name="a.urdf", text=URDF))
    )
    env.reset(seed=0)
    for _ in range(15):
        env.step(np.full(4, 0.4))
    thighs, knees = env.unwrapped.data.qpos[7:].reshape(4, 2).T
    assert knees == pytest.approx(-2 * thighs, abs=0.1) and (thighs > 0.7).all()


def test_xacro_is_expanded(tmp_path):
    pytest.importorskip("xacrodoc")
    calls = "".join(f'<xacro:leg name="{x}" a="{a}" b="{b}"/>' for x, (a, b) in LEGS.items())
    macro = f'<xacro:macro name="leg" params="name a b">{leg("${name}", "${0.2 * a}", "${0.1 * b}")}</xacro:macro>'
    text = f'<robot name="dog" xmlns:xacro="http://www.ros.org/wiki/xacro">{TRUNK}{macro}{calls}</robot>'
    assert (
        load_robot(written(tmp_path, name="dog.urdf.xacro", text=text), {}).settings
        == loaded(tmp_path).settings
    )
    with pytest.raises(SkillstackError, match=r"End its name in \.xacro"):
        load_robot(written(tmp_path, name="macros.urdf", text=text), {})
    with pytest.raises(SkillstackError, match="xacro cannot expand"):
        load_robot(written(tmp_path, "0.2 . a", "nothing", name="bad.xacro", text=text), {})


@pytest.mark.parametrize(
    "changes, message",
    [
        (("</robot>", ""), "no element found"),
        (("</robot>", '<link name="loose"/></robot>'), "one tree"),
        (('value="5"', 'value="5,0"'), "must be numbers"),
    ],
)
def test_a_broken_file_gets_one_message(changes, message, tmp_path):
    with pytest.raises(SkillstackError, match=message):
        loaded(tmp_path, *changes)
