"""An array in a temporary file, of which only what was read lately is in memory."""

import mmap
import tempfile
from collections.abc import Iterator

import numpy as np

CHUNK_BYTES = 16_000_000
READS_BETWEEN_RELEASES = 4096  # the kernel maps up to 64 kB for each


class Column:
    """Rows of one shape. `append` them all, and then read."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype):
        self.shape, self.dtype, self._length, self._reads = shape, dtype, 0, 0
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
        rows = np.frombuffer(self._map, self.dtype).reshape(-1, *self.shape)[indices]
        self._reads += indices.size
        is_large = len(self._map) > 4 * CHUNK_BYTES and hasattr(mmap, "MADV_DONTNEED")
        if is_large and self._reads > READS_BETWEEN_RELEASES:
            self._map.madvise(mmap.MADV_DONTNEED)
            self._reads = 0
        return rows


def chunks(length: int, size: int = 50_000) -> Iterator[np.ndarray]:
    """The indices up to `length`."""
    return (np.arange(start, min(start + size, length)) for start in range(0, length, size))
