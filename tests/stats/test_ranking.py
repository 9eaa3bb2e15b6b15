import numpy as np
import pandas as pd
import pytest
from scipy import stats

from runner.findings.ranking import best_overall
from runner.stats import ranking


def merits(n_data_sets, shifts):
    noise = np.random.default_rng(0).normal(size=(n_data_sets, len(shifts)))
    return pd.DataFrame(noise + shifts, columns=list("abcd"[: len(shifts)]))


def answer(table):
    ranks = ranking.ranking(table)
    pairs = ranking.pairs(table[list(ranks["model"])])
    return best_overall(ranks, pairs, ranking.friedman(table), [])["message"]


def test_ranks_and_p_values_are_scipys():
    table = merits(14, [1, 0.5, 0]).round(1)
    ranks, pairs = ranking.ranking(table).set_index("model"), ranking.pairs(table)
    np.testing.assert_allclose(
        ranks.loc[list("abc"), "mean_rank"], stats.rankdata(-table, axis=1).mean(axis=0)
    )
    assert ranking.friedman(table) == stats.friedmanchisquare(table.a, table.b, table.c).pvalue
    expected = [stats.wilcoxon(table[x], table[y]).pvalue for x, y in ("ab", "ac", "bc")]
    np.testing.assert_allclose(pairs["p_value"], expected)
    assert pairs["p_adjusted"].min() == pytest.approx(3 * min(expected))


def test_scores_that_differ_by_rounding_are_tied():
    table = pd.DataFrame({"a": [0.1 + 0.2, 2, 1], "b": [0.3, 1, 0], "c": [0.1, 0, 5]})
    ranks = ranking.ranking(ranking.with_ties(table)).set_index("model")
    assert ranks.loc["a"].tolist() == [1.5, 1, 1, 1]


@pytest.mark.parametrize("shifts", [[90, 0], [90, 45, 0], [90, 60, 30, 0]])
def test_too_few_data_sets_is_said_exactly_when_no_pair_could_differ(shifts):
    fewest = ranking.fewest_data_sets(len(shifts))
    assert ranking.pairs(merits(fewest - 1, shifts))["p_adjusted"].min() > 0.05
    assert "no test can tell" in answer(merits(fewest - 1, shifts))
    assert "a ranks first" in answer(merits(fewest, shifts))
    assert "beats b" in answer(merits(fewest, shifts))


def test_models_that_are_alike_get_no_winner():
    assert "beats" not in answer(merits(20, [0, 0, 0]))
    assert "share first place" in answer(merits(20, [0, 0, 0]) * 0)
