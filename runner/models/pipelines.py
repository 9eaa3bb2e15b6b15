"""A model's whole pipeline for a dataset, and how much of it an `Encoding` can do."""

from collections.abc import Iterable, Iterator
from typing import Any

import sklearn
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from runner.data import Dataset
from runner.errors import InputError
from runner.models.boosters import with_native_categories
from runner.models.columns import kept_columns, without_columns
from runner.models.encoding import Table, Unsupported, recognise
from runner.models.estimators import is_stock
from runner.models.model import Model, Parts, Saved
from runner.models.preprocess import preprocessor
from runner.models.weights import NoWeights, is_routed, weight_keywords


def assemble(model: Model, data: Dataset) -> Parts:
    """The source, behind any steps that splitlab adds."""
    steps, estimator = {}, model.source
    if model.preprocess:
        steps["preprocess"] = preprocessor(data, model.scale, model.dropped)
    else:
        if model.dropped:
            steps["columns"], estimator = without_columns(
                model.label, estimator, data, model.dropped
            )
        if data.raw is None:
            kept = [each for each in data.features if each.column not in model.dropped]
            typed, estimator = with_native_categories(estimator, kept)
            steps |= {"categories": typed} if typed else {}
    pipeline = Pipeline([*steps.items(), ("model", estimator)]) if steps else estimator
    return Parts(pipeline, tuple(steps.values()), estimator)


def recognised(parts: Parts, table: Table | None) -> Parts:
    """With as many of the pipeline's first steps as can be read taken into an encoding."""
    cuts = list(_cuts(parts.pipeline))
    steps, stopped_by = [step for _, step, _ in cuts], None
    if not cuts:
        return parts._replace(estimator=_alone(parts.estimator))
    for count in range(len(cuts), max(len(parts.steps), 1) - 1, -1):
        name, step, behind = cuts[count - 1]
        try:
            if table is None:
                raise Unsupported("X is neither a pandas DataFrame nor a dense array of numbers")
            if sklearn.get_config()["transform_output"] != "default":
                raise Unsupported("transform_output is set")
            # Steps that only pick columns hand on a DataFrame, where an encoding gives an array.
            if all(map(_only_picks, steps[:count])) and not is_stock(behind):
                raise Unsupported("the next step may read column names")
            encoding = recognise(steps[:count], table)
        except Unsupported as why:
            # An imputer of text is read only together with its encoder.
            if not (stopped_by and type(step) is SimpleImputer):
                stopped_by = f'the step "{name}" is left to scikit-learn: {why}'
        else:
            return Parts(parts.pipeline, tuple(steps[:count]), behind, encoding, stopped_by)
    return parts._replace(stopped_by=stopped_by)


def _cuts(pipeline: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each transformer's name, the transformer, and all that follows it."""
    while _is_plain(pipeline := _alone(pipeline)):
        (name, step), *rest = pipeline.steps
        pipeline = Pipeline(rest, memory=pipeline.memory)
        yield name, step, _alone(pipeline)


def _alone(estimator: Any) -> Any:
    while _is_plain(estimator) and len(estimator.steps) == 1:
        estimator = estimator.steps[0][1]
    return estimator


def _is_plain(estimator: Any) -> bool:
    """Weights are the only metadata that we pass."""
    return type(estimator) is Pipeline and "sample_weight" not in (estimator.transform_input or ())


def _only_picks(step: Any) -> bool:
    if type(step) is Pipeline:
        return all(_only_picks(inner) for _, inner in step.steps)
    return isinstance(step, str | None) or kept_columns(step) is not None


def check_models(models: Iterable[Model], data: Dataset) -> None:
    """Refuse, before any fit, a model that cannot take the data's weights."""
    for model in models if data.weights is not None else ():
        if not isinstance(model.source, Saved) and not is_routed(model.source):
            try:
                weight_keywords(model.source)
            except NoWeights as error:
                raise InputError(
                    f"dataset.weight: {model.label} cannot be fitted with weights, since {error} "
                    "takes no sample_weight. Choose another model, or leave the weights out."
                ) from error
