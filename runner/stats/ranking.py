"""Models ranked across data sets, with Friedman's test and Wilcoxon's for pairs (Demšar, 2006)."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from runner.stats.comparisons import SIGNIFICANT, holm

# Scores that agree this closely are tied: what parts them is rounding.
ROUNDING = 1e-9
MOST_TESTED = 20  # models; beyond that the pairs are too many to test


def with_ties(merits: pd.DataFrame) -> pd.DataFrame:
    """`merits` has a row for each data set and a column for each model; higher is better."""
    values = merits.to_numpy(float)
    close = np.isclose(values[:, :, None], values[:, None, :], rtol=ROUNDING, atol=0)
    tied = np.take_along_axis(values, close.argmax(axis=2), axis=1)
    return pd.DataFrame(tied, merits.index, merits.columns)


def ranking(merits: pd.DataFrame) -> pd.DataFrame:
    """Best first. On a data set, a model wins if it alone is best, and ties if others are too."""
    best = merits.eq(merits.max(axis=1), axis=0)
    wins = best[best.sum(axis=1) == 1].sum()
    columns = {
        "mean_rank": merits.rank(axis=1, ascending=False).mean(),
        "wins": wins,
        "ties": best.sum() - wins,
        "losses": (~best).sum(),
    }
    table = pd.DataFrame(columns).rename_axis("model").reset_index()
    return table.sort_values("mean_rank", kind="stable", ignore_index=True)


def friedman(merits: pd.DataFrame) -> float:
    """The p value of all models being alike. It takes three models, and some difference."""
    if merits.shape[1] < 3 or (merits.nunique(axis=1) == 1).all():
        return math.nan
    return float(stats.friedmanchisquare(*merits.to_numpy().T).pvalue)


def pairs(merits: pd.DataFrame) -> pd.DataFrame:
    """The data sets on which a beats b, ties with it and loses, and the signed-rank test."""
    rows = []
    for a, b in combinations(merits, 2) if merits.shape[1] <= MOST_TESTED else ():
        ahead = (merits[a] - merits[b]).to_numpy()
        p_value = float(stats.wilcoxon(ahead).pvalue) if np.count_nonzero(ahead) > 1 else 1.0
        rows.append((a, b, (ahead > 0).sum(), (ahead == 0).sum(), (ahead < 0).sum(), p_value))
    table = pd.DataFrame(rows, columns=["model_a", "model_b", "wins", "ties", "losses", "p_value"])
    return table.assign(p_adjusted=holm(table["p_value"].to_numpy(float)))


def fewest_data_sets(n_models: int) -> int:
    """With fewer, not even a model that wins on all of them passes the adjusted test."""
    return math.floor(math.log2(2 * math.comb(n_models, 2) / SIGNIFICANT)) + 1
