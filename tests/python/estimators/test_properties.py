"""Seeded properties: what describes the same data in another way changes no prediction."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.tree import ExtraTreeClassifier

from blobs import blobs, posteriors, split
from lindep import LCDMClassifier, LFDMClassifier, MKLClassifier, combiners

# The folds are given, since stratified ones follow the order of the classes.
FOLDS = [(np.arange(30), np.arange(30, 60)), (np.arange(30, 60), np.arange(30))]
CLASSIFIERS = {
    "LFDM": LFDMClassifier(),
    "pool": LCDMClassifier(cv=FOLDS),
    "members": LCDMClassifier(estimators=LogisticRegression(tol=1e-10), cv=FOLDS),
    "MKL": MKLClassifier(tol=1e-5),
}
LABELS = [["b", "10", "a", "9"], [7, -2, 0, 3], [4.0, 2.0, 1.0, 3.0]]
CONTAINERS = [
    pd.DataFrame,
    lambda x: pd.DataFrame(x, dtype="Float64"),
    lambda x: pl.DataFrame(x, orient="row"),
    lambda x: pa.table({f"x{j}": cells for j, cells in enumerate(x.T)}),
    np.asfortranarray,
    np.ndarray.tolist,
    sparse.csr_array,
]


def assert_same_answers(model, queries, names, reference, plain):
    """`names` holds the model's label for each of the reference's classes."""
    columns = [model.classes_.tolist().index(name) for name in names.tolist()]
    expected = reference.predict_proba(plain)
    assert_allclose(model.predict_proba(queries)[:, columns], expected, atol=0.01)
    clear = np.diff(np.sort(expected)[:, -2:])[:, 0] > 0.02
    assert clear.any()
    assert_array_equal(model.predict(queries)[clear], names[reference.predict(plain)][clear])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_labels_containers_and_the_order_of_views_and_columns(name, seed):
    rng, n_classes = np.random.default_rng(seed), 2 + seed
    (X, y), (new, _) = (blobs(60, n_classes, seed + i, spread=2.5) for i in (0, 9))
    y[:6] = 0
    names = rng.permutation(LABELS[seed][:n_classes])
    forms = {
        view: (CONTAINERS[rng.integers(len(CONTAINERS))], rng.permutation(split(X)[view].shape[1]))
        for view in rng.permutation(list(split(X))).tolist()
    }
    given, queries = (
        {view: make(split(rows)[view][:, order]) for view, (make, order) in forms.items()}
        for rows in (X, new)
    )
    model, reference = clone(CLASSIFIERS[name]), clone(CLASSIFIERS[name]).fit(split(X), y)
    queries = dict(reversed(queries.items()))
    assert_same_answers(model.fit(given, names[y]), queries, names, reference, split(new))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", combiners.__all__)
def test_labels_containers_and_the_order_of_sources_and_classes(name, seed):
    rng, n_classes = np.random.default_rng(seed), 2 + seed
    (scores, y), (new, _) = (posteriors(60, n_classes, seed + i) for i in (0, 9))
    names = rng.permutation(LABELS[seed][:n_classes])

    def frames(tensor):
        columns = [f"p({label})" for label in names]
        tables = {f"s{k}": dict(zip(columns, tensor[:, k].T, strict=True)) for k in range(4)}
        return {
            source: [pd.DataFrame, pl.DataFrame, pa.table][rng.integers(3)](
                {column: tables[source][column] for column in rng.permutation(columns).tolist()}
            )
            for source in rng.permutation(list(tables)).tolist()
        }

    make = getattr(combiners, name)
    model = make().fit(frames(scores), names[y])
    assert_same_answers(model, frames(new), names, make().fit(scores, y), new)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("shape", [(200, 6), (40, 300)])
@pytest.mark.parametrize("Model", [LFDMClassifier, LCDMClassifier])
def test_a_lone_row_gets_the_bits_that_it_has_in_a_batch(Model, shape, n_classes):
    y = np.arange(shape[0]) % n_classes
    X = np.random.default_rng(0).normal(y[:, None] / 2, size=shape)
    scores = Model().fit(X, y).decision_function
    assert_array_equal(np.concatenate([scores(row[None]) for row in X]), scores(X))


def test_a_random_members_seed_does_not_follow_its_views_place():
    X, y = blobs(spread=3)
    model = LCDMClassifier(estimators=ExtraTreeClassifier(), cv=2, random_state=0)
    turned = clone(model).fit(dict(reversed(split(X).items())), y)
    assert_same_answers(turned, split(X), np.arange(3), model.fit(split(X), y), split(X))


@pytest.mark.parametrize("name", ["LFDM", "pool", "members"])
def test_a_class_weight_of_zero_is_the_limit_of_a_small_one(name):
    X, y = blobs(spread=2)
    y[:15] = 0
    zero, small = (
        clone(CLASSIFIERS[name]).set_params(class_weight={0: weight}).fit(X, y)
        for weight in (0, 1e-12)
    )
    assert 0 not in zero.predict(X)
    assert_allclose(zero.predict_proba(X), small.predict_proba(X), atol=0.01)
