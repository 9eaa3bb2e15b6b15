"""Users' functions and scikit-learn's scorers as metrics."""

import inspect
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from runner.data import Dataset
from runner.errors import InputError, one_line
from runner.metrics.metric import Metric, Needs
from runner.metrics.predictions import Predictions, Truth
from runner.metrics.replay import FunctionScorer, SplitBySplit

PROBE_ROWS = 1000
# What a metric asks of the engines, for each method of an estimator that it may call.
ASKS = {
    "predict": "values",
    "decision_function": "decisions",
    "predict_proba": "probabilities",
    "predict_log_proba": "probabilities",
}
LABELS, ZERO_ONE = False, True  # the two ways to show a scorer two classes


class _Trials(NamedTuple):
    """A metric's values on made-up predictions."""

    perfect: float
    shuffled: float
    other_truth: float  # the perfect predictions, after the truth is changed

    @property
    def see_the_truth(self) -> bool:
        """False for NaN too. A metric that looks for labels which it is not shown ignores it."""
        return abs(self.perfect - self.other_truth) > 0


def from_callable(given: Callable[..., float], data: Dataset) -> Metric:
    """From a scorer of scikit-learn's, a `scorer(estimator, X, y)` or a `f(y_true, y_pred)`."""
    if made := re.match(r"make_scorer\(\W*(\w+)", repr(given)):
        return from_scorer(made[1], given, data, (LABELS, ZERO_ONE))
    inner = given.func if isinstance(given, partial) else given
    name = getattr(inner, "__name__", "custom").strip("<>")
    parameters = inspect.signature(given).parameters
    required = [
        each.name
        for each in parameters.values()
        if each.default is each.empty
        and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        and each.name != "sample_weight"
    ]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    if data.weights is not None and "sample_weight" not in parameters and not takes_any:
        raise _takes_no_weights(name)
    if len(required) == 3 or required == ["estimator"]:
        compute = SplitBySplit(name, given, methods=())
        return Metric(name, data.task, True, lowest=None, needs="estimator", compute=compute)
    return _from_function(name, given, data)


def from_scorer(
    name: str, scorer: Any, data: Dataset, codings: Sequence[bool] = (ZERO_ONE,)
) -> Metric:
    """Errors, which scorers negate, are shown positive."""
    # A scorer tells what it asks of an estimator, and its sign, only in its repr.
    before, _, after = repr(scorer).partition("response_method=")
    sign = -1 if "greater_is_better=False" in before else 1
    methods = tuple(re.findall(r"'(\w+)'", re.split(r", \w+=", after)[0]))
    compute = SplitBySplit(name.removeprefix("neg_"), scorer, methods, sign)
    found = _probed(compute, data, codings)
    return replace(found, higher_is_better=sign > 0, lowest=None if sign > 0 else 0.0)


def _from_function(name: str, function: Callable[..., float], data: Dataset) -> Metric:
    inner, bound = (
        (function.func, function.keywords) if isinstance(function, partial) else (function, {})
    )
    stock = str(getattr(inner, "__module__", "")).startswith("sklearn.")
    parameters = inspect.signature(function).parameters
    methods = _methods(name, [*parameters, "", ""][1].lower(), stock, data)
    takes_pos_label = "pos_label" in parameters and not stock
    usual_labels = data.classes.tolist() in ([0, 1], [-1, 1]) and data.positive == 1
    if bound.get("pos_label") is not None or bound.get("labels") is not None:
        codings: tuple[bool, ...] = (LABELS,)
    elif stock:  # these take 1, or the later class, for the positive one
        codings = (ZERO_ONE,)
    elif methods == ("predict",) or usual_labels or takes_pos_label:
        codings = (LABELS, ZERO_ONE)
    else:  # a function of scores is not told whose they are, and by custom takes them for 1's
        codings = (ZERO_ONE, LABELS)
    scorer = FunctionScorer(function, methods, bound.get("pos_label"), takes_pos_label)
    return _probed(SplitBySplit(name, scorer, methods), data, codings)


def _methods(name: str, argument: str, stock: bool, data: Dataset) -> tuple[str, ...]:
    """What a function wants, by the name of its second argument. The first that a model has."""
    if data.task == "regression":
        return ("predict",)
    if "prob" in argument or (stock and name == "roc_auc_score" and data.positive is None):
        return ("predict_proba",)
    if "decision" in argument:
        return ("decision_function",)
    if "score" in argument:
        either = ("decision_function", "predict_proba")
        return either if stock else either[::-1]
    return ("predict",)


def _probed(compute: SplitBySplit, data: Dataset, codings: Sequence[bool]) -> Metric:
    """Trial runs show whether it works, which labels it understands, and its direction."""
    working: list[tuple[SplitBySplit, _Trials]] = []
    errors = []
    for zero_one in codings if data.positive is not None else (LABELS,):
        coded = replace(compute, zero_one=zero_one)
        try:
            working.append((coded, _trials(coded, data)))
        except Exception as error:
            errors.append(error)
    if not working:
        if isinstance(errors[0], TypeError) and "'sample_weight'" in str(errors[0]):
            raise _takes_no_weights(compute.name) from errors[0]
        message = f"metrics: {compute.name} fails on this target. {one_line(errors[0])}"
        raise InputError(message) from errors[0]
    compute, trials = next((each for each in working if each[1].see_the_truth), working[0])
    higher = trials.perfect > trials.shuffled
    if trials.perfect == trials.shuffled:
        higher = compute.name.endswith("_score")
    asks = tuple(dict.fromkeys(ASKS[method] for method in compute.methods))
    needs: Needs = "probabilities"
    if "values" in asks or "decisions" in asks:
        needs = "values" if "values" in asks else "scores"
    return Metric(
        compute.name, data.task, higher, lowest=None, needs=needs, also=asks, compute=compute
    )


def _trials(compute: SplitBySplit, data: Dataset) -> _Trials:
    n_classes = len(data.classes)
    one_of_each: Any = np.unique(data.y, return_index=True)[1] if n_classes else []
    spaced = np.arange(0, data.n_rows, -(-data.n_rows // PROBE_ROWS))
    y = data.y[np.union1d(one_of_each, spaced).astype(int)]
    shuffled = np.random.default_rng(0).permutation(y)
    weights = None if data.weights is None else np.ones(len(y))
    values = []
    for actual, guess in (y, y), (y, shuffled), (1 - y if n_classes == 2 else shuffled, y):
        truth = Truth(actual, data.classes, data.positive, weights)
        called = np.equal.outer(guess, np.arange(n_classes))[None]
        by_class = (2.0 * called - 1, 0.9 * called + 0.1 / n_classes) if n_classes else ()
        with warnings.catch_warnings(action="ignore"):
            values.append(
                compute.on(Predictions(truth, guess[None], *by_class), 0, np.arange(len(y)))
            )
    return _Trials(*values)


def _takes_no_weights(name: str) -> InputError:
    return InputError(
        f"metrics: {name} takes no sample_weight, and dataset.weight is set. Choose a metric "
        "that does, or give your function that argument."
    )
