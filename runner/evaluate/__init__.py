"""The one loop that runs every study: batches, workers, progress and failures."""

from runner.evaluate.job import Job, Limits, make_job
from runner.evaluate.layout import Layout
from runner.evaluate.ledger import TEST, TRAIN, Ledger
from runner.evaluate.loop import evaluate
from runner.evaluate.pools import Pool, check_execution, open_pool
from runner.evaluate.task import Scored

__all__ = [
    "TEST",
    "TRAIN",
    "Job",
    "Layout",
    "Ledger",
    "Limits",
    "Pool",
    "Scored",
    "check_execution",
    "evaluate",
    "make_job",
    "open_pool",
]
