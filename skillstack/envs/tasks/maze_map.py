"""A maze as text: `#` or 1 is a wall, `.`, 0 or a space is floor, `S` a start and `G` a goal."""

import re
import textwrap
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, dia_array
from scipy.sparse.csgraph import shortest_path

from skillstack.core.errors import SkillstackError, located

DEFAULT_MAZE = "skillstack/maze"
MAX_SIDE, MAX_BYTES = 64, 65_536
KEY = "# or 1 is a wall, . or 0 or a space is floor, S a start and G a goal"


def locate_maze(maze: str | PathLike[str]) -> Path:
    if not isinstance(maze, str | PathLike):
        raise SkillstackError(f"maze must name a text file, not {maze!r}.")
    path = Path(__file__).with_name("maze.txt") if maze == DEFAULT_MAZE else Path(maze).expanduser()
    if not path.is_file():
        raise SkillstackError(f"There is no maze file {path}.")
    return path


def read_maze(maze: str | PathLike[str]) -> "MazeMap":
    path = locate_maze(maze)
    with located(f"The maze {maze}"):
        if path.stat().st_size > MAX_BYTES:
            raise SkillstackError(f"A map has at most {MAX_SIDE} by {MAX_SIDE} cells.")
        try:
            return MazeMap(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            raise SkillstackError("It is not UTF-8 text. Save it as that.") from error


class MazeMap:
    """Cell (row, column) has its centre at x = column, y = -row, so it looks as the text does.

    All beyond the text is wall. Lengths are in cells.
    longest_route: the greatest distance from a start to a goal, along rows and columns.
    """

    def __init__(self, text: str):
        self.cells = np.array([list(row) for row in _rows(text)])
        starts, goals = (np.flatnonzero(self.cells == mark) for mark in "SG")
        for found, what in [(starts, "start. Mark one with S"), (goals, "goal. Mark one with G")]:
            if not len(found):
                raise SkillstackError(f"It has no {what}.")
        lengths = shortest_path(self._passages(), directed=False, indices=starts)[:, goals]
        if np.isinf(lengths).any():
            start, goal = np.argwhere(np.isinf(lengths))[0]
            raise SkillstackError(
                f"There is no way through from the S at {self._where(starts[start])} to the G at "
                f"{self._where(goals[goal])}. Cells that only meet at a corner are not joined."
            )
        self.longest_route = int(lengths.max())
        self.starts, self.goals = (np.argwhere(self.cells == x)[:, ::-1] * [1, -1] for x in "SG")

    def walls(self) -> np.ndarray:
        """[walls, 4]: each one's x, y, half width and half depth. A run along a row is one wall."""
        cells, left, top = self.cells, 0, 0
        if (np.r_[cells[0], cells[-1], cells[:, 0], cells[:, -1]] != "#").any():
            cells, left, top = np.pad(cells, 1, constant_values="#"), -1, 1
        return np.array(
            [
                [left + (run.start() + run.end() - 1) / 2, top - row, len(run[0]) / 2, 0.5]
                for row, line in enumerate(cells)
                for run in re.finditer("#+", "".join(line))
            ]
        )

    def _passages(self) -> csr_array:
        """Between each floor cell and those to its right and below it, by flat index."""
        floor, columns = self.cells != "#", self.cells.shape[1]
        from_left, from_above = np.zeros((2, *floor.shape))
        from_left[:, 1:], from_above[1:] = floor[:, 1:] & floor[:, :-1], floor[1:] & floor[:-1]
        left, above = (
            dia_array((each.reshape(1, -1), [offset]), shape=(floor.size, floor.size)).tocsr()
            for each, offset in [(from_left, 1), (from_above, columns)]
        )
        return left + above

    def _where(self, index: int) -> str:
        row, column = divmod(int(index), self.cells.shape[1])
        return f"row {row + 1}, column {column + 1}"


def _rows(text: str) -> list[str]:
    """In #, ., S and G. Blank lines before and after the map are dropped, as is its indentation."""
    rows = [line.strip() for line in text.strip().splitlines()]
    if not rows:
        raise SkillstackError(f"It is empty. In a map, {KEY}.")
    if all(re.fullmatch(r"[^\s,;]((\s*[,;]\s*|\s+)[^\s,;])+[,;]?", row) for row in rows):
        rows = [re.sub(r"[\s,;]", "", row) for row in rows]  # a delimiter between all cells
    elif any(" " in row for row in rows):  # then a space at a row's start or end may be floor too
        rows = textwrap.dedent(text.rstrip()).lstrip("\r\n").splitlines()
        rows = [row.rstrip().ljust(max(len(each.rstrip()) for each in rows)) for row in rows]
    edge = rows[0] + rows[-1] + "".join(row[:1] + row[-1:] for row in rows)
    if "1" in text and "0" in edge and "1" not in edge:
        raise SkillstackError(f"Its edge is all 0, as if that were wall. In a map, {KEY}.")
    rows = [row.translate(str.maketrans("10 ", "#..")) for row in rows]
    for number, row in enumerate(rows, 1):
        if other := re.search(r"[^#.SG]", row):
            raise SkillstackError(
                f"Row {number} has {other[0]!r} in column {other.start() + 1}. In a map, {KEY}."
            )
        if len(row) != len(rows[0]):
            raise SkillstackError(
                f"It is ragged: row {number} has {len(row)} cells, and row 1 has {len(rows[0])}."
            )
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        raise SkillstackError(f"A map has at most {MAX_SIDE} by {MAX_SIDE} cells.")
    return rows
