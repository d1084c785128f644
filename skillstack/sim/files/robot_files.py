"""A robot's MJCF with its includes and meshes, as one of MuJoCo's `.mjz` archives.

A run keeps such an archive, with the robot's settings in it, so that it needs neither the user's
files nor the inference of the release that made it.
"""

import hashlib
import io
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from skillstack.core.errors import SkillstackError, located, needs_extra
from skillstack.core.reading import check_file
from skillstack.sim.files import limits
from skillstack.sim.files.assets import needed_files

KEPT_ROBOT, SETTINGS = "robot.mjz", "skillstack.json"  # in a run folder, and in that archive
SCENE = "scene.mjz"  # also in it, if the run had a scene of its own
NOTE = "skillstack_note_"  # begins the name of a <text> that says what was changed in a URDF
URDF_MARK = "skillstack_urdf"  # the name of a <text> in a model that was a URDF
SUFFIXES = ".xml", ".urdf", ".xacro"
PRETRAINED = Path(__file__).parents[2] / "pretrained"  # skillstack/NAME is the run NAME in here
BUNDLED = {
    "skillstack/quadruped": Path(__file__).parents[1] / "legged" / "quadruped.xml",
    "skillstack/arm": Path(__file__).parents[1] / "arm" / "arm.xml",
    "skillstack/humanoid": Path(__file__).parents[1] / "humanoid" / "humanoid.xml",
}


def locate(robot: str | PathLike[str], kind: str = "robot") -> Path:
    """robot: an MJCF, URDF or xacro file, an archive, a run folder or a bundled name."""
    if not isinstance(robot, str | PathLike):
        raise SkillstackError(f"{kind} must name an MJCF file, not {robot!r}.")
    path = BUNDLED.get(str(robot), Path(robot).expanduser())
    if str(path.parent) == "skillstack" and (PRETRAINED / path.name).is_dir():
        path = PRETRAINED / path.name
    if path.is_dir():
        if not (path / KEPT_ROBOT).is_file():
            files = ", ".join(sorted(x.name for x in path.iterdir() if x.suffix in SUFFIXES))
            advice = f" Name one of its files: {files}." if files else ""
            raise SkillstackError(f"{path} is a folder, and not a run that keeps a robot.{advice}")
        return path / KEPT_ROBOT
    if not path.is_file():
        raise SkillstackError(f"There is no {kind} file {path}.")
    return path


def files_of(path: Path) -> list[Path]:
    """The file, with those of its includes and assets that exist."""
    if path.suffix.lower() != ".xml":
        return [path]
    with needs_extra("A robot"):
        import mujoco
    check_file(path, limits.MAX_XML_BYTES)
    try:
        named = map(Path, mujoco.mju_getXMLDependencies(str(path)))
    except mujoco.FatalError:  # `read` says why
        return [path]
    return sorted({path, *filter(Path.is_file, named)})


def read(path: Path) -> bytes:
    """Packing meshes takes seconds, so it is done once for as long as the files stay the same."""
    return _read(path.absolute(), tuple(each.stat().st_mtime_ns for each in files_of(path)))


@lru_cache(maxsize=4)
def _read(path: Path, times_of_change: tuple[int, ...]) -> bytes:
    if path.suffix == ".mjz":
        unpacked(content := check_file(path, limits.MAX_ROBOT_BYTES).read_bytes())
        return content
    with needs_extra("A robot"):
        import mujoco
    if path.suffix.lower() not in SUFFIXES:  # MuJoCo chooses its parser by this
        raise SkillstackError("Its name must end in .xml for MJCF, or else in .urdf or .xacro.")
    files = files_of(path)
    limits.check_sizes({str(each): each.stat().st_size for each in files})
    for each in files:
        limits.check_content(each.name, each.read_bytes())
    from skillstack.sim.files import urdf

    with explained():
        if urdf.is_urdf(path):
            return encoded(urdf.read(path))
        name = str(path.with_suffix(".xml"))  # MuJoCo has no parser for .XML
        return encoded(mujoco.MjSpec.from_file(name, include={name: path.read_bytes()}))


def encoded(spec: Any) -> bytes:
    """One of MuJoCo's specs, as an archive."""
    model = spec.compile()
    try:
        with tempfile.TemporaryDirectory() as folder:
            spec.encode(str(packed := Path(folder, KEPT_ROBOT)), model)
            content = packed.read_bytes()
        zipfile.ZipFile(io.BytesIO(content)).close()  # MuJoCo does not notice a failed write
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise SkillstackError(
            f"Cannot pack it in the temporary folder, which may be full ({error}). Make room "
            "there, or name another in the variable TMPDIR."
        ) from error
    return content


def unpacked(archive: bytes) -> dict[str, bytes]:
    """Its files by their names, if they are within the limits."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            members = [each for each in files.infolist() if not each.is_dir()]
            limits.check_sizes({f"{n}/{x.filename}": x.file_size for n, x in enumerate(members)})
            # Only deflate is unpacked a piece at a time, and so cannot outgrow its stated size.
            if any(
                x.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for x in members
            ):
                raise zipfile.BadZipFile
            found = {x.filename: files.open(x).read(x.file_size + 1) for x in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise SkillstackError("It is damaged, or is not one of MuJoCo's archives.") from error
    for name, content in found.items():
        limits.check_content(name, content)
    return found


def scene_in(archive: bytes) -> bytes | None:
    if (scene := unpacked(archive).get(SCENE)) is not None:
        unpacked(scene)  # which checks its limits
    return scene


def with_settings(archive: bytes, settings: dict[str, Any], scene: bytes | None) -> bytes:
    with explained():
        files = needed_files(unpacked(archive))
        files |= {SCENE: zipped(needed_files(unpacked(scene)))} if scene else {}
    return zipped(files | {SETTINGS: json.dumps(settings, indent=1).encode()})


def zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as new:
        for name, each in files.items():
            new.writestr(zipfile.ZipInfo(name), each, zipfile.ZIP_DEFLATED)  # with no date
    return content.getvalue()


def content_digest(path: Path) -> str:
    """The same for any two archives of one robot. RobotSettings count to four digits."""
    with located(str(path)), explained():
        files = unpacked(read(path))
        settings = json.loads(
            files.get(SETTINGS, "{}"), parse_float=lambda x: round(float(x), 4) + 0.0
        )
        digest = hashlib.sha256(json.dumps(settings).encode())
        for content in [*needed_files(files).values(), files.get(SCENE, b"")]:
            digest.update(content)
    return digest.hexdigest()


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, ParseError) as error:
        lines = str(error).removeprefix("Error: ").splitlines()
        cause = ". ".join(each.strip(" .:") for each in lines if each.strip())
        advice = " It must be valid XML, saved as UTF-8." * ("XML parse error" in cause)
        raise SkillstackError(f"MuJoCo cannot read it: {cause}.{advice}") from error
