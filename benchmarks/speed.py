"""Each engine beside its peers, with the default metrics and train scores."""

from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import runner
from benchmarks import peers, tables
from benchmarks.races import CROSS_VALIDATE, PERCENTS, TWO, compared, preprocessed, sweep


def least_squares(options):
    model, ridge = linear_model.LinearRegression(), linear_model.Ridge()
    yield sweep("Least squares, Boston", model, tables.boston(), 100, 50)[0]
    first, against = sweep("Least squares, 20,000 × 50", model, tables.linear(20_000, 50), 100, 30)
    yield first
    if find_spec("cvmatrix"):
        yield against("a `cvmatrix` loop", peers.by_cvmatrix, 2)
    yield sweep("Least squares, 200,000 × 50", model, tables.linear(200_000, 50), 10, 20)[0]
    name, table = tables.ames(options.ames)
    yield sweep(f"Ridge with preprocessing, {name}", "ridge", table, 10, 10, preprocessed(ridge))[0]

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


def pipelines(options):
    """Code as people write it: DataFrames, a ColumnTransformer and a seed."""

    def usual(X, estimator):
        numbers = list(X.select_dtypes("number"))
        columns = make_column_transformer(
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
            (
                make_pipeline(
                    SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
                ),
                [name for name in X if name not in numbers],
            ),
        )
        return make_pipeline(columns, estimator)

    name, (X, y) = tables.ames(options.ames)
    yield sweep(f"Pipeline and ridge, {name}", usual(X, linear_model.Ridge()), (X, y), 3, 5)[0]
    X, y = tables.categories(7000, 3, 16, 3)
    logistic, table = (
        usual(X, linear_model.LogisticRegression()),
        (X, (y > np.quantile(y, 0.7)) * 1),
    )
    yield sweep("Pipeline and logistic, 7,000 rows of mostly categories", logistic, table, 2, 7)[0]
    forest = ensemble.RandomForestClassifier(random_state=42)
    for name, table, repeats, percents in (
        ("breast cancer", tables.breast_cancer(), 2, PERCENTS),
        ("5,000 × 20", tables.classes(5000, 20), 3, TWO),
    ):
        table = tables.as_frame(table)
        for where, model in (("", forest), (" in a pipeline", usual(table[0], forest))):
            yield sweep(f"Seeded forest{where}, {name}", model, table, repeats, 10, None, percents)[
                0
            ]


def boosting(options):
    for name, table, repeats, percents, target in (
        ("Boston", tables.boston(), 3, PERCENTS, 10),
        ("breast cancer", tables.breast_cancer(), 2, PERCENTS, 5),
        ("5,000 × 20", tables.curved(5000, 20), 1, PERCENTS, 4),
        ("50,000 × 20", tables.curved(50_000, 20), 2, TWO, 2),
    ):
        kind = "Classifier" if name == "breast cancer" else "Regressor"
        model = getattr(ensemble, f"HistGradientBoosting{kind}")(
            early_stopping=False, random_state=0
        )
        first, against = sweep(f"Boosting, {name}", model, table, repeats, target, None, percents)
        yield first
        if find_spec("lightgbm"):
            # Its defaults are the same: 100 trees of 31 leaves, 20 rows a leaf and 255 bins.
            peer = getattr(import_module("lightgbm"), f"LGBM{kind}")(n_jobs=1, verbose=-1)
            yield against("LightGBM", partial(peers.by_cross_validate, peer), 2, None)

    (X, y), model = (
        tables.curved(500_000, 20),
        ensemble.HistGradientBoostingRegressor(random_state=0),
    )
    ours = partial(runner.holdout, model, X, y, train_size=0.75)
    theirs = partial(peers.by_cross_validate, model, X, y, list(peers.sweep_splits(y, [75], 1)))
    work = "Boosting, 500,000 × 20, one holdout on all cores"
    yield compared(work, CROSS_VALIDATE, ours, theirs, 1.5, threads=None)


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
    for work, estimator, table in (
        ("Tree, Boston", one_tree, boston),
        ("Tree, Boston as a DataFrame", one_tree, tables.as_frame(boston)),
        ("Tree, breast cancer", tree.DecisionTreeClassifier(random_state=0), cancer),
    ):
        yield sweep(work, estimator, table, 20)[0]


def others(options):
    """Any other estimator, in one repeat of the sweep or, where fits are slow, in two fits."""
    boston, curved, classes = tables.boston(), tables.curved, tables.classes
    for work, estimator, table, percents in (
        ("SVM, 4,000 × 20", svm.SVR(), curved(4000, 20), TWO),
        ("SVM, 4,000 × 20, two classes", svm.SVC(), classes(4000, 20), TWO),
        ("Naive Bayes, 200,000 × 20", naive_bayes.GaussianNB(), classes(200_000, 20), PERCENTS),
        ("Lasso, 200,000 × 20", linear_model.Lasso(0.01), curved(200_000, 20), PERCENTS),
        (
            "Seeded regression forest, Boston",
            ensemble.RandomForestRegressor(random_state=0),
            boston,
            PERCENTS,
        ),
        ("Bayesian ridge, Boston", linear_model.BayesianRidge(), boston, PERCENTS),
        ("Bayesian ridge, Boston", linear_model.BayesianRidge(), boston, (80,)),
        ("Lasso, 200,000 × 20", linear_model.Lasso(0.01), curved(200_000, 20), (80,)),
    ):
        yield sweep(work, estimator, table, 1, percents=percents)[0]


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
    work = "Ridge, 6 categories of 400 levels"
    yield sweep(work, "ridge", more, 1, None, preprocessed(ridge), TWO)[0]
    for work, model, table in (
        ("Forest, wide: 200 × 5,000, two classes", classifier(), tables.classes(200, 5000)),
        ("Forest, tall: 100,000 × 5", regressor(10), tables.curved(100_000, 5)),
        ("Forest, 3,000 × 40, 50 classes", classifier(), tables.classes(3000, 40, 50)),
    ):
        yield sweep(work, model, table, 3, percents=TWO, exact=False)[0]
