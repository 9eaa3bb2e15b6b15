"""Experiments that estimate how well a model does."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from runner.api.call import call, experiment
from runner.results import Results


@experiment
def holdout(
    model: Any,
    X: Any,
    y: Any,
    *,
    train_size: float = 0.75,
    repeats: int | str = 1,
    shuffle: bool = True,
    cv: Any = None,
    fold: Any = None,
    test: tuple[Any, Any] | None = None,
    gap: int | str | None = None,
    window: int | str | None = None,
    horizon: int | str | None = None,
    origins: int | None = None,
    unit: str = "rows",
    metrics: Any = None,
    costs: Mapping[str, float] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    task: str | None = None,
    positive: Any = None,
    features: Sequence[str] | None = None,
    drop: Sequence[str] | None = None,
    columns: Mapping[str, Any] | None = None,
    missing: Any = None,
    max_levels: int | None = None,
    tune: Mapping[str, Any] | None = None,
    seed: int = 0,
    engine: str = "auto",
    n_jobs: int = -1,
    backend: str = "loky",
    scheduler: str | None = None,
    limits: Mapping[str, int] | None = None,
    budget: float | str | None = None,
    progress: bool = False,
) -> Results:
    """How good is the model on one split, and where does it err?

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.holdout("linear", X, y, train_size=400)
    >>> len(results.predictions.query("model == 'linear' and subset == 'test'"))
    42
    """
    return call("holdout", locals())


@experiment
def cross_validation(
    model: Any,
    X: Any,
    y: Any,
    *,
    folds: int | str | Iterable[int | str] = 5,
    repeats: int | str = 1,
    shuffle: bool = True,
    cv: Any = None,
    fold: Any = None,
    test: tuple[Any, Any] | None = None,
    gap: int | str | None = None,
    window: int | str | None = None,
    horizon: int | str | None = None,
    measure_leaks: bool = False,
    metrics: Any = None,
    costs: Mapping[str, float] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    task: str | None = None,
    positive: Any = None,
    features: Sequence[str] | None = None,
    drop: Sequence[str] | None = None,
    columns: Mapping[str, Any] | None = None,
    missing: Any = None,
    max_levels: int | None = None,
    tune: Mapping[str, Any] | None = None,
    seed: int = 0,
    engine: str = "auto",
    n_jobs: int = -1,
    backend: str = "loky",
    scheduler: str | None = None,
    limits: Mapping[str, int] | None = None,
    budget: float | str | None = None,
    progress: bool = False,
) -> Results:
    """What does each fold score? Gives out-of-fold predictions too.

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> from sklearn.linear_model import Ridge
    >>> results = runner.cross_validation(Ridge(), X, y, folds=3, metrics="r2")
    >>> results.scores.query("model == 'Ridge' and subset == 'test'")["fold"].tolist()
    [0, 1, 2]
    """
    return call("cross_validation", locals())


@experiment
def bootstrap(
    model: Any,
    X: Any,
    y: Any,
    *,
    repeats: int | str = 200,
    metrics: Any = None,
    costs: Mapping[str, float] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    task: str | None = None,
    positive: Any = None,
    features: Sequence[str] | None = None,
    drop: Sequence[str] | None = None,
    columns: Mapping[str, Any] | None = None,
    missing: Any = None,
    max_levels: int | None = None,
    tune: Mapping[str, Any] | None = None,
    seed: int = 0,
    engine: str = "auto",
    n_jobs: int = -1,
    backend: str = "loky",
    scheduler: str | None = None,
    limits: Mapping[str, int] | None = None,
    budget: float | str | None = None,
    progress: bool = False,
) -> Results:
    """What do the out-of-bag and .632+ estimates say?

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.bootstrap("linear", X, y, repeats=20)
    >>> results.scores["n_train"].unique().tolist()
    [442]
    """
    return call("bootstrap", locals())


@experiment
def score_predictions(
    y_true: Any,
    predictions: Any,
    *,
    metrics: Any = None,
    costs: Mapping[str, float] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    task: str | None = None,
    positive: Any = None,
    seed: int = 0,
    engine: str = "auto",
    n_jobs: int = -1,
    backend: str = "loky",
    scheduler: str | None = None,
    limits: Mapping[str, int] | None = None,
    budget: float | str | None = None,
    progress: bool = False,
) -> Results:
    """How good are predictions that already exist?

    Examples
    --------
    >>> import runner
    >>> results = runner.score_predictions([1.5, 2.0, 4.0, 7.5], {"mine": [1.0, 2.5, 4.5, 7.0]})
    >>> results.scores["mae"].tolist()
    [0.5]
    """
    return call("score_predictions", locals())
