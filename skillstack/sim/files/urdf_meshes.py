"""Finding a URDF's meshes, and converting them to STL, whatever they were."""

import os
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from skillstack.core.errors import SkillstackError, needs_extra
from skillstack.core.reading import check_size
from skillstack.sim.files.limits import MAX_ROBOT_BYTES

MAX_FACES = 200_000  # that MuJoCo reads from an STL


class Meshes:
    def __init__(self, urdf: Path):
        self.files: dict[str, bytes] = {}
        self.left_out: list[str] = []
        self._folders, self._bytes = [*urdf.absolute().parents, *urdf.resolve().parents], 0
        self._taken: dict[tuple[str, bool], tuple[str, np.ndarray] | None] = {}

    def take(self, mesh: Element, solid: bool) -> np.ndarray | None:
        """Point the element at a file of `files`. Returns its bounds, or None to leave it out."""
        key = mesh.get("filename", ""), solid
        if key not in self._taken:
            self._taken[key] = self._converted(*key)
        if (taken := self._taken[key]) is None:
            return None
        mesh.set("filename", taken[0])
        return taken[1]

    def _converted(self, name: str, solid: bool) -> tuple[str, np.ndarray] | None:
        path = self._located(name)
        if path is not None:
            self._bytes += path.stat().st_size
            check_size("With all its meshes, it", self._bytes, MAX_ROBOT_BYTES)
            with needs_extra("A URDF with meshes"):
                import trimesh
        try:
            if path is None:
                raise FileNotFoundError(
                    "it is not there. Keep the URDF inside its package, or name that package's "
                    "folder in ROS_PACKAGE_PATH"
                )
            scene = trimesh.load_scene(path, skip_materials=True)
            mesh = scene.to_mesh()
            if path.suffix.lower() == ".dae" and scene.units not in (None, "meters"):
                mesh.apply_scale(trimesh.units.unit_conversion(scene.units, "meters"))
            if len(mesh.faces) > MAX_FACES:
                mesh = mesh.convex_hull
            if len(mesh.faces) < 4:
                raise ValueError("it has no shape")
        except Exception as error:  # each of trimesh's readers has errors of its own
            if solid:
                raise SkillstackError(f"Cannot read the collision mesh {name}: {error}.") from error
            self.left_out.append(name.rpartition("/")[2])
            return None
        self.files[own := f"{len(self.files)}_{path.stem}.stl"] = mesh.export(file_type="stl")
        return own, np.array(mesh.bounds)

    def _located(self, name: str) -> Path | None:
        """A package is looked for round the URDF, also under another name, as a download has."""
        name = unquote(name.replace("\\", "/"))
        if name.startswith(("package://", "model://")):
            package, _, rest = name.partition("://")[2].partition("/")
            known = [Path(x) for x in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if x]
            folders = [*self._folders, *known]
            places = [x / package / rest for x in folders] + [x / rest for x in folders]
        else:
            places = [x / name.removeprefix("file://") for x in self._folders[:2]]
        return next(filter(Path.is_file, places), None)
