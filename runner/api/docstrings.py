"""The text of each parameter, which the functions that take it share."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

PER_ROW = "array-like or column name"
# A parameter's type and its meaning.
PARAMETERS = {
    "experiment": ("str", "The name of a preset in `experiments/`, bundled or your own."),
    "model": (
        "estimator, str, or a list or dict of these",
        "An estimator or pipeline is used as it is. A name, such as 'ridge', gets the automatic "
        "preprocessing. A dict gives the models their labels. All see the same splits.",
    ),
    "X": ("array, sparse matrix or DataFrame", "The features, one row for each example."),
    "y": (PER_ROW, "The target. Rows without one are left out."),
    "y_true": ("array-like", "The actual values or classes."),
    "predictions": (
        "array-like, DataFrame or dict",
        "Predicted values, classes, probabilities or scores: of one model, or of several by label.",
    ),
    "sizes": (
        "str or list",
        "Training sizes: shares below 1 or numbers of rows, as a list or as 'start:stop:step'.",
    ),
    "train_size": ("float or int", "The share or the number of rows to train on."),
    "folds": ("int, 'loo' or list", "The number of folds, or several numbers to compare."),
    "repeats": ("int or 'auto'", "How often the splits are drawn anew."),
    "shuffle": ("bool", "Whether to draw rows at random, or to take them in the table's order."),
    "measure_leaks": ("bool", "Run further studies to measure what a suspected leak is worth."),
    "param": ("str", "The parameter to vary. A named model has a usual one."),
    "values": ("list", "The values of `param` to try."),
    "permutations": ("int", "How many permuted targets to score."),
    "cv": (
        "splitter, or list of (train, test)",
        "Your own splits: any scikit-learn splitter, or pairs of row positions.",
    ),
    "fold": (PER_ROW, "Each row's test fold, as for `PredefinedSplit`."),
    "test": ("(X, y)", "Fixed test rows, typed as the training rows are."),
    "gap": (
        "int or str",
        "With `time`: what is left out between training and test rows, in distinct times or as a "
        "duration such as '7d'.",
    ),
    "window": ("int or str", "With `time`: the most history to train on, given as `gap` is."),
    "horizon": ("int or str", "With `time`: the length of a test period, given as `gap` is."),
    "origins": ("int", "With `time`: how many rolling origins to repeat over."),
    "unit": ("'rows' or 'groups'", "What whole-number sizes count."),
    "metrics": (
        "str, callable, or a list or dict of these",
        "Names, scorers or functions of (y_true, y_pred). The first leads the answers. By default, "
        "the usual ones for the task.",
    ),
    "costs": (
        "dict",
        "For two classes, as in {'fp': 1, 'fn': 5}. Adds the metric `cost` and a threshold.",
    ),
    "groups": (PER_ROW, "Rows of one group stay on one side of every split."),
    "time": (
        f"{PER_ROW}, or two names",
        "Each row's time, so that models train on the past. Two columns are a date and a time of "
        "day.",
    ),
    "sample_weight": (PER_ROW, "Weights for the final estimator's fit and for every metric."),
    "task": ("'regression' or 'classification'", "By default, what the model or `y` calls for."),
    "positive": ("label", "Of two classes, the one that precision and recall are about."),
    "features": ("list of str", "The only columns to use, even if one looks like an identifier."),
    "drop": ("list of str", "Columns to leave out."),
    "columns": ("dict", "Transforms by column for named models, as in {'area': 'log'}."),
    "transforms": ("dict", "Transforms by column: what the other experiments call `columns`."),
    "missing": ("list or dict", "Values that mean 'missing': in all columns, or by column."),
    "max_levels": ("int", "Pool a category's rarest levels, so that this many are left."),
    "tune": (
        "dict",
        "A grid such as {'alpha': [0.1, 1]}, or grids by label, searched within each training set.",
    ),
    "seed": ("int", "Decides the splits, and each `random_state` that is not set."),
    "engine": ("'auto' or 'sklearn'", "'sklearn' fits every model with scikit-learn itself."),
    "n_jobs": ("int", "The most cores to use; -1 is all. A short study starts no workers."),
    "backend": ("'loky' or 'dask'", "What runs the workers."),
    "scheduler": ("str", "The address of a Dask cluster."),
    "limits": ("dict", "Raises the limits on `fits` and encoded `columns`."),
    "budget": (
        "float or str",
        "A limit on the time, in seconds or as '90s', '10m' or '2h'. A finding says what it cut.",
    ),
    "progress": ("bool", "Show a bar on a terminal, and say when the wait will be long."),
    "keys": ("", "The keys of the preset's study, such as `folds` or `repeats`."),
}
ABLATED = (
    "list or dict",
    "The columns to leave out in turn, or sets of them by name. By default, each column.",
)
AFTER_PARAMETERS = """
Returns
-------
Results
    The tables, findings and plots. Print it for the answers.

Raises
------
InputError
    For bad input, before any fit. A fit that fails gives a `FitFailedWarning` instead.
"""
EXAMPLES, WIDTH = "Examples\n", 88


def with_parameters(function: Callable[..., Any]) -> str:
    """The function's own summary and examples, with its parameters between them."""
    summary, _, examples = (inspect.getdoc(function) or "").partition(EXAMPLES)
    parameters = inspect.signature(function).parameters
    texts = PARAMETERS | ({"columns": ABLATED} if "transforms" in parameters else {})
    lines = ["Parameters", "----------"]
    for name, parameter in parameters.items():
        kind, meaning = texts[name]
        if parameter.default is not parameter.empty:
            kind += (
                ", optional" if parameter.default is None else f", default={parameter.default!r}"
            )
        lines.append(f"{name} : {kind}" if kind else f"**{name}")
        lines += textwrap.wrap(meaning, WIDTH, initial_indent="    ", subsequent_indent="    ")
    return summary + "\n".join([*lines, AFTER_PARAMETERS, EXAMPLES + examples])
