"""Columns that give the target away, and columns that behave as groups."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from runner.data import Dataset
from runner.findings.finding import Finding, finding, listed
from runner.findings.patterns import (
    clustering,
    comparable_target,
    neighbour_correlation,
    ranks,
    sample_rows,
)

GIVES_AWAY = {"regression": 0.99, "classification": 0.95}
WORTH_MEASURING, STRONG_ALONE = 0.6, 0.9
VOTERS = 4  # on each side of a row
FEWEST_OUTSIDE_COMMONEST = 10
UNEXPLAINED = 1e-4
MOST_TERMS = 5
FEWEST_GROUPS, MANY_GROUPS, MOST_SUSPECTS = 10, 20, 2


def target_leaks(data: Dataset) -> Iterator[Finding]:
    if sparse.issparse(data.matrix) or not data.matrix.shape[1]:
        return
    rows = sample_rows(data)
    table, target = data.matrix[rows], comparable_target(data, rows)
    if len(rows) - np.unique(target, return_counts=True)[1].max() < FEWEST_OUTSIDE_COMMONEST:
        return
    orders = np.argsort(table.T, axis=1)
    correlations = neighbour_correlation(target[orders])
    alone = np.flatnonzero(correlations > GIVES_AWAY[data.task]).tolist()
    if columns := alone or _terms(data, table, rows):
        names = _names(data, columns)
        verb = "gives" if len(names) == 1 else "each give" if alone else "give"
        subject, them = ("it is", "it") if len(names) == 1 else ("they are", "them")
        message = (
            f"{listed(names)} {verb} {data.target} away {'alone' if alone else 'as a sum'}. If "
            f"{subject} not known at prediction time, the scores mean nothing: leave {them} out "
            "with dataset.drop."
        )
        yield finding("target_leak", "warning", None, message, columns=names)
        return
    shares = {
        column: _error_removed(data.y[rows][orders[column]])
        for column in np.flatnonzero(correlations > WORTH_MEASURING).tolist()
    }
    if strong := [column for column, share in shares.items() if share > STRONG_ALONE]:
        names, least = _names(data, strong), min(shares[column] for column in strong)
        one = len(names) == 1
        message = (
            f"{'Is' if one else 'Are'} {listed(names)} known before {data.target} is? Alone, "
            f"{'it removes about' if one else 'each removes at least'} {least:.0%} of the "
            "baseline's error. Leave out with dataset.drop what is known only afterwards."
        )
        yield finding("target_leak", "info", None, message, columns=names, share=least)


def _names(data: Dataset, columns: list[int]) -> list[str]:
    return list(dict.fromkeys(data.features[column].column for column in columns))


def _error_removed(y: np.ndarray) -> float:
    """The share of the baseline's error that is removed by the column that sorted this target."""
    if y.dtype.kind == "f":
        # Neighbours differ by twice the variance that the column leaves.
        return float(neighbour_correlation(y))
    window = sliding_window_view(np.pad(y, VOTERS, mode="reflect"), 2 * VOTERS + 1)
    neighbours = np.delete(window, VOTERS, axis=1)
    votes = (neighbours[:, :, None] == neighbours[:, None, :]).sum(axis=2)
    predicted = neighbours[np.arange(len(y)), votes.argmax(axis=1)]
    return float(1 - np.mean(predicted != y) / (1 - np.bincount(y).max() / len(y)))


def _terms(data: Dataset, table: np.ndarray, rows: np.ndarray) -> list[int]:
    """A few numeric columns whose weighted sum is the target, if there are such."""
    spread = table.std(axis=0)
    is_number = np.array([feature.kind == "number" for feature in data.features])
    usable = np.flatnonzero(is_number & (np.isnan(table).mean(axis=0) < 0.05) & (spread != 0))
    complete = ~np.isnan(table[:, usable]).any(axis=1)
    if data.task != "regression" or not 0 < len(usable) <= min(complete.sum() / 2, 500):
        return []
    both = np.column_stack([table[:, usable], data.y[rows]])[complete]
    both -= both.mean(axis=0)
    both /= np.maximum(np.linalg.norm(both, axis=0), 1e-300)
    gram = both.T @ both

    def fit(columns: np.ndarray) -> tuple[np.ndarray, float]:
        system = gram[np.ix_(columns, columns)] + 1e-10 * np.eye(len(columns))
        slopes = np.linalg.solve(system, gram[columns, -1])
        return slopes, gram[-1, -1] - slopes @ gram[columns, -1]

    slopes, unexplained = fit(np.arange(len(usable)))
    by_weight = np.argsort(-np.abs(slopes))
    for count in range(1, MOST_TERMS + 1) if unexplained < UNEXPLAINED else ():
        if fit(by_weight[:count])[1] < UNEXPLAINED:
            return sorted(usable[by_weight[:count]].tolist())
    return []


def suspected_groups(data: Dataset) -> dict[str, np.ndarray]:
    """Columns with many repeated values whose rows share a target, likeliest first."""
    if sparse.issparse(data.matrix):
        return {}
    target, suspects = comparable_target(data), []
    candidates = {name: (codes, None) for name, codes in data.identifiers.items()} | {
        feature.name: (column, feature)
        for feature, column in zip(data.features, data.matrix.T, strict=True)
        if feature.kind != "date" and (column == np.round(column)).all()
    }
    for name, (column, feature) in candidates.items():
        codes = np.unique(column, return_inverse=True)[1]
        n_groups = int(codes.max()) + 1
        if not max(FEWEST_GROUPS, np.sqrt(data.n_rows) / 4) <= n_groups <= data.n_rows / 1.5:
            continue
        shared, p_value = clustering(target, codes)
        if feature is not None and feature.kind == "number":
            # A measurement's neighbouring values are alike as well; an identifier's are not.
            shared -= 2 * max(clustering(target, codes // 4)[0] - shared / 4, 0) / 0.75
        if p_value > 0.001 or shared < 0.1:
            continue
        if feature is None or n_groups >= MANY_GROUPS or _others_cluster(data, name, codes):
            suspects.append((shared, name, codes))
    suspects.sort(key=lambda suspect: -suspect[0])
    return {name: codes for _, name, codes in suspects[:MOST_SUSPECTS]}


def is_entity(data: Dataset, name: str, codes: np.ndarray) -> bool:
    """Whether a suspected group is like a patient, as against a useful category like a shop."""
    return name in data.identifiers or _others_cluster(data, name, codes)


def without_columns(data: Dataset, names: list[str]) -> Dataset | None:
    """None if nothing would be left."""
    if all(feature.column in names for feature in data.features):
        return None
    return data.without(names, "gives the target away")


def _others_cluster(data: Dataset, name: str, codes: np.ndarray) -> bool:
    """Whether the other features tell these groups apart, which lets a model recognise them."""
    others = (c for f, c in zip(data.features, data.matrix.T, strict=True) if f.name != name)
    shares = [clustering(ranks(column), codes)[0] for column in others]
    return bool(shares) and float(np.mean(shares)) > 0.25
