"""Small data for the estimators' tests."""

import numpy as np
from scipy.special import softmax

VIEWS = {"a": slice(0, 3), "b": slice(3, 5), "c": slice(5, 9)}


def blobs(n_rows=60, n_classes=3, seed=0, spread=1.0):
    """Nine features in three views around fixed class centres; rows cycle through the classes."""
    y = np.arange(n_rows) % n_classes
    centres = np.random.default_rng(99).normal(size=(n_classes, 9)) * 1.5
    return centres[y] + spread * np.random.default_rng(seed).normal(size=(n_rows, 9)), y


def split(X):
    return {name: X[:, columns] for name, columns in VIEWS.items()}


def posteriors(n_rows=90, n_classes=3, seed=0):
    """Four classifiers' probabilities, from useless to good."""
    y = np.arange(n_rows) % n_classes
    logits = np.random.default_rng(seed).normal(size=(n_rows, 4, n_classes))
    logits[np.arange(n_rows), :, y] += [0, 0.7, 1.4, 2]
    return softmax(logits, axis=2), y
