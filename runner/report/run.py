"""All that a run leaves behind, as plain tables and values."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from runner.findings.finding import Finding
from runner.study import StudyInfo


@dataclass(eq=False, repr=False)
class Run:
    manifest: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    findings: list[Finding]
    config: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, "Run"] = field(default_factory=dict)  # follow-up studies, or jobs

    @property
    def is_multirun(self) -> bool:
        return "jobs" in self.manifest

    @cached_property
    def study(self) -> StudyInfo:
        return StudyInfo.from_description(self.manifest["study"])
