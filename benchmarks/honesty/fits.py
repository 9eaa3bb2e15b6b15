"""Studies whose fits are made once, so that two methods can be judged on the same ones."""

import pickle
import warnings
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from benchmarks.honesty.populations import populations
from runner.metrics import METRICS
from runner.stats.estimates import Estimates
from runner.study import StudyInfo

TREES, NEW_ROWS = 20, 1000
MODELS = {
    "regression": {
        "linear": Ridge(),
        "knn": KNeighborsRegressor(),
        "forest": RandomForestRegressor(TREES),
    },
    "classification": {
        "linear": LogisticRegression(max_iter=1000),
        "knn": KNeighborsClassifier(),
        "forest": RandomForestClassifier(TREES),
    },
}


@dataclass(frozen=True)
class Bench:
    folder: Path
    samples: int
    cache: Path | None

    @property
    def populations(self):
        return populations(self.folder)

    def repeat(self, trial, count, *arguments):
        """The outcomes of `trial(bench, random, *arguments)` for `count` seeds."""
        name = "-".join(map(str, (trial.__name__, *arguments)))
        path = self.cache and self.cache / f"{name}.pickle"
        outcomes = pickle.loads(path.read_bytes()) if path and path.exists() else []
        if len(outcomes) < count:
            with warnings.catch_warnings(action="ignore"):
                outcomes += [
                    trial(
                        self, np.random.default_rng([zlib.crc32(name.encode()), seed]), *arguments
                    )
                    for seed in range(len(outcomes), count)
                ]
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(pickle.dumps(outcomes))
        return outcomes[:count]


class Fits:
    """What `Estimates` reads of a score table, in plain values that can be stored."""

    plan = ()

    def __init__(self, study, models, X, y, **keys):
        task = "regression" if y.dtype.kind == "f" else "classification"
        with mock.patch("runner.experiment.Estimates", wraps=Estimates) as analysis:
            study(models, X, y, task=task, n_jobs=1, **keys)
        table, data, _, plan = analysis.call_args.args
        if table.study.fixed_test:
            self.plan = [SimpleNamespace(train=split.train) for split in plan]
        self.data = replace(data, matrix=np.empty((len(y), 0)), features=(), raw=None)
        self.described = table.study.describe()
        for name in ("done", "values", "sizes", "point", "repeat"):
            setattr(self, name, getattr(table, name))
        if table.done.shape[1] == 1:
            self.predictions = [table.kept(model, 0) for model in range(len(table.done))]
        self.sums = [
            [table.row_sums(model, point) for point in range(len(table.study.points))]
            for model in range(len(table.done))
        ]

    def kept(self, model, point):
        return self.predictions[model]

    def row_sums(self, model, point):
        return self.sums[model][point]

    def estimates(self, from_rows=True):
        """Without rows, they are plain means."""
        study = StudyInfo.from_description(self.described)
        self.study = replace(study, metrics=tuple(METRICS[each.name] for each in study.metrics))
        return Estimates(self, self.data if from_rows else None, 0, self.plan)


def fit_sample(study, population, random, n, labels=None, **keys):
    rows, structure = population.draw(random, n)
    models = MODELS[population.task]
    models = {label: models[label] for label in labels or models}
    return Fits(study, models, population.X[rows], population.y[rows], **structure, **keys)


def true_scores(population, random, n_train, new=None):
    """By scikit-learn alone: each model fitted on fresh rows, and scored on many more."""
    train, _ = population.draw(random, n_train)
    new = population.draw(random, NEW_ROWS)[0] if new is None else new
    X, y, scores = population.X[new], population.y[new], {}
    for label, model in MODELS[population.task].items():
        model = clone(model).set_params(**({"random_state": 0} if label == "forest" else {}))
        model.fit(population.X[train], population.y[train])
        if population.task == "regression":
            errors, deviations = model.predict(X) - y, y - y.mean()
            scores[label] = {"mse": np.mean(errors**2), "mae": np.abs(errors).mean()}
            scores[label] |= {"var": np.mean(deviations**2), "mad": np.abs(deviations).mean()}
        else:
            scores[label] = _class_scores(y, model.classes_, model.predict_proba(X))
    return scores


def expected(scores):
    """The mean of several `true_scores` of one model, with the metrics that are pooled."""
    means = {name: np.nanmean([each[name] for each in scores]) for name in scores[0]}
    if "mse" not in means:
        return means
    rse, rae = means["mse"] / means["var"], means["mae"] / means["mad"]
    return means | {"rmse": np.sqrt(means["mse"]), "r2": 1 - rse, "rse": rse, "rae": rae}


def _class_scores(y, classes, probabilities):
    predicted, labels = classes[probabilities.argmax(axis=1)], np.unique(y)
    precision, recall, f1, _ = sk.precision_recall_fscore_support(
        y, predicted, labels=labels, zero_division=np.nan
    )
    counted = labels[1:] if len(labels) == 2 else labels
    chance = dict(zip(classes, probabilities.T, strict=True))
    shown = slice(1, None) if len(labels) == 2 else slice(None)
    return {
        "accuracy": np.mean(predicted == y),
        "precision": np.nanmean(precision[shown]),
        "recall": np.nanmean(recall[shown]),
        "f1": np.nanmean(f1[shown]),
        "balanced_accuracy": recall.mean(),
        "mcc": sk.matthews_corrcoef(y, predicted) if np.ptp(predicted) else np.nan,
        "roc_auc": np.mean([sk.roc_auc_score(y == k, chance.get(k, y * 0)) for k in counted]),
    }
