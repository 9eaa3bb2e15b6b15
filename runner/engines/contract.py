"""What an engine is."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from runner.engines.batch import Batch
from runner.metrics import Predictions
from runner.models import Model, from_sklearn
from runner.study import Study


@dataclass(frozen=True)
class Engine:
    """An engine reproduces a model's whole pipeline, or says why it cannot."""

    name: str
    summary: str
    # Predictions for the models of one family, in their order.
    fit: Callable[[Sequence[Model], Batch], Iterator[Predictions]]
    # Why not; an empty string if the model is simply not of this engine's kind.
    decline: Callable[[Model, Study], str | None] = lambda model, study: None
    # Models with equal keys share work, and are fitted in one call.
    family: Callable[[Model], Hashable] = id
    batched: bool = False  # takes many splits in one call; the others get one at a time
    threaded: bool = False  # can keep the batch's threads busy


def is_stock_class(estimator: Any, *names: str) -> bool:
    """By name, so that scikit-learn's slower modules need not be imported to ask."""
    return type(estimator).__name__ in names and from_sklearn(estimator)


def other_params(model: Model, estimator: Any, *varied: str) -> Hashable:
    """A family key: the model's preprocessing, and all parameters but these."""
    params = {key: value for key, value in estimator.get_params().items() if key not in varied}
    return model.preparation, repr((type(estimator), params))
