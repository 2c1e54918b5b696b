import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.exceptions import NotFittedError

from lindep._runtime import highs
from lindep.combiners import LPB, LPBeta, LPBoost
from rival_scores import noisy_scores

pytestmark = pytest.mark.filterwarnings("error")


def whole_lps(method, X, y):
    """For each of a method's LPs, the margins' coefficients: (sample, row, vector, source)."""
    n_classes = X.shape[2]
    p, unit = (X - 1 / n_classes).transpose(0, 2, 1), np.eye(n_classes)
    if method is LPBoost:
        return [
            (p[:, c] * np.where(y == c, 1, -1)[:, None])[:, None, None] for c in range(n_classes)
        ]
    rivals = np.array([np.delete(range(n_classes), label) for label in y])
    by_class = (unit[y, None] - unit[rivals])[..., None] * p[:, None]
    return [by_class if method is LPB else by_class.sum(axis=2, keepdims=True)]


def optimum(A, slack_costs):
    n, per_sample, n_vectors, n_sources = A.shape
    n_weights = n_vectors * n_sources
    slacks = np.eye(n).repeat(per_sample, axis=0)
    return linprog(
        np.r_[np.zeros(n_weights), -1, slack_costs],
        A_ub=np.c_[-A.reshape(-1, n_weights), np.ones(len(slacks)), -slacks],
        b_ub=np.zeros(len(slacks)),
        A_eq=np.c_[np.eye(n_vectors).repeat(n_sources, axis=1), np.zeros((n_vectors, n + 1))],
        b_eq=np.ones(n_vectors),
        bounds=[(0, None)] * n_weights + [(None, None)] + [(0, None)] * n,
    ).fun


@pytest.mark.parametrize("method", [LPB, LPBeta, LPBoost])
@pytest.mark.parametrize("seed", range(20))
def test_reaches_the_optimum_of_the_whole_lp(method, seed):
    rng = np.random.default_rng(seed)
    n_classes, nu = rng.choice([2, 3, 6]), rng.choice([1e-6, 0.2, 0.5, 1])
    X, y = noisy_scores(36, rng.choice([1, 5, 130]), n_classes, seed)
    if seed % 3 == 0:
        X = np.eye(n_classes)[X.argmax(axis=2)]
    if seed % 4 == 0:
        y = rng.permutation(y)
    costs = rng.uniform(0.1, 3, len(y))
    model = method(nu=nu).fit(X, y, costs)

    slack_costs, lps = costs / (nu * costs.sum()), whole_lps(method, X, y)
    best = sum(optimum(A, slack_costs) for A in lps)
    reached = 0
    for i, (A, margin) in enumerate(zip(lps, np.atleast_1d(model.margin_), strict=True)):
        margins = np.tensordot(A, model.weights_[i : i + A.shape[2]]).min(axis=1)
        reached += slack_costs @ np.maximum(margin - margins, 0) - margin
    assert_allclose([reached, model.report_.objective, model.report_.lower_bound], best, atol=1e-8)
    assert model.weights_.min() >= 0
    assert_allclose(model.weights_.sum(axis=1), 1)


def test_tiny_scores_scale_the_objective():
    X, y = noisy_scores()
    tiny = LPB().fit(1 / 3 + 1e-8 * (X - 1 / 3), y)
    assert 1e8 * tiny.report_.objective == pytest.approx(LPB().fit(X, y).report_.objective)


def test_a_refused_basis_leads_to_a_cold_start(monkeypatch):
    X, y = noisy_scores()
    expected, solve = LPB().fit(X, y).report_.objective, highs.solve
    monkeypatch.setattr(highs, "solve", lambda lp, basis=None: None if basis else solve(lp))
    assert LPB().fit(X, y).report_.objective == pytest.approx(expected)


def test_a_failure_of_highs_is_an_error(monkeypatch):
    monkeypatch.setattr(highs, "solve", lambda *_: None)
    X, y = noisy_scores()
    model = LPB()
    with pytest.raises(RuntimeError, match="HiGHS"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
