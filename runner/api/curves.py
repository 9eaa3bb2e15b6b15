"""Experiments along an axis: the split size, the number of rows, or a parameter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from runner.api.call import call, experiment
from runner.results import Results


@experiment
def split_sweep(
    model: Any,
    X: Any,
    y: Any,
    *,
    sizes: str | Iterable[float] = "0.5:0.95:0.05",
    repeats: int | str = 100,
    shuffle: bool = True,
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
    """How do the train and test scores move with the split size?

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.split_sweep("linear", X, y, sizes=[0.5, 0.8], repeats=10)
    >>> results.summary["train_size"].unique().tolist()
    [0.5, 0.8]
    """
    return call("split_sweep", locals())


@experiment
def learning_curve(
    model: Any,
    X: Any,
    y: Any,
    *,
    sizes: str | Iterable[float] = "0.1:0.8:0.1",
    repeats: int | str = 30,
    shuffle: bool = True,
    cv: Any = None,
    fold: Any = None,
    test: tuple[Any, Any] | None = None,
    gap: int | str | None = None,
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
    """Would more rows help? Scores on fixed test rows as the training set grows.

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.learning_curve("ridge", X, y, sizes=[50, 100, 300], repeats=5)
    >>> results.scores["n_train"].unique().tolist()
    [50, 100, 300]
    """
    return call("learning_curve", locals())


@experiment
def validation_curve(
    model: Any,
    X: Any,
    y: Any,
    *,
    param: str | None = None,
    values: Iterable[Any] | None = None,
    folds: int | str | Iterable[int | str] = 5,
    repeats: int | str = 3,
    shuffle: bool = True,
    cv: Any = None,
    fold: Any = None,
    test: tuple[Any, Any] | None = None,
    gap: int | str | None = None,
    window: int | str | None = None,
    horizon: int | str | None = None,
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
    """Which value of a parameter overfits or underfits?

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.validation_curve("ridge", X, y, param="alpha", values=[1, 10000])
    >>> [each["numbers"]["best_value"] for each in results.findings if each["code"] == "score"]
    [1]
    """
    return call("validation_curve", locals())
