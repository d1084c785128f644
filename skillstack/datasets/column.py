"""An array in a temporary file, of which only what was read lately is in memory."""

import mmap
import tempfile
from collections.abc import Iterator

import numpy as np

CHUNK_BYTES = 16_000_000
READS_BETWEEN_RELEASES = 128  # the kernel maps up to 2 MB for each


class Column:
    """Rows of one shape. `append` them all, and then read."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype):
        self.shape, self.dtype, self._length = shape, dtype, 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._map: mmap.mmap | None = None

    def __len__(self) -> int:
        return self._length

    def append(self, rows: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(rows, self.dtype).data)
        self._length += len(rows)

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        if self._map is None:
            self._file.flush()
            self._map = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
            self._file.close()
        rows = np.frombuffer(self._map, self.dtype).reshape(-1, *self.shape)
        if len(self._map) <= 4 * CHUNK_BYTES or not hasattr(mmap, "MADV_DONTNEED"):
            return rows[indices]
        pieces = []
        for each in np.array_split(indices.ravel(), indices.size // READS_BETWEEN_RELEASES + 1):
            pieces.append(rows[each])
            self._map.madvise(mmap.MADV_DONTNEED)
        return np.concatenate(pieces).reshape(*indices.shape, *self.shape)


def chunks(length: int, size: int = 50_000) -> Iterator[np.ndarray]:
    """The indices up to `length`."""
    return (np.arange(start, min(start + size, length)) for start in range(0, length, size))
