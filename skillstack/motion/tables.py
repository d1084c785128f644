"""A table of numbers, as programs and spreadsheets save one."""

import csv
import re
from pathlib import Path

import numpy as np

from skillstack.core.errors import SkillstackError

MIN_COLUMNS = 8  # a root's pose and a joint. A shorter line above the table is a title.
_NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"


def read_table(path: Path) -> tuple[np.ndarray, list[str] | None]:
    """[rows, columns], and the columns' names if a line above has one for each."""
    text = path.read_text("utf-8-sig", errors="replace")
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ")
    lines = {n: line for n, line in enumerate(text.splitlines(), 1) if line.strip(',;|" \t')}
    first = next((n for n, line in lines.items() if _is_data(_cells(line))), None)
    if first is None:
        raise SkillstackError(
            f"It has no frames. It must be UTF-8 text, with a line of at least {MIN_COLUMNS} "
            "numbers for each."
        )
    delimiter = _delimiter(lines[first])
    rows = {n: _cells(line, delimiter) for n, line in lines.items() if n >= first}
    table = np.empty((len(rows), len(rows[first])))
    for row, (number, cells) in zip(table, rows.items(), strict=True):
        if len(cells) != len(row):
            raise SkillstackError(
                f"Line {number} has {len(cells)} cells, and line {first} has {len(row)}."
            )
        try:
            row[:] = [float(each.replace(",", ".")) for each in cells]
        except ValueError as error:
            raise SkillstackError(f"Line {number} holds more than numbers: {error}") from error
    return table, _names([line for n, line in lines.items() if n < first], table.shape[1])


def _delimiter(line: str) -> str:
    """Beside any other delimiter, a comma is a decimal one."""
    if found := next((each for each in ";\t|" if each in line.strip()), None):
        return found
    is_spaced = len(words := line.split()) >= MIN_COLUMNS and not any(x[-1] == "," for x in words)
    return " " if is_spaced and all(x.count(",") <= 1 for x in words) else ","


def _cells(line: str, delimiter: str | None = None) -> list[str]:
    """Without the empty ones at its end."""
    delimiter = delimiter or _delimiter(line)
    try:
        line = line.strip() if delimiter == " " else line
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # such as a cell of a megabyte
        return [line[:100]]
    cells = [each.strip() for each in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_data(cells: list[str]) -> bool:
    """pandas names the columns of an array 0, 1, 2 and so on."""
    numbers = [each for each in cells if re.fullmatch(_NUMBER, each)]
    is_count = numbers == [str(index) for index in range(len(numbers))]
    return len(cells) >= MIN_COLUMNS and 2 * len(numbers) > len(cells) and not is_count


def _names(lines: list[str], columns: int) -> list[str] | None:
    """Of several lines, such as names and then units, the one whose cells differ most."""
    headers = [_cells(re.sub(r"^\s*[#%]+\s*", "", line)) for line in lines]
    names = max(headers, key=lambda cells: len(set(cells)), default=[])
    if len(names) < MIN_COLUMNS:
        return None
    if len(names) not in (columns, columns - 1):
        raise SkillstackError(f"Its header names {len(names)} columns, and it has {columns}.")
    return [""] * (columns - len(names)) + names  # R leaves its index without a name
