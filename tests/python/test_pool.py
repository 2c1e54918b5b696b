import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import StandardScaler

from blobs import VIEWS, blobs
from lindep import ViewScores
from lindep._estimators.pool import kernel_ridge
from lindep._estimators.pool.kernel_ridge import KernelRidgeClassifier

X, y = blobs(90, spread=2)
X_TEST, Y_TEST = blobs(300, seed=1, spread=2)


def test_kernel_ridge_equals_scikit_learns():
    weights = np.random.default_rng(0).uniform(0.5, 2, 90)
    scaler = StandardScaler().fit(X)
    width = euclidean_distances(scaler.transform(X), squared=True).mean()
    peer = KernelRidge(alpha=kernel_ridge.RIDGE, kernel="rbf", gamma=1 / width)
    peer.fit(scaler.transform(X), np.eye(3)[y] - 1 / 3, weights)
    assert_allclose(
        KernelRidgeClassifier().fit(X, y, weights).decision_function(X_TEST),
        peer.predict(scaler.transform(X_TEST)),
        atol=1e-9,
    )


def test_a_subset_of_centres_approximates_them_all(monkeypatch):
    exact = KernelRidgeClassifier().fit(X_TEST[:, :3], Y_TEST).decision_function(X[:, :3])
    monkeypatch.setattr(kernel_ridge, "MAX_CENTRES", 100)
    monkeypatch.setattr(kernel_ridge, "BLOCK_ROWS", 64)
    model = KernelRidgeClassifier().fit(X_TEST[:, :3], Y_TEST)
    assert len(model._dual) == 100
    assert np.abs(model.decision_function(X[:, :3]) - exact).mean() < 0.01


def test_focus_sees_through_noise_features():
    noise = np.random.default_rng(0).normal(size=(390, 150))
    train, test = np.hstack([X, noise[:90]]), np.hstack([X_TEST, noise[90:]])
    plain, focused = (
        KernelRidgeClassifier(focus=focus).fit(train, y).score(test, Y_TEST)
        for focus in (False, True)
    )
    assert focused > plain + 0.05


def test_the_pool_ignores_storage_and_units():
    words = np.random.default_rng(0).poisson(0.05 + 0.2 * np.eye(3)[y].repeat(10, axis=1))
    model = ViewScores(cv=2)
    expected = model.fit_transform([X, words], y)
    found = model.fit_transform([X * 2.0 ** np.arange(-32, 40, 8), sparse.csc_array(words)], y)
    assert_allclose(found, expected, atol=2e-3)


@pytest.mark.filterwarnings("error")
def test_the_pool_takes_gaps_constants_and_wild_values():
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    gappy[:, 0], gappy[:, 5], gappy[:10, 3:5] = 0.1, np.nan, np.nan
    model = ViewScores(views=VIEWS, cv=2).fit(gappy, y)
    wild = X_TEST.copy()
    wild[0] = 1e200
    scores = model.transform(wild)
    assert np.isfinite(scores).all()
    assert np.mean(scores.sum(axis=1).argmax(axis=1) == Y_TEST) > 0.65
