"""Measure speed and memory beside the peers: python -m benchmarks [PART ...]"""

import argparse

from benchmarks import scaling, speed
from benchmarks.measure import print_table

PARTS = {
    part.__name__: part
    for part in (
        speed.least_squares,
        speed.forests,
        speed.small,
        speed.others,
        speed.shapes,
        speed.commands,
        scaling.growth,
        scaling.checkpoints,
        scaling.files,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
parser.add_argument("--ames", help="De Cock's Ames table as CSV; otherwise a like one is simulated")
options = parser.parse_args()
for name in options.parts:
    print_table(PARTS[name](options))
