"""A table of methods against metrics, as Markdown, LaTeX, CSV or JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from tabulate import tabulate

from skillstack.reports.statistics import STATISTIC_NAMES, Estimate, estimate


@dataclass(frozen=True)
class Table:
    methods: Mapping[str, Mapping[str, Mapping[str, float]]]  # by name, each run's metrics
    metrics: Sequence[str]
    statistic: str

    def values(self, method: str, metric: str) -> list[float]:
        return [run[metric] for run in self.methods[method].values() if metric in run]

    def estimate(self, method: str, metric: str) -> Estimate | None:
        values = self.values(method, metric)
        return estimate(np.array(values), self.statistic) if values else None

    @property
    def caption(self) -> str:
        if all(len(runs) == 1 for runs in self.methods.values()):
            return "One run of each method, so there are no intervals."
        return f"{STATISTIC_NAMES[self.statistic]} over runs, with 95% bootstrap intervals."

    def cells(self) -> list[list[str]]:
        """The header, and a line for each method. One run gives no interval."""
        lines = [["method", "runs", *self.metrics]]
        for method, runs in self.methods.items():
            lines.append([method, str(len(runs)), *(self._cell(method, x) for x in self.metrics)])
        return lines

    def _cell(self, method: str, metric: str) -> str:
        if (found := self.estimate(method, metric)) is None:
            return ""
        value, low, high = _rounded(found)
        return f"{value} [{low}, {high}]" if len(self.values(method, metric)) > 1 else value


def _rounded(numbers: Sequence[float]) -> list[str]:
    """All to the decimals that give the largest three digits."""
    largest = max(abs(each) for each in numbers)
    decimals = max(2 - math.floor(math.log10(largest)), 0) if 0 < largest < math.inf else 0
    return [f"{each:.{decimals}f}" for each in numbers]


def as_markdown(table: Table) -> str:
    def text(cell: str) -> str:  # an underscore inside a word marks nothing up
        return re.sub(r"[\\`*|<&$~]|\](?=\()|\b_+|_+\b", _escaped, " ".join(cell.split()))

    header, *lines = (list(map(text, line)) for line in table.cells())
    return f"{tabulate(lines, header, 'github', disable_numparse=True)}\n\n{table.caption}"


def _escaped(match: re.Match[str]) -> str:
    return "".join(f"\\{character}" for character in match[0])


def as_latex(table: Table) -> str:
    """It needs the package booktabs."""
    header, *lines = ([" ".join(cell.split()) for cell in line] for line in table.cells())
    alignment = ["left", *["right"] * (len(header) - 1)]
    text = tabulate(lines, header, "latex_booktabs", disable_numparse=True, colalign=alignment)
    # A line that begins so would be an option of the break before it, and | prints as a dash.
    text = re.sub(r"(?m)^ (?=[\[*])", "{}", text).replace("|", r"\textbar{}")
    return f"% {table.caption}\n{text}"


def csv_text(cell: str) -> str:
    """A spreadsheet takes a cell that begins so for a formula, unless an apostrophe comes first."""
    return f"'{cell}" if re.match(r"[\t\r]|\s*[=+\-@]", cell) else cell


def as_csv(table: Table) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    columns = [metric + end for metric in table.metrics for end in ("", "_low", "_high")]
    writer.writerow(["method", "runs", *map(csv_text, columns)])
    for method, runs in table.methods.items():
        found = (table.estimate(method, metric) or [""] * 3 for metric in table.metrics)
        writer.writerow(
            [csv_text(method), len(runs), *(number for each in found for number in each)]
        )
    return text.getvalue().removesuffix("\n")


def as_json(table: Table) -> str:
    def metrics(method: str) -> dict[str, object]:
        return {
            metric: found._asdict() | {"values": table.values(method, metric)}
            for metric in table.metrics
            if (found := table.estimate(method, metric))
        }

    methods = [
        {"name": name, "runs": list(runs), "metrics": metrics(name)}
        for name, runs in table.methods.items()
    ]
    return json.dumps({"statistic": table.statistic, "methods": methods})


FORMATS: dict[str, Callable[[Table], str]] = {
    "markdown": as_markdown,
    "csv": as_csv,
    "latex": as_latex,
    "json": as_json,
}
