"""From a ledger of scores to tables and findings."""

from runner.analysis.answers import answer
from runner.analysis.cells import Cells
from runner.analysis.checks import check_data
from runner.analysis.finding import Finding, number
from runner.analysis.follow_ups import FollowUp, follow_ups
from runner.analysis.jobs import combine_jobs
from runner.analysis.record import Record
from runner.analysis.tables import make_tables

__all__ = [
    "Cells",
    "Finding",
    "FollowUp",
    "Record",
    "answer",
    "check_data",
    "combine_jobs",
    "follow_ups",
    "make_tables",
    "number",
]
