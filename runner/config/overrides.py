"""The command line's KEY=VALUE words, and the jobs of a sweep over them."""

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from runner.config import literals
from runner.errors import InputError


class Override(NamedTuple):
    prefix: str
    key: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Override":
        found = re.fullmatch(r"(\+{0,2})([^=~]+)=(.*)|(~)([^=]+)=?(.*)", text, re.DOTALL)
        if found is None:
            raise InputError(f'"{text}" is not KEY=VALUE, as in +experiment=holdout. See --help.')
        return cls(*(part for part in found.groups() if part is not None))

    def __str__(self) -> str:
        return f"{self.prefix}{self.key}" + (
            f"={self.value}" if self.value or self.prefix != "~" else ""
        )


# For each key, its override once for each value.
Sweep = dict[str, list[Override]]


def jobs_of(sweep: Sweep) -> list[tuple[Override, ...]]:
    """Every combination. Where the target is swept, no job gets another's as a feature."""
    targets = [literals.unquoted(each.value) for each in sweep.get("dataset.target", ())]
    others = [Override("", "dataset.other_targets", literals.as_list(targets))]
    return list(product(*sweep.values(), *[others] * (len(targets) > 1)))


def label(job: Iterable[Override], sweep: Sweep) -> str:
    """The settings that tell a job from the others."""
    return " ".join(str(each).lstrip("+") for each in job if len(sweep.get(each.key, ())) > 1)
