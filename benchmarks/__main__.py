"""Measure speed and memory beside the peers: python -m benchmarks [PART ...]"""

import argparse

from benchmarks import commands, scaling, speed, studies
from benchmarks.measure import print_table

PARTS = {
    part.__name__: part
    for part in (
        speed.least_squares,
        speed.forests,
        speed.pipelines,
        speed.boosting,
        studies.studies,
        speed.small,
        speed.others,
        speed.shapes,
        commands.commands,
        commands.audit,
        scaling.growth,
        scaling.files,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
parser.add_argument("--ames", help="De Cock's Ames table as CSV; otherwise a like one is simulated")
options = parser.parse_args()
for name in options.parts:
    print_table(PARTS[name](options))
