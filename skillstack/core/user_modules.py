"""Finding the modules that a config names in the current folder, and no others.

The current folder may be a run that someone else made. If it came first on `sys.path`, a file there
could stand in for any dependency.
"""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType


@dataclass
class _InFolder(MetaPathFinder):
    """Takes one top-level module from `folder`, ahead of an installed one of that name."""

    name: str
    folder: str

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, [self.folder]) if fullname == self.name else None
        return spec if spec and spec.origin else None  # a bare folder yields to any real package


def make_importable(modules: Iterable[str]) -> None:
    """Let `modules` come from the current folder, and import their neighbours there."""
    folder = str(Path.cwd())
    for name in {module.partition(".")[0] for module in modules}:
        if name and PathFinder.find_spec(name, [folder]):
            sys.meta_path.insert(0, _InFolder(name, folder))
            if folder not in sys.path:
                sys.path.append(folder)


def comes_from(module: str, folder: Path) -> bool:
    """Whether importing `module` could run a file in `folder`. This imports nothing."""
    names, folder = module.split("."), folder.resolve()
    if not all(re.fullmatch(r"[\w-]+", name) for name in names):
        return module != ""  # nobody can say what the import system makes of it
    for root in (Path(each).resolve() for each in ["", *sys.path]):
        for depth, name in enumerate(names):
            parent = root.joinpath(*names[:depth])
            for found in [*parent.glob(f"{name}.*"), *parent.glob(f"{name}/__init__.*")]:
                places = (found, found.resolve())
                if found.is_file() and any(each.is_relative_to(folder) for each in places):
                    return True
    return False
