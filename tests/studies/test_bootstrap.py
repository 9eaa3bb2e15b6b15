import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import runner
from runner import InputError
from runner.splits import Structure, bootstrap_plan
from tests.reference import assert_same_scores, findings, linear_table

X, Y = linear_table(70)
NOISE = np.random.default_rng(5).integers(3, size=70)
LOSSES = {
    "mse": lambda y, guess: (y - guess) ** 2,
    "mae": lambda y, guess: abs(y - guess),
    "accuracy": lambda y, guess: y != guess,
}


def samples(count, n=70):
    draws = np.random.RandomState(0).randint(n, size=(count, n))
    return [(train, np.setdiff1d(np.arange(n), train)) for train in draws]


def efron_tibshirani(model, y, loss, pairs, weights=None):
    """The leave-one-out bootstrap, .632 and .632+ errors, from the 1997 paper's equations."""
    w = np.ones(len(y)) if weights is None else weights

    def fitted(rows):
        keys = {} if weights is None else {"sample_weight": w[rows]}
        return clone(model).fit(X[rows], y[rows], **keys)

    guess = fitted(np.arange(len(y))).predict(X)
    apparent = np.average(loss(y, guess), weights=w)
    gamma = np.average(loss(y[:, None], guess[None, :]), weights=np.outer(w, w))
    total, times = np.zeros((2, len(y)))
    for train, test in pairs:
        total[test] += loss(y[test], fitted(train).predict(X[test]))
        times[test] += 1
    err1 = np.average(total[times > 0] / times[times > 0], weights=w[times > 0])
    err632, capped = 0.368 * apparent + 0.632 * err1, min(err1, gamma)
    rate = (capped - apparent) / (gamma - apparent) if min(err1, gamma) > apparent else 0
    return err1, err632, err632 + (capped - apparent) * 0.368 * 0.632 * rate / (1 - 0.368 * rate)


def ours(results, metric):
    row = results.bootstrap.query("model == 'm' and metric == @metric").iloc[0]
    return row[["out_of_bag", "estimate_632", "estimate_632_plus"]].to_numpy(float)


@pytest.mark.parametrize("count", [3, 25])
@pytest.mark.parametrize(
    ("model", "y", "metric", "weights"),
    [
        (Ridge(), Y, "mse", None),
        (Ridge(), Y, "mae", 1.0 + NOISE),
        (Ridge(), NOISE + X[::-1, 0], "mse", None),
        (KNeighborsRegressor(1), Y, "mae", None),
        (LogisticRegression(), Y > 0, "accuracy", 1.0 + NOISE),
        (KNeighborsClassifier(1), NOISE, "accuracy", None),
    ],
)
def test_estimates_equal_the_papers_formulas(model, y, metric, weights, count):
    results = runner.bootstrap({"m": model}, X, y, repeats=count, sample_weight=weights, n_jobs=1)
    errors = 1 - ours(results, metric) if metric == "accuracy" else ours(results, metric)
    expected = efron_tibshirani(model, y, LOSSES[metric], samples(count), weights)
    np.testing.assert_allclose(errors, expected, 1e-9)


def test_each_sample_scores_as_in_scikit_learn_and_other_metrics_follow():
    results = runner.bootstrap({"m": Ridge()}, X, Y, repeats=10)
    assert_same_scores(results, Ridge(), X, Y, samples(10))
    np.testing.assert_allclose(ours(results, "rmse"), np.sqrt(ours(results, "mse")))
    np.testing.assert_allclose(ours(results, "r2"), 1 - ours(results, "mse") / Y.var())
    numbers = findings(results, "score")[0]["numbers"]
    assert [numbers["estimate"], numbers["estimate_632_plus"]] == list(ours(results, "mse")[::2])


def test_no_information_is_chance():
    table = runner.bootstrap({"m": LogisticRegression()}, X, Y > 0, repeats=3, n_jobs=1).bootstrap
    chance = table.query("model == 'm'").set_index("metric")["no_information"]
    assert chance[["roc_auc", "balanced_accuracy", "mcc"]].tolist() == pytest.approx([0.5, 0.5, 0])


def test_groups_are_drawn_whole():
    groups = np.arange(70) // 5
    for split in list(bootstrap_plan(Structure(70, groups=groups), 9, 0))[2:]:
        copies = np.bincount(split.train, minlength=70).reshape(14, 5)
        assert (copies == copies[:, :1]).all()
        assert split.n_train == 70
        assert split.test.tolist() == np.flatnonzero(copies == 0).tolist()


def test_time_is_refused():
    with pytest.raises(InputError, match="rows later than its test rows"):
        runner.bootstrap("ridge", X, Y, time=np.arange(70))


def test_a_stored_run_shows_the_estimates(cli):
    done = cli("+experiment=bootstrap study.repeats=20")
    assert "by the .632+ bootstrap" in done.out
    assert len(done.results.bootstrap) == 12
    assert (done.folder / "plots/bootstrap.png").exists()
