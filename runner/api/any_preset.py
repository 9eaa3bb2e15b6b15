"""Any preset by name, with all that its file sets."""

from collections.abc import Mapping, Sequence
from time import time as now
from typing import Any

from runner.api.call import call_with, check_keywords, experiment
from runner.api.inputs import labelled
from runner.api.presets import preset
from runner.results import Results


@experiment
def run(
    experiment: str,
    model: Any = None,
    X: Any = None,
    y: Any = None,
    *,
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
    columns: Any = None,
    missing: Any = None,
    max_levels: int | None = None,
    tune: Mapping[str, Any] | None = None,
    seed: int | None = None,
    engine: str | None = None,
    n_jobs: int | None = None,
    backend: str | None = None,
    scheduler: str | None = None,
    limits: Mapping[str, int] | None = None,
    budget: float | str | None = None,
    progress: bool = False,
    **keys: Any,
) -> Results:
    """Run a preset, as `+experiment=NAME` does. What you leave out is the preset's.

    That goes for its models and its data too. A model that you name gets the preset's settings.

    Examples
    --------
    >>> import runner
    >>> results = runner.run("auto_mpg_holdout")
    >>> results.scores.query("model == 'linear'")["mse"].round(2).tolist()
    [16.79, 16.5]
    """
    arguments, started = dict(locals()), now()
    del arguments["experiment"], arguments["keys"]
    models = () if model is None else labelled(model).values()
    config = preset(experiment, [each for each in models if isinstance(each, str)], seed)
    check_keywords(config, keys, list(arguments))
    return call_with(config, arguments | keys, started, experiment)
