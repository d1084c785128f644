"""Reading some arrays of an npz file, within a limit and with no pickle."""

import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.core.reading import check_file, check_size

MAX_UNPACKED_BYTES = 200_000_000


def read_arrays(path: Path, keys: Collection[str]) -> dict[str, np.ndarray]:
    """Those of `keys` that it has: as floats, or as text if the key ends in `names`."""
    found = {}
    try:
        with zipfile.ZipFile(check_file(path, MAX_UNPACKED_BYTES)) as archive:
            members = [x for x in archive.infolist() if x.filename.removesuffix(".npy") in keys]
            check_size("Unpacked, it", sum(x.file_size for x in members), MAX_UNPACKED_BYTES)
            for member in members:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("NumPy does not compress in that way")
                key = member.filename.removesuffix(".npy")
                found[key] = _converted(key, np.lib.format.read_array(archive.open(member)))
    except (ValueError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        advice = " Save names as np.array(names, dtype=str)." * ("Object arrays" in str(error))
        raise SkillstackError(f"This is no npz file of numbers: {error}.{advice}") from error
    except (MemoryError, OverflowError) as error:
        raise SkillstackError("It declares an array far larger than the file.") from error
    return found


def _converted(key: str, array: np.ndarray) -> np.ndarray:
    check_size(f"As floats, its {key}", 8 * array.size, 2 * MAX_UNPACKED_BYTES)
    if key.endswith("names"):
        return array.astype(str).flatten()
    if array.dtype.kind not in "iuf":
        raise ValueError(f"{key} holds {array.dtype}")
    if not np.isfinite(array).all():
        raise SkillstackError(f"Its {key} holds a value that is not a finite number.")
    return array.astype(float)
