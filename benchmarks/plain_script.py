"""The default study as one would write it by hand: cross_validate on two cores, and one plot."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from peers import by_cross_validate, sweep_splits
from sklearn.linear_model import LinearRegression

table = pd.read_csv(sys.argv[1])
table[["DIS", "LSTAT"]] = np.log(table[["DIS", "LSTAT"]])
# Least squares ignores scaling, so the script spares itself the scalers.
X, y = table[["CHAS", "RM", "DIS", "B", "LSTAT"]].to_numpy(), table["MEDV"].to_numpy()
percents = range(50, 100, 5)
scores = by_cross_validate(LinearRegression(), X, y, sweep_splits(y, percents, 100), n_jobs=2)
for subset in ("train", "test"):
    plt.plot(percents, scores[subset, "mse"].reshape(10, 100).mean(axis=1), label=subset)
plt.legend()
plt.savefig("curve.png")
print(f"{scores['test', 'mse'][:100].mean():.2f}")
