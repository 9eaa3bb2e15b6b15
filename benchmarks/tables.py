"""The tables that are timed."""

from importlib.resources import files

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, make_classification, make_friedman1

BOSTON = files("runner.data") / "bundled" / "boston.csv"


def as_frame(table):
    X, y = table
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y)


def boston():
    table = pd.read_csv(BOSTON)
    return table.drop(columns="MEDV").to_numpy(), table["MEDV"].to_numpy()


def breast_cancer():
    return load_breast_cancer(return_X_y=True)


def linear(n, p):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, p))
    return X, X @ random.normal(size=p) + random.normal(size=n)


def curved(n, p):
    return make_friedman1(n, p, noise=1, random_state=0)


def classes(n, p, n_classes=2):
    informative = min(p // 2, 20)
    return make_classification(n, p, n_informative=informative, n_classes=n_classes, random_state=0)


def categories(n, numbers, columns, levels):
    """Numbers with gaps, and categories whose levels are far from equally common."""
    random = np.random.default_rng(0)
    X, y = linear(n, numbers)
    table = pd.DataFrame(np.where(random.random(X.shape) < 0.02, np.nan, X)).add_prefix("x")
    for column in range(columns):
        codes = (levels * random.random(n) ** 2).astype(int)
        table[f"kind{column}"] = [f"level {code}" for code in codes]
        y = y + random.normal(size=levels)[codes]
    return table, y


def ames(path):
    """A name and a table."""
    if path is None:
        return "a table like Ames", categories(1460, 36, 43, 6)
    table = pd.read_csv(path, keep_default_na=False).drop(columns="Id")
    for column in ("LotFrontage", "MasVnrArea", "GarageYrBlt"):
        table[column] = pd.to_numeric(table[column], errors="coerce")
    return "Ames", (table.drop(columns="SalePrice"), table["SalePrice"].to_numpy(float))
