"""Run a benchmark of `table.py`, store its raw results, and write the tables of docs/results.md."""

import argparse
from pathlib import Path

import torch

from benchmarks import curves, records
from benchmarks.table import BENCHMARKS
from benchmarks.trials import Trial

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("name", nargs="?", choices=BENCHMARKS, help="without one, only write the docs")
parser.add_argument("--methods", nargs="+", help="rows of its table; default: all")
parser.add_argument("--seeds", type=int, nargs="+", help="default: the benchmark's own")
parser.add_argument("--runs", type=Path, default=Path("runs/benchmarks"))
parser.add_argument("--device", default="cpu")
parser.add_argument("overrides", nargs="*", help="for skillstack train; nothing is stored then")
options = parser.parse_intermixed_args()

if options.name:
    benchmark, measured = BENCHMARKS[options.name], []
    if unknown := set(options.methods or ()) - benchmark.methods.keys():
        parser.error(f"{options.name} has {list(benchmark.methods)}, and not {sorted(unknown)}")
    torch.set_num_threads(1)
    for method in options.methods or benchmark.methods:
        for seed in options.seeds or benchmark.seeds:
            trial = Trial(
                options.runs, options.name, method, seed, options.device, options.overrides
            )
            measured.append(records.record(trial, benchmark.methods[method](trial)))
            if not options.overrides:
                records.store(options.name, measured[-1])
    print(records.table(benchmark, measured))
records.PAGE.write_text(records.page_with_tables(), encoding="utf-8")
if options.name == "few_steps" or not options.name:
    curves.plot(records.stored("few_steps"), records.PAGE.with_name("few_steps.png"))
