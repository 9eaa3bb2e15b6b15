"""How often a table with nothing wrong draws a warning: python -m benchmarks.false_warnings"""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd

import runner

ROWS, TASKS, SEEDS = (60, 200, 1000), ("numbers", "classes"), range(100, 125)
DESIGNS = ("shuffled", "weights", "groups", "time")
CODES = {"missing_marker", "target_leak", "duplicates", "row_order", "group_leak", "drift"}
CODES |= {"imbalance", "rare_class"}


def clean_table(n_rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Independent rows, with the kinds of column that real tables have."""
    table = pd.DataFrame(
        {
            "normal": random.normal(size=n_rows),
            "income": random.lognormal(10, 0.6, n_rows).round(-2),
            "age": random.integers(18, 100, n_rows),
            "visits": random.poisson(1.5, n_rows),
            "rating": random.integers(1, 6, n_rows),
            "garage": random.uniform(150, 900, n_rows).round() * (random.random(n_rows) < 0.8),
            "region": random.choice(list("abcdefghijkl"), n_rows),
        }
    )
    signal = table["normal"] + (table["age"] - 58) / 30 + (table["rating"] > 3)
    return table, signal.to_numpy() + random.normal(size=n_rows)


def false_warnings(n_rows: int, task: str, design: str, seed: int) -> set[str]:
    random = np.random.default_rng([seed, n_rows, TASKS.index(task), DESIGNS.index(design)])
    X, y = clean_table(n_rows, random)
    keywords = {
        "shuffled": {},
        "weights": {"sample_weight": random.uniform(0.2, 3, n_rows)},
        "groups": {"groups": np.arange(n_rows) // 4},
        "time": {"time": np.arange(n_rows)},
    }[design]
    target = y if task == "numbers" else y > np.median(y)
    found = runner.cross_validation(
        ["ridge", "tree"], X, target, measure_leaks=True, n_jobs=1, **keywords
    ).findings
    best = next(each["model"] for each in found if each["code"] == "score")
    return {
        each["code"]
        for each in found
        if each["level"] == "warning"
        and (each["code"] in CODES or (each["code"], each["model"]) == ("overfit", best))
    }


if __name__ == "__main__":
    runs = [false_warnings(*case) for case in product(ROWS, TASKS, DESIGNS, SEEDS)]
    print(f"{sum(map(bool, runs))} of {len(runs)} tables drew a false warning:")
    print(dict(Counter(code for codes in runs for code in codes)))
