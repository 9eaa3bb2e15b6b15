"""Large real tables, treated as populations from which small tables are drawn."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.preprocessing import scale

GROUP_ROWS = 10


@dataclass(frozen=True, eq=False)
class Population:
    X: np.ndarray
    y: np.ndarray
    kind: str  # numbers, two classes, many classes, groups or time
    units: np.ndarray | None = None  # groups, or days in time order

    @property
    def task(self):
        return "regression" if self.y.dtype.kind == "f" else "classification"

    def draw(self, random, n):
        """Rows, with replacement, and the keywords that declare how they go together."""
        if self.units is None:
            return random.integers(len(self.y), size=n), {}
        units = np.sort(random.integers(self.units.max() + 1, size=n // GROUP_ROWS))
        if self.kind == "groups":
            units = random.permutation(units)
        members = (np.flatnonzero(self.units == unit) for unit in units)
        rows = np.concatenate([np.sort(random.choice(each, GROUP_ROWS)) for each in members])
        order = np.arange(len(rows))
        return rows, {"groups": order // GROUP_ROWS} if self.kind == "groups" else {"time": order}


@cache
def populations(folder):
    hour = pd.read_csv(folder / "hour.csv")
    wine = pd.read_csv(folder / "winequality-red.csv", sep=";")
    ames = pd.read_csv(folder / "ames.csv")
    pixels, digit = load_digits(return_X_y=True)
    rides, quality, price = hour["cnt"].to_numpy(), wine["quality"].to_numpy(), ames["SalePrice"]
    days, districts = (pd.factorize(each)[0] for each in (hour["dteday"], ames["Neighborhood"]))
    hours = _features(hour, ["instant", "casual", "registered", "cnt"])
    wines, houses = _features(wine, ["quality"]), _features(ames, ["Id", "SalePrice"])
    busy, price, pixels = (rides > np.median(rides)) * 1, price.to_numpy(float), pixels / 16
    return {
        "hour": Population(hours, rides * 1.0, "numbers"),
        "wine": Population(wines, quality * 1.0, "numbers"),
        "ames": Population(houses, price, "numbers"),
        "hour, busy": Population(hours, busy, "two classes"),
        "wine, 6 or more": Population(wines, (quality >= 6) * 1, "two classes"),
        "wine, 7 or more": Population(wines, (quality >= 7) * 1, "two classes"),
        "digits, odd": Population(pixels, digit % 2, "two classes"),
        "digits": Population(pixels, digit, "many classes"),
        "wine, grades": Population(wines, np.clip(quality, 5, 7), "many classes"),
        "hour by day": Population(hours, rides * 1.0, "groups", days),
        "hour, busy, by day": Population(hours, busy, "groups", days),
        "ames by district": Population(houses, price, "groups", districts),
        "hour in time": Population(hours, rides * 1.0, "time", days),
        "hour, busy, in time": Population(hours, busy, "time", days),
    }


def _features(table, left_out):
    numbers = table.drop(columns=left_out).select_dtypes("number")
    return scale(numbers.fillna(numbers.median()).to_numpy(float))
