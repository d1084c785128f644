"""Robots' files, as users have them: variations on the bundled quadruped."""

import re

from skillstack.sim.files.robot_files import BUNDLED

QUADRUPED = BUNDLED["skillstack/quadruped"].read_text()
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
HOME = '<key name="home" qpos="0 0 0.3 1 0 0 0' + " 0 0.7 -1.4" * 4 + '"/>'
LYING = '<key name="down" qpos="0 0 0.1 1 0 0 0' + " 0 1.9 -0.5" * 4 + '"/>'


def written(folder, *changes, name="robot.xml", text=QUADRUPED):
    """changes: pairs of a regular expression and its replacement."""
    for pattern, replacement in zip(changes[::2], changes[1::2], strict=True):
        text, count = re.subn(pattern, replacement, text, flags=re.DOTALL)
        assert count, pattern
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def with_keyframes(*keys):
    return "</mujoco>", f"<keyframe>{''.join(keys)}</keyframe></mujoco>"


def scene(folder):
    """A scene with a raised floor and a ball, which includes a robot with a mesh further up."""
    (folder / "meshes").mkdir(parents=True)
    (folder / "meshes/nose.obj").write_text(TETRAHEDRON)
    written(
        folder,
        '<compiler angle="radian"/>',
        '<compiler angle="radian" meshdir="../meshes"/><asset><mesh file="nose.obj"/></asset>',
        "<freejoint/>",
        '<freejoint/><geom type="mesh" mesh="nose" mass="0" contype="0"/>',
        name="xml/my robot.xml",
    )
    props = '<body name="ball" pos="0 0 1"><freejoint/><geom type="sphere" size=".1"/></body>'
    props += '<geom name="ground" type="plane" size="1 1 1" pos="0 0 -1" conaffinity="1"/>'
    text = f'<mujoco><worldbody>{props}</worldbody><include file="my robot.xml"/></mujoco>'
    return written(folder, name="xml/scene.xml", text=text)
