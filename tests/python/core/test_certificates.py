"""Every solver's answer and certificate, against HiGHS on the plainly written LP.

LINDEP_SEEDS=200 tries more problems of each kind.
"""

import os

import numpy as np
import pytest
from scipy.special import softmax

import oracle
from bench._path import fit_path
from lindep import KDEPosteriors, LFDMClassifier
from lindep.combiners import LCDM
from lindep.datasets import load_digit_views

SOLVERS = ["highs", "highs-vertex", "interior-point", "highs-full"]
SEEDS = range(int(os.environ.get("LINDEP_SEEDS", "6")))
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*far below chance")


def votes(P, rng):
    return np.eye(P.shape[2])[P.argmax(axis=2)]


def tiny(P, rng):
    prior = 1 / P.shape[2]
    return prior + 1e-6 * (P - prior)


def badly_scaled(P, rng):
    prior = 1 / P.shape[2]
    return prior + 10 ** rng.uniform(-7, 0, (P.shape[1], 1)) * (P - prior)


def uninformative(P, rng):
    return np.where(rng.random((P.shape[1], 1)) < 0.6, 1 / P.shape[2], P)


KINDS = {
    "plain": lambda P, rng: P,
    "noise": lambda P, rng: rng.permutation(P),
    "copies": lambda P, rng: P[:, rng.integers(max(P.shape[1] // 2, 1), size=P.shape[1])],
    "near copies": lambda P, rng: (1 - 1e-7) * P[:, :1] + 1e-7 * P,
    "repeated rows": lambda P, rng: P[rng.integers(4, size=len(P))],
    "opposed": lambda P, rng: np.hstack([P, 1 - P]) if P.shape[2] == 2 else np.hstack([P, P[::-1]]),
    "single precision": lambda P, rng: P.astype(np.float32),
    **{kind.__name__: kind for kind in (votes, tiny, badly_scaled, uninformative)},
}


def draw_settings(rng, n_classes):
    return {
        "nu": rng.choice([1e-4, 0.05, 0.1, 0.3, 0.5, 0.9, 1.0, n_classes - 1]),
        "max_deviation": rng.choice([0, 0.01, 0.3, 1, 1, 1, 2.5, 1e6]),
    }


def draw_labels(rng):
    n_classes = rng.choice([2, 2, 3, 5, 9])
    return np.r_[np.arange(n_classes), rng.integers(n_classes, size=rng.choice([2, 15, 70]))]


def check(model, p, y, best, nu, max_deviation, costs=None, kept=slice(None), floor=0):
    weights, report = model.weights_[:, kept], model.report_
    scale = max(abs(best), oracle.scale(p, y))
    assert weights.min(initial=1) >= max(floor, 1 - max_deviation) - 1e-12
    assert weights.max(initial=1) <= 1 + max_deviation + 1e-12
    np.testing.assert_allclose(weights.sum(axis=1), p.shape[1], rtol=1e-11)
    assert abs(report.objective - oracle.objective(p, y, nu, weights, costs)) <= 1e-8 * scale
    assert abs(report.objective - best) <= 1e-6 * scale
    assert report.lower_bound <= best + 1e-7 * scale
    assert report.converged
    assert report.gap <= 1e-8


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_scores(kind, seed):
    rng = np.random.default_rng([seed, *kind.encode()])
    y = draw_labels(rng)
    n_classes, n_sources = y.max() + 1, rng.choice([1, 2, 3, 7, 40])
    signal = np.eye(n_classes)[y][:, None] * rng.uniform(0, rng.choice([1, 5]), (n_sources, 1))
    P = KINDS[kind](softmax(signal + rng.normal(size=signal.shape), axis=2), rng)
    costs = 10 ** rng.uniform(-2, 2, len(y)) if seed % 3 == 2 else None
    settings = draw_settings(rng, n_classes)
    p = P.astype(float) - 1 / n_classes
    best = oracle.optimum(p, y, costs=costs, **settings)
    for solver in SOLVERS:
        model = LCDM(solver=solver, **settings).fit(P, y, sample_weight=costs)
        check(model, p, y, best, costs=costs, **settings)


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.parametrize("kind", KINDS)
def test_so_many_sources_that_they_are_sifted(kind, seed, capsys):
    rng = np.random.default_rng([seed, *kind.encode()])
    n_classes, n_sources = rng.choice([2, 3]), 5100
    y = np.arange(14) % n_classes
    signal = np.eye(n_classes)[y][:, None] * rng.uniform(0, rng.choice([0.1, 3]), (n_sources, 1))
    P = KINDS[kind](softmax(signal + rng.normal(size=signal.shape), axis=2), rng)
    settings = {"nu": rng.choice([0.05, 0.5, 0.9]), "max_deviation": rng.choice([0.3, 1, 2.5])}
    p = P.astype(float) - 1 / n_classes
    model = LCDM(verbose=2, **settings).fit(P, y)
    check(model, p, y, oracle.optimum(p, y, **settings), **settings)
    assert kind != "plain" or "sift" in capsys.readouterr().out


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["continuous", "counts", "sparse", "gaps"])
def test_features(kind, seed):
    rng = np.random.default_rng([seed, *kind.encode()])
    y = draw_labels(rng)
    n_classes, n_features = y.max() + 1, rng.choice([60, 150])
    rates = rng.gamma(2, 1, (n_classes, n_features))[y]
    X = {
        "continuous": lambda: rng.gamma(rates),
        "counts": lambda: rng.poisson(rates),
        "sparse": lambda: rng.poisson(rates / 40),
        "gaps": lambda: np.where(rng.random(rates.shape) < 0.3, np.nan, rng.gamma(rates)),
    }[kind]()
    costs = rng.choice([1.0, 3.0], len(y)) if seed % 3 == 2 else None
    settings = draw_settings(rng, n_classes)
    density = {"shrinkage": rng.choice([0, 0.5]), "exact": seed % 4 == 3}
    posteriors = KDEPosteriors(**density)
    p = posteriors.fit_transform(X, y, sample_weight=costs) - 1 / n_classes
    kept = (posteriors.bandwidths_ != 1).any(axis=0)
    best = oracle.optimum(p[:, kept], y, costs=costs, **settings)
    for solver in SOLVERS:
        model = LFDMClassifier(
            solver=solver, link="linear", max_features=None, **settings, **density
        )
        model.fit(X, y, sample_weight=costs)
        check(model, p[:, kept], y, best, costs=costs, kept=kept, **settings)
        assert (model.weights_[:, ~kept] == 1).all()


@pytest.mark.parametrize("kind", ["plain", "votes", "copies", "near copies", "repeated rows"])
def test_many_classes_of_few_rows(kind):
    rng, y = np.random.default_rng(0), np.arange(50) % 25
    P = KINDS[kind](softmax(rng.normal(size=(50, 50, 25)) + 0.3 * np.eye(25)[y, None], axis=2), rng)
    whole, staged = (
        LCDM(nu=5, solver=s).fit(P, y).report_ for s in ("highs-full", "interior-point")
    )
    assert staged.converged
    assert staged.objective == pytest.approx(whole.objective, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("nu", [0.05, 0.5, 0.9])
def test_digit(nu):
    digit = load_digit_views()
    X, y = digit.data[::20, ::6], digit.target[::20]
    p = KDEPosteriors().fit_transform(X, y) - 0.1
    best = oracle.optimum(p, y, nu)
    for solver in SOLVERS:
        model = LFDMClassifier(nu=nu, max_deviation=1.0, link="linear", solver=solver).fit(X, y)
        check(model, p, y, best, nu, 1.0)


@pytest.mark.parametrize(("n_classes", "vertex"), [(2, True), (4, True), (4, False)])
def test_every_setting_of_a_path(n_classes, vertex):
    """More settings than go abreast, in no order, and with trivial ones among them."""
    rng = np.random.default_rng(n_classes)
    y = np.arange(48) % n_classes
    P = softmax(np.eye(n_classes)[y][:, None] + 2 * rng.normal(size=(48, 30, n_classes)), axis=2)
    path = [tuple(draw_settings(rng, n_classes).values()) for _ in range(12)] + [(0.5, 0)]
    models = fit_path("posteriors", P.reshape(48, -1), y, path, vertex)
    p = P - 1 / n_classes
    for model, (nu, deviation) in zip(models, path, strict=True):
        check(model, p, y, oracle.optimum(p, y, nu, max_deviation=deviation), nu, deviation)
    assert any(model.report_.seconds["finish"] > 0 for model in models) == vertex


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_vanishing_cost_is_as_good_as_none(solver):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 3
    P = softmax(np.eye(3)[y][:, None] + rng.normal(size=(40, 8, 3)), axis=2)
    model = LCDM(solver=solver).fit(P, y, sample_weight=np.r_[1e-310, np.ones(39)])
    p, rest = P[1:] - 1 / 3, y[1:]
    check(model, p, rest, oracle.optimum(p, rest, 0.5), 0.5, 1.0)


@pytest.mark.parametrize(("n_rows", "n_features"), [(60, 8), (45, 200), (15, 5100)])
@pytest.mark.parametrize("centre", [False, True])
def test_signed_weights(n_rows, n_features, centre):
    rng = np.random.default_rng(n_rows)
    y = np.arange(n_rows) % 3
    X = rng.gamma(rng.gamma(8, 0.5, (3, n_features))[y])
    density = {"leave_one_out": False, "ranks": n_features > n_rows}
    p = KDEPosteriors(**density).fit_transform(X, y)
    p -= p.mean(axis=0) if centre else 1 / 3
    settings = {"nu": 0.4, "max_deviation": 3}
    best = oracle.optimum(p, y, floor=-np.inf, **settings)
    for solver in SOLVERS[:3]:
        model = LFDMClassifier(
            solver=solver, signed_weights=True, centre=centre, **settings, **density
        )
        check(model.fit(X, y), p, y, best, floor=-np.inf, **settings)
        assert model.weights_.min() < 0
