"""Which rows train and which test. Splits are drawn one by one and never all held."""

from runner.splits.folds import INNER_FOLDS, fold_plan, inner_splits
from runner.splits.plan import Plan, Point, Split, Structure, periods, schedule
from runner.splits.sized import growing_plan, sized_plan
from runner.splits.sizes import parse_sizes

__all__ = [
    "INNER_FOLDS",
    "Plan",
    "Point",
    "Split",
    "Structure",
    "fold_plan",
    "growing_plan",
    "inner_splits",
    "parse_sizes",
    "periods",
    "schedule",
    "sized_plan",
]
