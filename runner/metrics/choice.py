"""From the `metrics` setting to metrics."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from runner.data import Dataset, Task
from runner.errors import InputError, one_line, suggest
from runner.metrics import classification, regression
from runner.metrics.costs import EXAMPLE, checked_costs, cost_metric
from runner.metrics.foreign import from_callable, from_scorer
from runner.metrics.metric import METRICS, Metric

SCORER_NAMES = {
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "mean_absolute_percentage_error": "mape",
    "matthews_corrcoef": "mcc",
    "brier_score": "brier",
}
TRAINING_SUPPORT = 4  # the first supporting metrics; the others are about test rows alone
# scikit-learn's functions of scores that are among our own metrics.
SCORE_FUNCTIONS = {
    "roc_auc_score": "roc_auc",
    "average_precision_score": "average_precision",
    "log_loss": "log_loss",
    "brier_score_loss": "brier",
}
# The other columns of scores.csv.
RESERVED = {"model", "train_size", "folds", "param_value", "repeat", "fold", "subset"}
RESERVED |= {"n_train", "n_test"}


def choose_metrics(
    wanted: Any, data: Dataset, available: set[str], costs: Any = None
) -> tuple[Metric, ...]:
    """`wanted` holds names, functions or scorers; `available` is what the models can give."""
    ours = {name: each for name, each in METRICS.items() if each.task == data.task}
    if checked := checked_costs(costs, data):
        ours["cost"] = cost_metric(checked)
    if wanted is None:
        found = [each for each in ours.values() if each.default and each.needs in available]
    elif isinstance(wanted, Mapping):
        found = [replace(_find(each, data, ours), name=str(name)) for name, each in wanted.items()]
    else:
        listed = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        found = [_find(each, data, ours) for each in (wanted if listed else [wanted])]
    if not found:
        raise InputError("metrics: the list is empty. Name one, or leave it out for the defaults.")
    if checked and all(each.compute is not ours["cost"].compute for each in found):
        found.append(ours["cost"])
    chosen: dict[str, Metric] = {}
    for each in found:
        if each.needs not in available:
            needs = "a fitted estimator" if each.needs == "estimator" else each.needs
            raise InputError(
                f"metrics: {each.name} needs {needs}, which none of the models gives. "
                "Choose another metric or model."
            )
        if each.name in RESERVED or chosen.setdefault(each.name, each) is not each:
            raise InputError(
                f'metrics: the name "{each.name}" is taken. Rename the function, '
                "or pass a dict of metrics by name."
            )
    return tuple(chosen.values())


def supporting_metrics(task: Task) -> tuple[Metric, ...]:
    """What pooled estimates and findings rest on, whichever metrics the user sees."""
    if task == "classification":
        judged, extras = ["balanced_accuracy"], [classification.uncalled_classes]
    else:
        judged = ["mse", "mae"]
        extras = [regression.spread_mse, regression.spread_mae]
        extras += [regression.reference_mse, regression.reference_mae, regression.fourth_moment]
    unlisted = (Metric(extra.__name__, task, compute=extra) for extra in extras)
    return (*(METRICS[name] for name in judged), *unlisted)


def _find(wanted: Any, data: Dataset, ours: dict[str, Metric]) -> Metric:
    if callable(wanted):
        name = getattr(wanted, "__name__", "")
        if name in SCORE_FUNCTIONS and wanted.__module__.startswith("sklearn."):
            return _find(SCORE_FUNCTIONS[name], data, ours)
        return from_callable(wanted, data)
    name = str(wanted).lower().removeprefix("neg_")
    name = SCORER_NAMES.get(name, name)
    if name in ours:
        return ours[name]
    if name == "cost":
        raise InputError(f"metrics: cost needs the cost of each mistake. Add {EXAMPLE}.")
    if name in METRICS:
        raise InputError(
            f"metrics: {wanted} is for {METRICS[name].task}, and this task is {data.task}. "
            f"Choose from {', '.join(ours)}."
        )
    for scorer in (name, f"neg_{name}"):
        if scorer in get_scorer_names():
            return from_scorer(scorer, get_scorer(scorer), data)
    if "." in name:
        try:
            return _find(resolve_name(wanted), data, ours)
        except (ImportError, AttributeError) as error:
            raise InputError(f"metrics: cannot import {wanted}. {one_line(error)}") from error
    hint = suggest(wanted, [*ours, *get_scorer_names()])
    raise InputError(f'metrics: there is no metric "{wanted}". {hint}')
