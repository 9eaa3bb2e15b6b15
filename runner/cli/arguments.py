"""Flags and help. This module stays light, so that `--help` answers at once."""

import argparse
from pathlib import Path
from typing import NoReturn

from runner.config.files import comments, find_files
from runner.errors import InputError, printable

USAGE = """\
splitlab: split-size and cross-validation studies for scikit-learn models.

  python -m runner +experiment=NAME [KEY=VALUE ...]
  python -m runner +experiment=audit dataset=file dataset.path=houses.csv dataset.target=price
  python -m runner -m +experiment=holdout dataset=iris,wine model=linear,knn

Stored runs:
  resume=FOLDER             finish an interrupted run
  extend=FOLDER KEY=VALUE   the run with these changes, fitting only what is new
  report=FOLDER             draw its plots and report again
  runs=FOLDER               list the runs under a folder
  compare=[FOLDER,FOLDER]   what differs between two runs

Experiments:
{experiments}

Keys:
  dataset=    {datasets}
              dataset.path, .target, .task, .features, .drop, .columns, .missing,
              .group, .time, .weight, .fold, .test_path, .encoding, ...
  model=      one or a [list] of {models}
              models.NAME.params.P, .scale, .tune
  study.      sizes, train_size, repeats, folds, shuffle, param, values, cv,
              gap, window, horizon, origins, unit, permutations, columns
  refit=true  save the best model, fitted on all rows; predict=FILE applies it
  budget=10m  limit the whole run's time
  metrics, costs, seed, n_jobs, engine, backend, scheduler, limits.*,
  output_dir, name, plot_formats, table_formats

Flags:
  -m, --multirun         run every combination of comma-separated values
  -c, --cfg job          print the configuration and run nothing
  -cd, --config-dir DIR  also read dataset/, model/ and experiment/ files from DIR
  -cp, --config-path DIR start from DIR/config.yaml, such as a stored run's"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See --help.")


def parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("--resolve", action="store_true")  # Hydra's flag; --cfg always resolves
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-cp", "--config-path", type=Path)
    parser.add_argument("-cn", "--config-name", default="config")
    return parser.parse_intermixed_args(words)


def usage() -> str:
    groups = find_files()
    lines = []
    for name, path in sorted(groups["experiment"].items()):
        about = next((line for line in comments(path) if not line.startswith("@")), "")
        lines.append(f"  {name:<20}{printable(about)}")
    names = {f"{group}s": ", ".join(groups[group]) for group in ("dataset", "model")}
    return USAGE.format(experiments="\n".join(lines), **names)
