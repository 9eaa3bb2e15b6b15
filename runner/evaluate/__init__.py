"""The one loop that runs every study: batches, workers, progress and failures."""

from runner.evaluate.limits import Limits, check_limits
from runner.evaluate.loop import Deadline, evaluate
from runner.evaluate.pool import Pool, check_execution, open_pool
from runner.evaluate.progress import Progress, duration
from runner.evaluate.scores import TEST, TRAIN, Scores, ScoreTable

__all__ = [
    "TEST",
    "TRAIN",
    "Deadline",
    "Limits",
    "Pool",
    "Progress",
    "ScoreTable",
    "Scores",
    "check_execution",
    "check_limits",
    "duration",
    "evaluate",
    "open_pool",
]
