"""Whole commands, with the start of Python and the report."""

import tempfile
from functools import partial
from pathlib import Path

import runner
from benchmarks import tables
from benchmarks.measure import race, row, run_python, timed, watch_python


def commands(options):
    script = Path(__file__).with_name("plain_script.py")
    with tempfile.TemporaryDirectory() as folder:
        (ours, _), (peer, answer) = race(
            partial(run_python, "-m", "runner", "+experiment=split_sweep", f"output_dir={folder}"),
            partial(run_python, script, tables.BOSTON),
            enough_seconds=30,
        )
        summary = runner.load(Path(folder) / "split_sweep" / "v001").summary
    mean = summary.query("subset == 'test' and metric == 'mse'")["mean"].iloc[0]
    assert answer.strip() == f"{mean:.2f}", "the command and the script give different test errors"
    yield row("The default command, report included", "a plain script", ours, peer, 2, "same MSE")

    for work, model, repeats in (
        ("2,000 forests", "random_forest", 200),
        ("6,000 boosters", "gradient_boosting", 600),
    ):
        command = ["-m", "runner", "dataset=boston", f"model={model}", f"study.repeats={repeats}"]
        (one, alone), (two, shared) = race(
            *(partial(run_python, *command, f"n_jobs={n}") for n in (1, 2)),
            tries=1,
            enough_seconds=300,
        )
        assert alone == shared, "two workers changed the output"
        yield row(f"Two workers, {work}", "one worker", two, one, 1.8, "identical")


AUDIT = """
import re, sys, time
from runner.cli import main
began, estimates = time.time(), []
class Listener:
    def write(self, text):
        if found := re.search(r"about ([\\d.]+) (second|minute|hour)", text):
            unit = dict(second=1, minute=60, hour=3600)[found[2]]
            estimates.append((time.time() - began, float(found[1]) * unit))
    flush = isatty = lambda self: False
sys.stderr = Listener()
assert main({words}) == 0
total = time.time() - began
early = [at + left for at, left in estimates if at <= total / 10]
print(f"{{early[-1] / total:.2f}}×" if early else "none")
"""


def audit(options):
    """The default audit of a large table, with and without a budget."""
    X, y = tables.as_frame(tables.curved(100_000, 20))
    with tempfile.TemporaryDirectory() as folder:
        X.assign(y=y).to_csv(path := Path(folder) / "table.csv", index=False)
        table = ["dataset=file", f"dataset.path={path}", "dataset.target=y", f"output_dir={folder}"]
        for budget in ([], ["budget=2m"]):
            code = AUDIT.format(words=["+experiment=audit", *table, *budget])
            seconds, (printed, peak) = timed(partial(watch_python, code))
            assert "95% interval" in printed, "the audit gave no interval"
            yield {
                "Audit of 100,000 × 20": f"`{budget[0]}`" if budget else "default",
                "Time": f"{seconds:.0f} s",
                "Peak memory": f"{peak / 1e6:,.0f} MB",
                "Estimate after a tenth, over the true total": printed.split()[-1],
            }
