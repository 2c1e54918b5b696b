"""Wide data in which only some columns tell of the class."""

import numpy as np


def planted(n_rows=300, width=2000, n_classes=3, n_informative=12, effect=1.5, seed=0):
    """Normal noise, with one class shifted in each informative column. Those come third.

    Another seed gives other rows of the same problem.
    """
    informative = np.sort(np.random.default_rng(99).choice(width, n_informative, replace=False))
    X, y = np.random.default_rng(seed).normal(size=(n_rows, width)), np.arange(n_rows) % n_classes
    X[:, informative] += effect * (np.arange(n_informative) % n_classes == y[:, None])
    return X, y, informative
