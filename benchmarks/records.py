"""The raw results in `results/`, and the tables that docs/results.md shows of them."""

import json
import os
import re
import subprocess
from pathlib import Path

import torch

from benchmarks.table import BENCHMARKS, Benchmark
from benchmarks.trials import Figures, Trial

RESULTS = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[1] / "docs" / "results.md"


def record(trial: Trial, figures: Figures) -> dict:
    machine = f"{torch.cpu.get_capabilities()['cpu_name']}, {os.cpu_count()} cores"
    if trial.device != "cpu":
        machine += f", {torch.cuda.get_device_name(trial.device)}"
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], text=True).strip()
    changed = subprocess.run(["git", "diff", "--quiet", "HEAD", "skillstack"]).returncode
    return {
        "method": trial.method + (trial.device != "cpu") * " on a GPU",
        "seed": trial.seed,
        "commit": commit + "+" * changed,
        "machine": machine,
        "figures": figures,
    }


def stored(name: str) -> list[dict]:
    path = RESULTS / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def store(name: str, new: dict) -> None:
    """In place of an earlier result of that method and seed."""
    found = {(each["method"], each["seed"]): each for each in [*stored(name), new]}
    (RESULTS / f"{name}.jsonl").write_text("".join(json.dumps(x) + "\n" for x in found.values()))


def table(benchmark: Benchmark, records: list[dict]) -> str:
    """A line for each method, with the figures of its seeds side by side in each cell."""
    lines = [["", "seeds", *benchmark.columns.values()], ["---"] * (len(benchmark.columns) + 2)]
    for method in dict.fromkeys(each["method"] for each in records):
        own = sorted((x for x in records if x["method"] == method), key=lambda x: x["seed"])
        columns = [[x["seed"] for x in own]]
        columns += [[x["figures"].get(key) for x in own] for key in benchmark.columns]
        lines.append([method, *map(_cell, columns)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(figures: list[float | None]) -> str:
    """A dash keeps the place of a seed that lacks the figure."""
    if all(each is None for each in figures):
        return ""
    return ", ".join("-" if each is None else _number(each) for each in figures)


def _number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}'):g}"


def provenance(records: list[dict]) -> str:
    """The commits on each machine. If there are several machines, the rows of each are named."""
    machines, sentences = dict.fromkeys(each["machine"] for each in records), []
    for machine in machines:
        own = [each for each in records if each["machine"] == machine]
        commits, methods = (dict.fromkeys(x[key] for x in own) for key in ("commit", "method"))
        rows = f": {'; '.join(methods)}" * (len(machines) > 1)
        sentences.append(f"Measured at {', '.join(commits)} on {machine}{rows}.")
    return " ".join(sentences)


def page_with_tables() -> str:
    def section(match: re.Match) -> str:
        records = stored(name := match[1])
        source = f"`python -m benchmarks {name}`. {provenance(records)}"
        return f"<!-- {name} -->\n{table(BENCHMARKS[name], records)}\n\n{source}\n<!-- end -->"

    page = PAGE.read_text(encoding="utf-8")
    return re.sub(r"(?s)<!-- (\w+) -->\n.*?<!-- end -->", section, page)
