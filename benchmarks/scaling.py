"""How time and memory grow, and how fast files are read."""

from benchmarks import reading
from benchmarks.measure import watch_python

SWEEP = """
import time, runner
from benchmarks import tables
X, y = tables.linear({rows}, 20)
runner.holdout({model!r}, X[:200], y[:200], n_jobs=1)
began = time.perf_counter()
runner.split_sweep({model!r}, X, y, repeats={repeats}, n_jobs={n_jobs})
print(time.perf_counter() - began)
"""


def growth(options):
    for model, rows, repeats in (("linear", 10_000, 100), ("lasso", 2000, 20)):
        base = None
        for more_rows, more_repeats in ((1, 1), (10, 1), (1, 10)):
            size = {"rows": rows * more_rows, "repeats": repeats * more_repeats}
            printed, peak = watch_python(SWEEP.format(model=model, n_jobs=1, **size))
            base = base or (float(printed), peak)
            yield _grown(model, size, 1, float(printed), peak, base)
    size = {"rows": 1_000_000, "repeats": 100}
    printed, peak = watch_python(SWEEP.format(model="linear", n_jobs=2, **size))
    yield _grown("linear", size, 2, float(printed), peak, None)


def _grown(model, size, workers, seconds, peak, base):
    return {
        "Sweep, 20 columns": f"{model}, {size['rows']:,} rows, {size['repeats']:,} repeats",
        "Workers": workers,
        "Time": f"{seconds:.3g} s" + (f" ({seconds / base[0]:.1f}×)" if base else ""),
        "Peak memory": f"{peak / 1e6:,.0f} MB" + (f" ({peak / base[1]:.2f}×)" if base else ""),
    }


def files(options):
    for each in reading.measure():
        seconds, memory = (each[f"ours_{u}"] / each[f"peer_{u}"] for u in ("seconds", "bytes"))
        yield {
            "Work": each["work"],
            "Time": f"{each['ours_seconds']:.2f} s, {seconds:.1f}× `read_csv`'s",
            "Peak memory": f"{each['ours_bytes'] / 1e6:,.0f} MB, {memory:.1f}× `read_csv`'s",
        }
