"""A recognised pipeline's estimator gets the very matrix that scikit-learn would give it."""

import os
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import preprocessing as sk
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import _safe_indexing

import runner
from runner.data import from_arrays
from runner.engines.inputs import inputs
from runner.engines.matrices import beyond_float64, input_width
from tests.models.helpers import model_and_batch
from tests.reference import assert_same_scores, mixed_table, sweep_splits

DRAWS = int(os.environ.get("PIPELINE_DRAWS", "120"))
NUMBERS, TEXTS = ["real", "gappy", "count", "flat", "scarce"], ["zone", "kind", "town", "rare"]


def pick(random, *options):
    return options[random.integers(len(options))]


def some(random, names):
    return random.choice(names, random.integers(1, len(names) + 1), replace=False).tolist()


def draw_table(random, n=60):
    def text(levels, gaps):
        values = random.choice(list(levels), n).astype(object)
        values[random.random(n) < gaps] = np.nan
        return pd.Series(values, dtype=pick(random, "str", object, "category"))

    table = pd.DataFrame(
        {
            "zone": text("bAc", 0),
            "real": random.normal(size=n) * 1e3 + pick(random, 0, 1e9),
            "gappy": np.where(random.random(n) < 0.2, np.nan, random.normal(size=n).round(1)),
            "kind": text("pzqa", 0.2),
            "count": random.integers(0, 4, n),
            "flat": 0.1,
            "town": text("abcdefghijklmnopqrstuvwxyz", pick(random, 0, 0.1)),
            "scarce": np.where(np.arange(n) < pick(random, 1, 30, 30), random.random(n), np.nan),
            "rare": text("xy", pick(random, 0, 0, 0.9)),
        }
    )
    form = pick(random, *["mixed"] * 4, "C", "F", "frame of C")
    if form == "mixed":
        return table
    array = np.array(table[NUMBERS], order=form[-1])
    return pd.DataFrame(array, columns=NUMBERS, copy=False) if form == "frame of C" else array


def draw_numeric(random):
    strategy = pick(random, "mean", "median", "most_frequent", "constant")
    imputer = SimpleImputer(strategy=strategy, fill_value=pick(random, None, -1, 2.5))
    scalers = [
        sk.StandardScaler(),
        sk.StandardScaler(with_mean=pick(random, True, False), with_std=pick(random, True, False)),
        sk.MinMaxScaler(pick(random, (0, 1), (-2, 0.3)), clip=pick(random, True, False)),
        sk.MaxAbsScaler(),
        sk.RobustScaler(quantile_range=pick(random, (25.0, 75.0), (10, 95))),
    ]
    scaler = pick(random, *scalers)
    orders = [imputer], [scaler], [imputer, scaler], [imputer, scaler], [scaler, imputer]
    return pick(random, *orders, ["passthrough"])


def draw_categorical(random, columns):
    listed = [list("zyxpqbAca")] * len(columns)
    given = pick(random, *["auto"] * 5, listed)
    one_hot = sk.OneHotEncoder(
        categories=given,
        handle_unknown=pick(random, "ignore", "ignore", "infrequent_if_exist", "error"),
        sparse_output=pick(random, True, False),
        drop=pick(random, None, None, "first", "if_binary"),
        min_frequency=pick(random, None, None, None, 3, 0.1),
        max_categories=pick(random, None, None, None, 1, 3),
    )
    ordinal = sk.OrdinalEncoder(categories=given, encoded_missing_value=pick(random, np.nan, -2))
    if random.random() < 0.8:
        marker = pick(random, -1, np.nan)
        ordinal.set_params(handle_unknown="use_encoded_value", unknown_value=marker)
    fill = pick(random, None, "None", "q", 1)
    imputers = [SimpleImputer(strategy="most_frequent")], []
    imputer = pick(random, *imputers, [SimpleImputer(strategy="constant", fill_value=fill)])
    later = draw_numeric(random) if random.random() < 0.15 else []
    return [*imputer, pick(random, one_hot, one_hot, ordinal), *later]


def draw_steps(random, X):
    is_frame, has_text = hasattr(X, "columns"), X.shape[1] > len(NUMBERS)
    if not has_text and random.random() < 0.4:
        return pick(random, draw_numeric(random), draw_categorical(random, NUMBERS))
    names = list(X.columns) if is_frame else NUMBERS

    def key(columns):
        forms = [[names.index(name) for name in columns], [name in columns for name in names]]
        return pick(random, *forms, *[columns, pd.Index(columns)] * is_frame)

    numbers = pick(random, key(some(random, NUMBERS)), slice(1, 3))
    if is_frame and random.random() < 0.3:
        numbers = make_column_selector(dtype_include="number")
    blocks = [("numbers", make_pipeline(*draw_numeric(random)), numbers)]
    for name in ("levels", "more")[: random.integers(3)]:
        columns = some(random, pick(random, *[TEXTS, TEXTS, [*TEXTS, "count"]] * has_text, NUMBERS))
        blocks.append((name, make_pipeline(*draw_categorical(random, columns)), key(columns)))
    blocks += [("unwanted", "drop", key(TEXTS))] if has_text else []
    transformer = ColumnTransformer(
        [blocks[place] for place in random.permutation(len(blocks))],
        remainder=pick(random, "drop", "drop", "passthrough", sk.StandardScaler()),
        sparse_threshold=pick(random, 0.3, 0.3, 0, 0.6),
    )
    return [transformer, *(draw_numeric(random) if random.random() < 0.2 else [])]


def outcome(work):
    """What it gives, or else the type of its error; and whether it warned."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return work(), bool(caught)
        except (ValueError, TypeError) as error:
            return type(error), None


def assert_identical(ours, theirs):
    assert type(ours) is type(theirs)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    if sparse.issparse(theirs):
        for part in ("data", "indices", "indptr"):
            np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part), strict=True)
    else:
        np.testing.assert_array_equal(ours, theirs)
        assert ours.flags.c_contiguous == theirs.copy("K").flags.c_contiguous


def compare(seed):
    """Whether the drawn pipeline was recognised, and gave matrices."""
    random = np.random.default_rng(seed)
    X = draw_table(random)
    pipeline = make_pipeline(*draw_steps(random, X), Lasso())
    train, test = np.split(random.permutation(60), [pick(random, 20, 50)])
    train = pick(random, train, np.sort(random.choice(train, 60)))
    data = from_arrays(X, random.normal(size=60), prepare=False)
    model, batch = model_and_batch(pipeline, data, train, test)
    if not model.encoding or type(model.estimator) is not Lasso:
        return False

    def reference():
        steps = clone(pipeline)[:-1]
        fitted = steps.fit_transform(_safe_indexing(X, train))
        return fitted, steps.transform(_safe_indexing(X, test))

    (ours, warned), (theirs, should) = outcome(lambda: inputs(model, batch)), outcome(reference)
    assert warned == should
    if isinstance(theirs, type):
        assert ours is theirs
        return False
    for own, expected in zip(ours, theirs, strict=True):
        assert_identical(*(m if sparse.issparse(m) else np.asarray(m) for m in (own, expected)))
        assert own.shape[1] <= input_width(model, batch.study)
        assert beyond_float64(model, batch.study) or np.isfinite(own).all()
    return True


def test_random_pipelines_give_scikit_learns_matrices():
    compared = 0
    for seed in range(DRAWS):
        try:
            compared += compare(seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert compared > DRAWS / 2


X, Y = mixed_table()


def usual(estimator, imputer=None, **encoder):
    numbers = make_pipeline(imputer or SimpleImputer(), sk.StandardScaler())
    levels = sk.OneHotEncoder(**{"handle_unknown": "ignore"} | encoder)
    columns = make_column_transformer((numbers, ["c", "a", "b"]), (levels, ["zone", "kind"]))
    return make_pipeline(columns, estimator)


def always_sparse(estimator):
    return usual(estimator).set_params(columntransformer__sparse_threshold=1)


def run(pipeline, table=X, y=Y):
    results = runner.split_sweep({"m": pipeline}, table, y, sizes=[0.6], repeats=3)
    assert_same_scores(results, pipeline, table, y, sweep_splits(y, [60], 3, y is not Y))
    return results.manifest["engines"]["m"]


@pytest.mark.parametrize(
    ("pipeline", "engine"),
    [
        (usual(Ridge()), "least_squares"),
        (usual(LinearRegression()), "least_squares"),
        (usual(Ridge(), SimpleImputer(strategy="median")), "sklearn"),
        (always_sparse(Ridge()), "sklearn"),
        (usual(Lasso(0.1), drop="if_binary", sparse_output=False), "unchecked"),
        (usual(DecisionTreeRegressor(random_state=0)), "unchecked"),
        (usual(KNeighborsRegressor()), "neighbours"),
        (usual(HistGradientBoostingRegressor(max_iter=3), "passthrough"), "boosting"),
    ],
)
def test_the_estimator_behind_them_gets_its_own_engine(pipeline, engine):
    assert run(pipeline)["engine"] == engine


def test_a_classifier_on_sparse_rows():
    run(always_sparse(LogisticRegression()), y=np.where(Y > 0, "up", "down"))


def test_gaps_in_a_category_on_the_least_squares_engine():
    table = X.assign(zone=X["zone"].where(X["c"] < 0.01))
    filled = make_pipeline(
        SimpleImputer(strategy="constant", fill_value="None"), usual(None)[0].transformers[1][1]
    )
    for pipeline in (
        usual(Ridge()),
        usual(Ridge()).set_params(columntransformer__onehotencoder=filled),
    ):
        assert run(pipeline, table)["engine"] == "least_squares"


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (usual(Ridge(), SimpleImputer(add_indicator=True)), "columntransformer.*add_indicator"),
        (make_pipeline(usual(None)[0], PCA(3), Ridge()), '"pca".*PCA is not'),
        (usual(Ridge(), sparse_output=False).set_output(transform="pandas"), "set_output"),
    ],
)
def test_the_manifest_names_the_step_that_stopped_it(pipeline, words):
    assert pd.Series(run(pipeline)["why"]).str.contains(words).item()


def test_an_unknown_level_fails_as_it_does_in_scikit_learn():
    with pytest.warns(Warning, match="Found unknown categories"):
        runner.cross_validation(usual(Ridge(), handle_unknown="error"), X, Y)
