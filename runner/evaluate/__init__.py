"""The one loop that runs every study: batches, workers, progress and failures."""

from runner.evaluate.job import Job, Limits, make_job
from runner.evaluate.loop import evaluate
from runner.evaluate.pools import Pool, check_execution, open_pool
from runner.evaluate.scores import TEST, TRAIN, ScoreTable
from runner.evaluate.task import Scored
from runner.study import StudyInfo

__all__ = [
    "TEST",
    "TRAIN",
    "Job",
    "Limits",
    "Pool",
    "ScoreTable",
    "Scored",
    "StudyInfo",
    "check_execution",
    "evaluate",
    "make_job",
    "open_pool",
]
