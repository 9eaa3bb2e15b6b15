"""Which rows train and which test. Our own splits are drawn one by one and never all held."""

from runner.splits.bootstrap import bootstrap_plan
from runner.splits.folds import INNER_FOLDS, fold_plan, inner_folds, inner_splits
from runner.splits.given import given_plan, given_source, replaced_by
from runner.splits.permutations import permutation_plan
from runner.splits.plan import (
    Note,
    Plan,
    Point,
    Split,
    Structure,
    check_weights,
    is_count,
    periods,
    schedule,
)
from runner.splits.sizes import growing_plan, grown_plan, parse_sizes, sized_plan
from runner.splits.timeline import TIME_KEYS

__all__ = [
    "INNER_FOLDS",
    "TIME_KEYS",
    "Note",
    "Plan",
    "Point",
    "Split",
    "Structure",
    "bootstrap_plan",
    "check_weights",
    "fold_plan",
    "given_plan",
    "given_source",
    "growing_plan",
    "grown_plan",
    "inner_folds",
    "inner_splits",
    "is_count",
    "parse_sizes",
    "periods",
    "permutation_plan",
    "replaced_by",
    "schedule",
    "sized_plan",
]
