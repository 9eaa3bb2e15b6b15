"""splitlab beside its peers, at one thread each, with the default metrics and train scores."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import runner
from benchmarks import peers, tables
from benchmarks.measure import race, row, run_python

PERCENTS, TWO = range(50, 100, 5), (60, 80)
CROSS_VALIDATE = "`cross_validate`"


def agreement(results, theirs, exact=True):
    """Raise unless the answers agree: to 1e-9, or for forests within Monte Carlo error."""
    scores = results.scores[results.scores["model"] != "baseline"]
    ours = {key: scores.loc[scores["subset"] == key[0], key[1]].to_numpy() for key in theirs}
    if exact:
        defined = {key: np.isfinite(ours[key]) for key in ours}
        gaps = (
            abs(ours[k] - theirs[k])[d] / np.maximum(abs(theirs[k][d]), 1e-3)
            for k, d in defined.items()
        )
        worst = max(gap.max(initial=0) for gap in gaps)
        assert worst < 1e-9, f"the scores differ by {worst:.1e}"
        return f"within {worst:.0e}" if worst else "identical"
    key = ("test", "mse" if ("test", "mse") in theirs else "roc_auc")
    differences = ours[key] - theirs[key]
    z = differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences))
    assert abs(z) < 4, f"the mean scores differ by {z:.1f} standard errors"
    return f"z = {z:.1f}"


def sweep(work, model, table, repeats, target=None, peer=None, percents=PERCENTS, exact=True):
    """`peer` is the scikit-learn pipeline that a named model stands for."""
    (X, y), peer = table, peer or model
    sizes = [percent / 100 for percent in percents]
    runner.split_sweep(model, X, y, sizes=sizes[:1], repeats=1, n_jobs=1)  # imports and compiles
    ours = partial(runner.split_sweep, model, X, y, sizes=sizes, repeats=repeats, n_jobs=1)
    fits = len(sizes) * repeats
    work = f"{work}, {fits:,} fit{'s' * (fits > 1)}"

    def against(name, run, target):
        def theirs():
            return run(X, y, peers.sweep_splits(y, percents, repeats, is_classifier(peer)))

        return compared(work, name, ours, theirs, target, exact)

    return against(CROSS_VALIDATE, partial(peers.by_cross_validate, peer), target), against


def compared(work, name, ours, theirs, target, exact=True):
    with threadpool_limits(1):
        (seconds, results), (peer, scores) = race(ours, theirs)
    return row(work, name, seconds, peer, target, agreement(results, scores, exact))


def preprocessed(estimator, **pooling):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = OneHotEncoder(handle_unknown="infrequent_if_exist", sparse_output=False, **pooling)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (levels, make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, estimator)


def least_squares(options):
    model, ridge = linear_model.LinearRegression(), linear_model.Ridge()
    yield sweep("Least squares, Boston", model, tables.boston(), 100, 50)[0]
    first, against = sweep("Least squares, 20,000 × 50", model, tables.linear(20_000, 50), 100, 30)
    yield first
    if find_spec("cvmatrix"):
        yield against("a `cvmatrix` loop", peers.by_cvmatrix, 2)
    yield sweep("Least squares, 200,000 × 50", model, tables.linear(200_000, 50), 10, 20)[0]
    name, table = "a table like Ames", tables.categories(1460, 36, 43, 6)
    if options.ames:
        name, table = "Ames", tables.ames(options.ames)
    yield sweep(f"Ridge with preprocessing, {name}", "ridge", table, 30, 10, preprocessed(ridge))[0]

    X, y = tables.linear(5000, 20)
    ours = partial(runner.cross_validation, ridge, X, y, folds="loo", n_jobs=1)
    theirs = partial(peers.by_cross_validate, ridge, X, y, LeaveOneOut())
    yield compared("Leave-one-out ridge, 5,000 × 20", CROSS_VALIDATE, ours, theirs, 200)


def forests(options):
    for kind, name, table, repeats, targets in (
        ("Regressor", "regression, Boston", tables.boston(), 5, (7, 2)),
        ("Regressor", "regression, 5,000 × 20", tables.curved(5000, 20), 1, (7, 2)),
        ("Classifier", "classification, breast cancer", tables.breast_cancer(), 5, (8, 1)),
        ("Classifier", "classification, 5,000 × 20", tables.classes(5000, 20), 2, (8, 1)),
    ):
        model = getattr(ensemble, f"RandomForest{kind}")()
        first, against = sweep(f"Forest {name}", model, table, repeats, targets[0], exact=False)
        yield first
        if find_spec("sklearnex"):
            import daal4py
            from sklearnex import ensemble as intelex

            daal4py.daalinit(1)
            peer = getattr(intelex, f"RandomForest{kind}")(n_jobs=1)
            yield against(
                "scikit-learn-intelex", partial(peers.by_cross_validate, peer), targets[1]
            )


def small(options):
    """Logistic, lasso, kNN and tree on small tables."""
    boston, cancer = tables.boston(), tables.breast_cancer()
    for work, estimator, table in (
        ("Logistic, breast cancer", linear_model.LogisticRegression(), cancer),
        ("Lasso, Boston", linear_model.Lasso(), boston),
        ("kNN, Boston", neighbors.KNeighborsRegressor(), boston),
        ("kNN, breast cancer", neighbors.KNeighborsClassifier(), cancer),
    ):
        yield sweep(work, make_pipeline(StandardScaler(), estimator), table, 20, 3)[0]
    one_tree = tree.DecisionTreeRegressor(random_state=0)
    yield sweep("Tree, Boston", one_tree, boston, 100, 3)[0]
    for work, estimator, table in (
        ("Tree, Boston", one_tree, boston),
        ("Tree, Boston as a DataFrame", one_tree, tables.as_frame(boston)),
        ("Tree, diabetes", one_tree, tables.diabetes()),
        ("Tree, breast cancer", tree.DecisionTreeClassifier(random_state=0), cancer),
    ):
        yield sweep(work, estimator, table, 20, 3)[0]


def others(options):
    """Any other estimator, in one repeat of the sweep or, where fits are slow, in two fits."""
    boston, curved, classes = tables.boston(), tables.curved, tables.classes
    boosting = ensemble.HistGradientBoostingRegressor(random_state=0)
    for work, estimator, table, percents in (
        ("Boosting, Boston", boosting, boston, PERCENTS),
        ("Boosting, 50,000 × 20", boosting, curved(50_000, 20), TWO),
        ("SVM, 4,000 × 20", svm.SVR(), curved(4000, 20), TWO),
        ("SVM, 4,000 × 20, two classes", svm.SVC(), classes(4000, 20), TWO),
        ("Naive Bayes, 200,000 × 20", naive_bayes.GaussianNB(), classes(200_000, 20), PERCENTS),
        ("Lasso, 200,000 × 20", linear_model.Lasso(0.01), curved(200_000, 20), PERCENTS),
        ("Seeded forest, Boston", ensemble.RandomForestRegressor(random_state=0), boston, PERCENTS),
        ("Bayesian ridge, Boston", linear_model.BayesianRidge(), boston, PERCENTS),
        ("Bayesian ridge, Boston", linear_model.BayesianRidge(), boston, (80,)),
        ("Lasso, 200,000 × 20", linear_model.Lasso(0.01), curved(200_000, 20), (80,)),
    ):
        yield sweep(work, estimator, table, 1, 1, percents=percents)[0]


def shapes(options):
    """Shapes with no target, which no engine was tuned to."""
    ridge = linear_model.Ridge()
    regressor, classifier = ensemble.RandomForestRegressor, ensemble.RandomForestClassifier
    yield sweep("Ridge, wide: 200 × 5,000", ridge, tables.linear(200, 5000), 10)[0]
    scaled = make_pipeline(StandardScaler(), ridge)
    yield sweep("Ridge with scaling, wide: 200 × 5,000", scaled, tables.linear(200, 5000), 10)[0]
    yield sweep("Ridge, tall: 1,000,000 × 5", ridge, tables.linear(1_000_000, 5), 2)[0]
    yield sweep("Ridge, square: 1,200 × 800", ridge, tables.linear(1200, 800), 3)[0]
    many = tables.categories(10_000, 5, 10, 60)
    yield sweep("Ridge, 10 categories of 60 levels", "ridge", many, 2, None, preprocessed(ridge))[0]
    more = tables.categories(20_000, 5, 6, 400)
    pooled = preprocessed(ridge, min_frequency=0.001, max_categories=100)
    yield sweep("Ridge, 6 categories of 400 levels", "ridge", more, 1, None, pooled)[0]
    for work, model, table in (
        ("Forest, wide: 200 × 5,000, two classes", classifier(), tables.classes(200, 5000)),
        ("Forest, tall: 100,000 × 5", regressor(10), tables.curved(100_000, 5)),
        ("Forest, 3,000 × 40, 50 classes", classifier(), tables.classes(3000, 40, 50)),
    ):
        yield sweep(work, model, table, 3, percents=TWO, exact=False)[0]


def commands(options):
    script = Path(__file__).with_name("plain_script.py")
    (ours, printed), (peer, answer) = race(
        partial(run_python, "-m", "runner", "+experiment=split_sweep"),
        partial(run_python, script, tables.BOSTON),
        enough_seconds=30,
    )
    assert answer.strip() in printed, "the command and the script give different test errors"
    yield row("The default command, report included", "a plain script", ours, peer, 2, "same MSE")

    for work, model, repeats in (
        ("3,000 forests", "random_forest", 300),
        ("800 boosters", "gradient_boosting", 80),
    ):
        command = ["-m", "runner", "dataset=boston", f"model={model}", f"study.repeats={repeats}"]
        (one, alone), (two, shared) = race(
            *(partial(run_python, *command, f"n_jobs={n}") for n in (1, 2)),
            tries=3,
            enough_seconds=300,
        )
        assert alone == shared, "two workers changed the output"
        yield row(f"Two workers, {work}", "one worker", two, one, 1.8, "identical")
