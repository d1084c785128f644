"""What the benchmarks share: running the command as a user does, and printing a table."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

Row = dict[str, float]
COMMAND = [sys.executable, "-m", "skillstack"]


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--runs", type=Path, default=Path("runs/benchmarks"))
    parser.add_argument("overrides", nargs="*", help="passed on to skillstack train")
    return parser


def train(run: Path, *overrides: str) -> Row:
    """The wall time and peak memory of the whole command, start-up included."""
    if run.exists():
        sys.exit(
            f"{run} exists, and would be resumed instead of measured. Delete it or use --runs."
        )
    start = time.monotonic()
    process = subprocess.Popen(
        [*COMMAND, "train", f"run_dir='{run}'", *overrides], stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Training {run} failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": time.monotonic() - start, "peak_mb": peak_bytes / 1e6}


def evaluate(run: Path) -> Row:
    # Not seed 0, whose episodes are the ones that training shows.
    return json.loads(subprocess.check_output([*COMMAND, "eval", run, "--json", "--seed", "1"]))


def print_table(label: str, rows: Mapping[int, Row], columns: Sequence[str]) -> None:
    print("|", " | ".join([label, *columns]), "|")
    print("|---" * (len(columns) + 1) + "|")
    for key, row in rows.items():
        print(
            "|", " | ".join([str(key), *(f"{round(row[name], 2):.10g}" for name in columns)]), "|"
        )


def measure_skills(description: str | None, name: str, *overrides: str) -> None:
    options, rows = parser(description).parse_args(), {}
    for seed in options.seeds:
        run = options.runs / name / str(seed)
        rows[seed] = train(run, f"seed={seed}", *overrides, *options.overrides) | evaluate(run)
    columns = ["seconds", "peak_mb", "distance_mean", "worst_sector_distance", "sectors"]
    print_table("seed", rows, columns)


def compare(
    description: str | None,
    name: str,
    settings: Sequence[str],
    methods: Mapping[str, Sequence[str]],
    columns: Sequence[str],
    measure: Callable[[Path], Row] = evaluate,
) -> None:
    """A table for each of `methods`, which are overrides on top of `settings`."""
    arguments = parser(description)
    arguments.add_argument("--methods", nargs="+", choices=methods, default=list(methods))
    options = arguments.parse_args()
    for method in options.methods:
        rows, overrides = {}, [*settings, *methods[method], *options.overrides]
        for seed in options.seeds:
            run = options.runs / f"{name}_{method}" / str(seed)
            rows[seed] = train(run, f"seed={seed}", *overrides) | measure(run)
        print_table(method, rows, columns)
        print(flush=True)
