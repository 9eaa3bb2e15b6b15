"""Measure the figures of docs/methods.md: python -m benchmarks.honesty FOLDER [PART ...]"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.honesty import answers, curves, intervals
from benchmarks.honesty.fits import Bench

PARTS = {
    part.__name__: part
    for part in (
        curves.steadiness,
        curves.default_run,
        curves.auto_repeats,
        intervals.coverage,
        intervals.comparisons,
        answers.more_data,
        answers.best_model,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="with hour.csv, ames.csv and winequality-red.csv")
parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
parser.add_argument("--samples", type=int, default=80, help="of each table and size")
parser.add_argument("--cache", type=Path, help="keep the fits here, to try methods without them")
options = parser.parse_args()
bench = Bench(options.folder, options.samples, options.cache)
for name in options.parts:
    print(f"## {PARTS[name].__doc__}\n")
    for table in PARTS[name](bench):
        print(pd.DataFrame(table).round(3).to_string(), end="\n\n", flush=True)
