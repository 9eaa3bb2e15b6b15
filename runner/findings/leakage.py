"""Columns that give the target away, and columns that behave as groups."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from runner.data import Dataset
from runner.findings.finding import Finding, finding, listed
from runner.findings.patterns import clustering, comparable_target, likeness, ranks

SAMPLE_ROWS = 2000
GIVES_AWAY = {"regression": 0.99, "classification": 0.95}
FEWEST_OUTSIDE_COMMONEST = 10
UNEXPLAINED = 1e-4
MOST_TERMS = 5
FEWEST_GROUPS, MANY_GROUPS, MOST_SUSPECTS = 10, 20, 2


def target_leaks(data: Dataset) -> Iterator[Finding]:
    if sparse.issparse(data.matrix) or not data.matrix.shape[1]:
        return
    # In random order, so that ties in a column do not inherit the table's order.
    rows = np.random.default_rng(0).choice(
        data.n_rows, min(data.n_rows, SAMPLE_ROWS), replace=False
    )
    table, target = data.matrix[rows], comparable_target(data, rows)
    if len(rows) - np.unique(target, return_counts=True)[1].max() < FEWEST_OUTSIDE_COMMONEST:
        return
    agreement = likeness(target[np.argsort(table.T, axis=1)])
    alone = np.flatnonzero(agreement > GIVES_AWAY[data.task]).tolist()
    for columns, how in (
        (alone, "alone"),
        ([] if alone else _terms(data, table, rows), "as a sum"),
    ):
        if columns:
            names = [data.features[column].name for column in columns]
            verb = "gives" if len(names) == 1 else "each give" if alone else "give"
            message = (
                f"{listed(names)} {verb} {data.target} away {how}. If that is not known at "
                "prediction time, the scores mean nothing: leave it out with dataset.drop."
            )
            yield finding("target_leak", "warning", None, message, columns=names)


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


def _others_cluster(data: Dataset, name: str, codes: np.ndarray) -> bool:
    """Whether the other features tell these groups apart, which lets a model recognise them."""
    others = (c for f, c in zip(data.features, data.matrix.T, strict=True) if f.name != name)
    shares = [clustering(ranks(column), codes)[0] for column in others]
    return bool(shares) and float(np.mean(shares)) > 0.25
