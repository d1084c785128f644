"""The one way to write a file: as a draft, which then takes the place of whatever has its name.

So a crash leaves the old file or the new one, and a link is replaced and never written through.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFTS = ".partial"  # how the name of a folder of drafts begins


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a new path with the same name to write to, which becomes `path` if all goes well."""
    if path.parent == Path("/dev"):  # as in --data /dev/stdout
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFTS, dir=path.parent) as folder:
        yield (draft := Path(folder, path.name))
        publish(draft, path)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def publish(draft: Path, target: Path) -> None:
    """Flush a file or folder to disk, then give it its name: it is there whole or not at all."""
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    draft.replace(target)
    _flush(target.parent)


def _flush(path: Path) -> None:
    """Windows flushes only a file that is open for writing, and cannot open a folder."""
    with suppress(PermissionError):
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
