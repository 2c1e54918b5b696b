"""Seeded properties: the order of the rows or the columns, and the classes' names, decide nothing.

The classes overlap, so that many rows lie near a boundary and any other subsample would show.
"""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax

from lindep import LCDMClassifier, LFDMClassifier
from lindep.combiners import Blend

N_NEW = 600


def dense(rng, y, width, n_useful, effect):
    X = rng.normal(size=(len(y), width))
    X[:, :n_useful] += effect * rng.normal(size=(y.max() + 1, n_useful))[y]
    return X


def table(rng, y):
    """Skewed, tied and coded columns, with gaps."""
    X = dense(rng, y, 12, 8, 0.4)
    X[:, :3], X[:, 3:6] = np.exp(X[:, :3]), X[:, 3:6].round()
    X[:, 6:8] = np.where(rng.random((len(y), 2)) < 0.1, -999, X[:, 6:8])
    return np.where(rng.random(X.shape) < 0.03, np.nan, X)


def mixed_effects(rng, y):
    X = dense(rng, y, 600, 300, 0.12)
    return X * (1 + 0.15 * np.outer(y, np.arange(600) >= 300))


def words(rng, y):
    rates = rng.gamma(0.3, 0.06, 1500) * rng.lognormal(0, 0.35, (y.max() + 1, 1500))
    return rng.poisson(rates[y]).astype(float)


# The training rows, the classes, and how X is made.
SHAPES = {
    "few rows": (30, 3, lambda rng, y: dense(rng, y, 8, 8, 0.5)),
    "a table": (300, 2, table),
    "a table with a pilot": (900, 3, table),
    "more rows than centres": (3800, 2, lambda rng, y: dense(rng, y, 4, 3, 0.4)),
    "binary": (900, 2, lambda rng, y: 1.0 * (dense(rng, y, 24, 12, 0.3) > 0.5)),
    "nearly square": (90, 3, lambda rng, y: dense(rng, y, 100, 100, 0.2)),
    "wide": (60, 4, lambda rng, y: dense(rng, y, 900, 900, 0.12)),
    "locations and spreads": (60, 2, mixed_effects),
    "mostly noise": (200, 2, lambda rng, y: dense(rng, y, 1500, 25, 0.3)),
    "words": (400, 4, words),
}


def reorderings(rng, n, width, n_classes):
    """An order of the rows, one of the columns, and a name for each class."""
    same = np.arange(n), np.arange(width), np.arange(n_classes)
    yield rng.permutation(n), same[1], same[2]
    yield same[0], rng.permutation(width), same[2]
    yield same[0], same[1], np.roll(same[2], 1)


@pytest.mark.parametrize("Classifier", [LFDMClassifier, LCDMClassifier])
@pytest.mark.parametrize("shape", SHAPES)
def test_classifiers_keep_their_labels_and_their_columns(Classifier, shape):
    n, n_classes, make = SHAPES[shape]
    rng = np.random.default_rng([0, *shape.encode()])
    y = rng.integers(n_classes, size=n + N_NEW)
    X, store = make(rng, y), sparse.csr_array if shape == "words" else np.asarray
    first = Classifier().fit(store(X[:n]), y[:n])
    labels = first.predict(store(X[n:]))
    assert 1 / n_classes < np.mean(labels == y[n:]) < 0.99
    for rows, columns, names in reorderings(rng, n, X.shape[1], n_classes):
        other = Classifier().fit(store(X[rows][:, columns]), names[y[rows]])
        assert np.mean(other.predict(store(X[n:, columns])) == names[labels]) >= 0.99
        assert np.array_equal(other.get_support(), first.get_support()[columns])


@pytest.mark.parametrize(
    ("n", "n_sources", "n_classes"), [(60, 5, 2), (900, 30, 3), (12_000, 8, 2)]
)
def test_a_blend_keeps_its_labels(n, n_sources, n_classes):
    rng = np.random.default_rng(n)
    y = rng.integers(n_classes, size=n + N_NEW)
    logits = sum(rng.normal(size=(len(y), k, n_classes)) for k in (n_sources, 1))
    logits += np.eye(n_classes)[y][:, None] * rng.uniform(0, 1.5, (n_sources, 1))
    p = softmax(3 * logits, axis=2).round(3)
    labels = Blend().fit(p[:n], y[:n]).predict(p[n:])
    for rows, sources, names in reorderings(rng, n, n_sources, n_classes):
        moved = p[:, sources][..., np.argsort(names)]
        other = Blend().fit(moved[rows], names[y[rows]])
        assert np.mean(other.predict(moved[n:]) == names[labels]) >= 0.99


@pytest.mark.parametrize("Classifier", [LFDMClassifier, LCDMClassifier])
def test_more_columns_of_noise_never_raise_the_accuracy_much(Classifier):
    y, scores = np.arange(1060) % 2, []
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(1060, 101)) + np.outer(y, np.arange(101) < 4)
        models = (Classifier().fit(X[:60, :k], y[:60]) for k in (10, 11, 98, 101))
        scores.append([m.score(X[60:, : m.n_features_in_], y[60:]) for m in models])
    assert np.diff(np.mean(scores, axis=0)).max() < 0.02
