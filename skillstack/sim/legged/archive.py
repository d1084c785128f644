"""A robot's MJCF with its includes and meshes, as one of MuJoCo's `.mjz` archives.

A run keeps such an archive, with the robot's settings in it, so that it needs neither the user's
files nor the inference of the release that made it.
"""

import io
import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from skillstack.core.errors import SkillstackError, needs_extra

KEPT_ROBOT, SETTINGS = "robot.mjz", "skillstack.json"  # in a run folder, and in that archive
PRETRAINED = Path(__file__).parents[2] / "pretrained"  # skillstack/NAME is the run NAME in here
BUNDLED = {
    "skillstack/quadruped": Path(__file__).with_name("quadruped.xml"),
    "skillstack/humanoid": Path(__file__).parents[1] / "humanoid" / "humanoid.xml",
}


def locate(robot: str | PathLike[str]) -> Path:
    """robot: an MJCF file, an archive, a run folder or a bundled name."""
    if not isinstance(robot, str | PathLike):
        raise SkillstackError(f"robot must name an MJCF file, not {robot!r}.")
    path = BUNDLED.get(str(robot), Path(robot).expanduser())
    if str(path.parent) == "skillstack" and (PRETRAINED / path.name).is_dir():
        path = PRETRAINED / path.name
    if path.is_dir():
        if not (path / KEPT_ROBOT).is_file():
            files = ", ".join(sorted(each.name for each in path.glob("*.xml")))
            advice = f" Name one of its files: {files}." if files else ""
            raise SkillstackError(f"{path} is a folder, and not a run that keeps a robot.{advice}")
        return path / KEPT_ROBOT
    if not path.is_file():
        raise SkillstackError(f"There is no robot file {path}.")
    return path


def files_of(path: Path) -> list[Path]:
    """The file, with those of its includes and assets that exist."""
    if path.suffix != ".xml":
        return [path]
    with needs_extra("A robot"):
        import mujoco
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
        if not zipfile.is_zipfile(path):
            raise SkillstackError("It is damaged, or is not one of MuJoCo's archives.")
        return path.read_bytes()
    with needs_extra("A robot"):
        import mujoco
    if path.suffix not in (".xml", ".urdf"):  # MuJoCo chooses its parser by this
        raise SkillstackError("MuJoCo reads MJCF only from a file whose name ends in .xml.")
    with explained(), tempfile.TemporaryDirectory() as folder:
        spec, packed = mujoco.MjSpec.from_file(str(path)), Path(folder, KEPT_ROBOT)
        spec.encode(str(packed), spec.compile())
        return packed.read_bytes()


def stored_settings(archive: bytes) -> dict[str, Any]:
    with explained(), zipfile.ZipFile(io.BytesIO(archive)) as files:
        return json.loads(files.read(SETTINGS)) if SETTINGS in files.namelist() else {}


def with_settings(archive: bytes, settings: dict[str, Any]) -> bytes:
    with (
        zipfile.ZipFile(io.BytesIO(archive)) as old,
        zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            if name != SETTINGS:
                new.writestr(name, old.read(name))
        new.writestr(SETTINGS, json.dumps(settings, indent=1))
    return content.getvalue()


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, zipfile.BadZipFile) as error:
        lines = str(error).removeprefix("Error: ").splitlines()
        cause = ". ".join(each.strip(" .:") for each in lines if each.strip())
        advice = " It must be valid XML, saved as UTF-8." * ("XML parse error" in cause)
        raise SkillstackError(f"MuJoCo cannot read it: {cause}.{advice}") from error
