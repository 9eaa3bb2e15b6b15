"""Random tables that are hard for trees: ties, copies, constants, skew and odd scales."""

import numpy as np


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def awkward_table(random, n, p, n_classes):
    columns = [random.normal(size=n)]
    for _ in range(p - 1):
        fresh, earlier = random.normal(size=n), pick(random, *columns)
        kinds = [fresh, fresh.round(), fresh.round(1), fresh > 1.5, np.zeros(n), earlier, -earlier]
        kinds += [np.exp(5 * fresh), 1e-7 * fresh, 1.7e9 + 300 * fresh, np.maximum(fresh, 0)]
        columns.append(pick(random, *kinds).astype(float))
    X = np.column_stack(columns)[:, random.permutation(p)]
    y = columns[0] + np.sin(columns[-1]) + pick(random, 0, 0.3, 3) * random.normal(size=n)
    if not n_classes:
        return X, pick(random, y, y.round(), 1e6 * y, 1e-6 * y, y + 1e4, np.exp(y))
    cuts = np.quantile(y, random.uniform(0.05, 0.95, n_classes - 1))
    return X, np.unique(np.digitize(y, np.sort(cuts)), return_inverse=True)[1]
