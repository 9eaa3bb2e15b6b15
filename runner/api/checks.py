"""Experiments that test a model: against others, against chance, and without its columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from runner.api.call import call, experiment
from runner.results import Results


@experiment
def compare_models(
    model: Any,
    X: Any,
    y: Any,
    *,
    folds: int | str | Iterable[int | str] = 10,
    repeats: int | str = 10,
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
    """Is one model really better than another? Repeated cross-validation, paired by split.

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.compare_models(["linear", "knn"], X, y, folds=5, repeats=2)
    >>> results.comparison.loc[0, ["model_a", "model_b"]].tolist()
    ['linear', 'knn']
    """
    return call("compare_models", locals(), kind="cross_validation")


@experiment
def permutation_test(
    model: Any,
    X: Any,
    y: Any,
    *,
    permutations: int = 1000,
    folds: int | str | Iterable[int | str] = 5,
    repeats: int | str = 1,
    shuffle: bool = True,
    cv: Any = None,
    fold: Any = None,
    test: tuple[Any, Any] | None = None,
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
    """Is the score better than chance? Cross-validation again on permuted targets.

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.permutation_test("ridge", X, y, permutations=99)
    >>> [each["numbers"]["p_value"] for each in results.findings if each["code"] == "permutation"]
    [0.01]
    """
    return call("permutation_test", locals())


@experiment
def ablation(
    model: Any,
    X: Any,
    y: Any,
    *,
    columns: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    folds: int | str | Iterable[int | str] = 5,
    repeats: int | str = 1,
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
    transforms: Mapping[str, Any] | None = None,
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
    """Which columns matter? The score without each, on the same splits.

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.ablation("ridge", X, y, columns={"body": ["bmi", "bp"], "age": ["age"]})
    >>> "columns" in [each["code"] for each in results.findings]
    True
    """
    return call("ablation", locals())


@experiment
def audit(
    model: Any,
    X: Any,
    y: Any,
    *,
    folds: int | str | Iterable[int | str] = 5,
    repeats: int | str | None = None,
    sizes: str | Iterable[float] = "0.5:0.9:0.1",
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
    """Every study that applies, with checks for leaks, as plain answers.

    By default the folds are repeated 4 times, or fewer on a large table.

    Examples
    --------
    >>> import runner
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> results = runner.audit("linear", X, y)
    >>> {"score", "more_data"} <= {each["code"] for each in results.findings}
    True
    """
    return call("audit", locals())
