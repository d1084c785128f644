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

_added_folders: set[str] = set()  # to `sys.path`, by `make_importable`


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


def is_dotted_name(name: str) -> bool:
    """Whether it has the form MODULE.NAME."""
    return re.fullmatch(r"[\w-]+(\.[\w-]+)+", name) is not None and not name.endswith(".py")


def make_importable(modules: Iterable[str]) -> None:
    """Let `modules` come from the current folder, and import their neighbours there."""
    folder = str(Path.cwd())
    for name in {module.partition(".")[0] for module in modules}:
        if name and PathFinder.find_spec(name, [folder]):
            sys.meta_path.insert(0, _InFolder(name, folder))
            if folder not in sys.path:
                sys.path.append(folder)
                _added_folders.add(folder)


def loose_files(module: str) -> list[Path]:
    """The files that importing `module` could run, and that are neither installed nor on
    PYTHONPATH. This imports nothing."""
    chosen = {Path(each).resolve() for each in sys.path if each and each not in _added_folders}
    roots = {Path(each).resolve() for each in ["", *_added_folders]} - chosen
    return _files(module, roots)


def files_on_path(module: str) -> list[Path]:
    """Those that it could run from anywhere on `sys.path`."""
    return _files(module, {Path(each).resolve() for each in sys.path})


def _files(module: str, roots: Iterable[Path]) -> list[Path]:
    names = module.split(".")
    return [
        found
        for root in roots
        for depth, name in enumerate(names)
        for pattern in (f"{name}.py*", f"{name}.*so", f"{name}.*pyd", f"{name}/__init__.*")
        for found in root.joinpath(*names[:depth]).glob(pattern)
    ]
