"""URDF as robots ship with it, for MuJoCo's parser, which takes only a tidy one."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from skillstack.core.errors import SkillstackError, needs_extra
from skillstack.sim.files import limits
from skillstack.sim.files.actuators import SPEED_LIMIT
from skillstack.sim.files.robot_files import NOTE, URDF_MARK
from skillstack.sim.files.urdf_meshes import Meshes

PLACEHOLDER_SPEED = 200.0  # rad/s
_MOMENTS = "ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz"
_COMPILER = {"fusestatic": "false", "discardvisual": "false", "strippath": "false"}


def is_urdf(path: Path) -> bool:
    first = re.search(rb"<(\w+)", re.sub(rb"(?s)<!--.*?-->", b"", path.read_bytes()))
    return path.suffix.lower() != ".xml" or (first is not None and first[1] == b"robot")


def read(path: Path) -> mujoco.MjSpec:
    """A free robot. What had to be changed is noted in the spec's texts."""
    robot, notes = _parsed(path), []
    if robot.tag != "robot" or robot.find("link") is None:
        raise SkillstackError("It is no URDF: that is a <robot> with <link>s in it.")
    _set_free(robot)
    meshes = Meshes(path)
    mended = []
    for link in robot.findall("link"):
        points = _take_shapes(link, meshes)
        if _mend_inertia(link, points):
            mended.append(link.attrib["name"])
    if mended:
        notes.append(
            f"The inertias of {len(mended)} links, such as {mended[0]}, are impossible or "
            "placeholders. "
            "They are computed from the links' masses and shapes."
        )
    if meshes.left_out:
        notes.append(
            "Meshes that are only drawn, and are missing or unreadable: "
            f"{', '.join(meshes.left_out)}."
        )
    speeds = _take_limits(robot)
    _set_compiler(robot)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, "unicode"), assets=meshes.files)
    _finish(spec, speeds, notes)
    return spec


def _parsed(path: Path) -> Element:
    if path.suffix.lower() != ".xacro":
        content = path.read_bytes().lstrip()
        if b"<xacro:" in re.sub(rb"(?s)<!--.*?-->", b"", content):
            raise SkillstackError("It has xacro macros. End its name in .xacro to have them run.")
        return ElementTree.fromstring(content)
    with needs_extra("A xacro file"):
        import xacrodoc
    try:
        text = xacrodoc.XacroDoc.from_file(path).to_urdf_string()
    except Exception as error:  # its macros are Python expressions, which may raise anything
        raise SkillstackError(f"xacro cannot expand it: {error}") from error
    limits.check_content(path.name, text.encode())
    return ElementTree.fromstring(text)


def _set_free(robot: Element) -> None:
    """Its root link gets a floating joint, in place of any that holds it to a link `world`."""
    for element in [*robot.findall("link[@name='world']"), *robot.findall("joint")]:
        if element.tag == "link" or element.find("parent[@link='world']") is not None:
            robot.remove(element)
    children = {each.get("link") for each in robot.findall("joint/child")}
    roots = [name for x in robot.findall("link") if (name := x.get("name", "")) not in children]
    if len(roots) != 1:
        raise SkillstackError(f"Its links must form one tree, and their roots are {roots}.")
    floating = robot.find(f"joint[@type='floating']/parent[@link='{roots[0]}']")
    if floating is not None:
        robot.findall("link")[[x.get("name") for x in robot.findall("link")].index(roots[0])].set(
            "name", "world"
        )
        floating.set("link", "world")
        return
    SubElement(robot, "link", name="world")
    joint = SubElement(robot, "joint", name="floating_base_joint", type="floating")
    SubElement(joint, "parent", link="world")
    SubElement(joint, "child", link=roots[0])


def _numbers(element: Element | None, key: str, default: str) -> np.ndarray:
    text = default if element is None else element.get(key, default)
    try:
        return np.array(text.split(), float)
    except ValueError as error:
        raise SkillstackError(f'{key}="{text}" must be numbers.') from error


def _take_shapes(link: Element, meshes: Meshes) -> np.ndarray:
    """Hand its meshes to `meshes`. Returns points that bound its shapes, in its own frame."""
    found: dict[str, list[np.ndarray]] = {"collision": [], "visual": []}
    for element in [each for each in link if each.tag in found]:
        if (shape := element.find("geometry/*")) is None:
            link.remove(element)
            continue
        element.attrib.pop("name", None)  # which files repeat
        if shape.tag == "mesh":
            if (bounds := meshes.take(shape, element.tag == "collision")) is None:
                link.remove(element)
                continue
            bounds = bounds * _numbers(shape, "scale", "1 1 1")
        else:
            radius, length = _numbers(shape, "radius", "0")[0], _numbers(shape, "length", "0")[0]
            half = _numbers(shape, "size", f"{2 * radius} {2 * radius} {length or 2 * radius}") / 2
            bounds = np.stack([-half, half])
            if not half.min() > 0:
                link.remove(element)
                continue
        corners, origin = bounds[list(np.ndindex(2, 2, 2)), range(3)], element.find("origin")
        turn = Rotation.from_euler("xyz", _numbers(origin, "rpy", "0 0 0"))
        found[element.tag].append(turn.apply(corners) + _numbers(origin, "xyz", "0 0 0"))
    return np.vstack(found["collision"] or found["visual"] or [np.zeros((0, 3))])


def _mend_inertia(link: Element, points: np.ndarray) -> bool:
    """That of a box round its shapes, if its own is none or has its mass far outside them."""
    if (inertial := link.find("inertial")) is None:
        inertial = SubElement(link, "inertial")  # massless, where MuJoCo would weigh its shapes
    stated = _numbers(inertial.find("mass"), "value", "0")[0]
    own = np.array([_numbers(inertial.find("inertia"), key, "0")[0] for key in _MOMENTS])
    moments, mass = np.linalg.eigvalsh(own.reshape(3, 3)), max(stated, 1e-6)
    sides = np.ptp(points, axis=0) if len(points) else np.full(3, 0.02)
    largest = mass * max(np.linalg.norm(sides) if len(points) else 0.5, 0.15) ** 2
    if (
        stated > 0
        and moments[0] > 1e-12
        and moments[:2].sum() >= moments[2]
        and moments[2] < largest
    ):
        return False
    for element in [*inertial.findall("mass"), *inertial.findall("inertia")]:
        inertial.remove(element)
    if (origin := inertial.find("origin")) is not None:
        origin.set("rpy", "0 0 0")
    diagonal = np.diag(mass / 12 * (np.square(sides).sum() - np.square(sides)) + 1e-11)
    SubElement(inertial, "mass", value=str(mass))
    SubElement(inertial, "inertia", dict(zip(_MOMENTS, map(str, diagonal.flat), strict=True)))
    return stated > 1e-3


def _take_limits(robot: Element) -> dict[str, float]:
    """The joints' speed limits. A limit of 0, which exporters write for none, is taken out."""
    speeds = {}
    for joint in robot.findall("joint"):
        for limit in joint.findall("limit"):
            if 0 < (speed := _numbers(limit, "velocity", "0")[0]) < PLACEHOLDER_SPEED:
                speeds[joint.attrib["name"]] = speed
            if _numbers(limit, "effort", "0")[0] <= 0:
                limit.attrib.pop("effort", None)
            low, high = (_numbers(limit, key, "0")[0] for key in ("lower", "upper"))
            for key in (
                ("lower", "upper") if low >= high or joint.get("type") == "continuous" else ()
            ):
                limit.attrib.pop(key, None)
    return speeds


def _set_compiler(robot: Element) -> None:
    if (own := robot.find("mujoco")) is None:
        own = SubElement(robot, "mujoco")
    for compiler in own.findall("compiler"):
        own.remove(compiler)
    SubElement(own, "compiler", _COMPILER)


def _finish(spec: mujoco.MjSpec, speeds: dict[str, float], notes: list[str]) -> None:
    drawn = {geom.parent.name for geom in spec.geoms if not geom.contype}
    for geom in spec.geoms:
        geom.conaffinity = 0  # as in other simulators, a URDF's links pass through each other
        geom.group = 3 if geom.contype and geom.parent.name in drawn else 1
    for mesh in spec.meshes:
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # which a flat one has too
    for name, speed in speeds.items():
        spec.add_numeric(name=SPEED_LIMIT + name, data=[speed], size=1)
    spec.add_text(name=URDF_MARK, data="true")
    for index, note in enumerate(notes):
        spec.add_text(name=f"{NOTE}{index}", data=note)
