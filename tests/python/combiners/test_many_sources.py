"""Blends of correlated sources: copies, negative weights and a limit on their number."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import lindep
from lindep.combiners import Blend


def loss(model, X, y):
    return log_loss(y, model.predict_proba(X))


def shared_error(n, n_sources=2, seed=0):
    """Log odds with one error in common. The last source has little else, so it can cancel that."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    signal = np.outer(2 * y - 1, [1.0] * (n_sources - 1) + [0.3])
    return signal + rng.normal(size=(n, 1)) + 0.4 * rng.normal(size=signal.shape), y


@pytest.mark.parametrize("n", [150, 2000])
@pytest.mark.parametrize(("jitter", "tolerance"), [(0, 1e-4), (0.05, 0.02), (0.2, 0.02)])
def test_copies_do_not_crowd_out_another_source(n, jitter, tolerance):
    rng, y = np.random.default_rng(0), np.arange(n + 3000) % 2
    z = 2 * rng.normal(2 * y[:, None] - 1, size=(len(y), 2))
    copied = np.column_stack([z[:, :1] + jitter * rng.normal(size=(len(y), 60)), z[:, 1]])
    plain, crowded = (
        loss(Blend().fit(X[:n], y[:n]), X[n:], y[n:]) for X in map(expit, (z, copied))
    )
    assert crowded == pytest.approx(plain, rel=tolerance)


@pytest.mark.parametrize("n_sources", [2, 12])
def test_a_source_that_cancels_errors_earns_a_negative_weight(n_sources):
    z, y = shared_error(6000, n_sources)
    model = Blend(kind="probabilities").fit(expit(z[:3000]), y[:3000])
    assert list(model.source_weights_.values())[-1] < 0
    stacked = LogisticRegression().fit(z[:3000], y[:3000])
    assert loss(model, expit(z[3000:]), y[3000:]) < 1.03 * loss(stacked, z[3000:], y[3000:])


@pytest.mark.parametrize("n", [100, 199, 200, 400])
def test_so_does_one_that_is_useless_alone_but_no_independent_one(n):
    rng, y = np.random.default_rng(n), np.arange(n + 2000) % 2
    error, own, noise = rng.normal(size=(3, len(y)))
    p = expit(np.c_[y + error, error + 0.2 * own, noise])
    model = Blend(kind="probabilities").fit(p[:n], y[:n])
    assert np.sign([*model.source_weights_.values()]).tolist() == [1, -1, 0]
    assert model.score(p[n:], y[n:]) > 0.9


def test_negative_weights_survive_gaps_the_lp_and_a_file(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(3000) % 3
    Z = np.eye(3)[y][:, None] * [[2], [0.6]] + rng.normal(size=(3000, 1, 3))
    Z += 0.3 * rng.normal(size=Z.shape)
    model = Blend(max_deviation=0.2).fit(Z, y)
    assert model.source_weights_["view_1"] < 0
    assert model.report_.converged
    assert model.score(Z, y) > Blend().fit(Z[:, :1], y).score(Z[:, :1], y) + 0.05
    np.testing.assert_allclose(model.predict_proba(Z[:1] * np.nan), 1 / 3)
    lindep.save(model, tmp_path / "model")
    assert np.array_equal(lindep.load(tmp_path / "model").predict_proba(Z), model.predict_proba(Z))


@pytest.mark.parametrize(
    ("n_sources", "form"), [(2, np.positive), (2, expit), (12, np.positive), (12, expit)]
)
def test_a_match_score_never_counts_against_a_match(n_sources, form):
    z, y = shared_error(3000, n_sources)
    model = Blend().fit(form(z), y)
    for raised in z + np.eye(n_sources)[:, None]:
        assert (
            model.log_likelihood_ratio(form(raised)) >= model.log_likelihood_ratio(form(z))
        ).all()


def test_a_sample_of_many_rows_gives_the_curvature_but_not_the_answer():
    z, y = shared_error(40_000, 6)
    weights = list(Blend(kind="logits").fit(z, y).source_weights_.values())
    np.testing.assert_allclose(weights, LogisticRegression(C=1e3).fit(z, y).coef_[0], rtol=0.02)


def library(n, seed=0):
    """Three independent models, each in four versions of falling quality."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    models = rng.normal(size=(n, 3, 1, 3)) + 1.2 * np.eye(3)[y][:, None, None]
    versions = models + rng.normal(size=(n, 3, 4, 3)) * np.array([0.2, 0.5, 0.8, 1])[:, None]
    return softmax(versions.reshape(n, 12, 3), axis=2), y


def test_max_sources_finds_the_best_subset():
    P, y = library(1500)
    model = Blend(max_sources=3, max_deviation=0).fit(P, y)
    kept = tuple(np.flatnonzero(list(model.source_weights_.values())))
    losses = {
        some: loss(Blend(max_deviation=0).fit(P[:, some], y), P[:, some], y)
        for some in combinations(range(12), 3)
    }
    assert kept == min(losses, key=losses.get)
    assert loss(model, P, y) == pytest.approx(losses[kept], rel=1e-3)


def test_only_the_kept_sources_need_serving(tmp_path):
    P, y = library(600)
    sources = {f"model {k}": P[:, k] for k in range(12)}
    lindep.save(
        Blend(max_sources=2, source_weights={"model 3": 0.5}).fit(sources, y), tmp_path / "m"
    )
    model = lindep.load(tmp_path / "m")
    kept = {name: sources[name] for name, weight in model.source_weights_.items() if weight}
    assert model.max_sources == len(kept) == 2
    assert "model 3" in kept
    assert np.array_equal(model.predict_proba(kept), model.predict_proba(sources))
    with pytest.raises(ValueError, match="model 3"):
        model.predict({name: each for name, each in kept.items() if name != "model 3"})


@pytest.mark.parametrize(
    "options",
    [{"max_sources": 0}, {"max_sources": 1.5}, {"max_sources": 2, "source_weights": 1.0}],
)
def test_a_bad_max_sources_is_named(options):
    with pytest.raises(ValueError, match="max_sources"):
        Blend(**options).fit(*library(60))


def test_max_sources_holds_where_no_source_is_of_use():
    P, y = np.random.default_rng(0).dirichlet([1, 1], size=(6, 5)), np.arange(6) % 2
    assert np.count_nonzero(list(Blend(max_sources=2).fit(P, y).source_weights_.values())) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_many_useless_sources_give_no_confidence(seed):
    noise, y = expit(np.random.default_rng(seed).normal(size=(1100, 200))), np.arange(1100) % 2
    assert loss(Blend().fit(noise[:100], y[:100]), noise[100:], y[100:]) < np.log(2) + 0.03


def test_many_weak_sources_still_add_up():
    y = np.arange(1100) % 2
    weak = expit(np.random.default_rng(0).normal(0.2 * y[:, None], size=(1100, 200)))
    assert Blend().fit(weak[:100], y[:100]).score(weak[100:], y[100:]) > 0.8


def test_sources_that_know_one_class_each_blend_as_well_as_they_stack():
    y = np.arange(3000) % 6
    logits = 2 * np.random.default_rng(0).normal(size=(3000, 6, 6))
    logits[np.arange(3000), y, y] += 6
    X = softmax(logits, axis=2)
    flat = np.log(X).reshape(3000, -1)
    stack = LogisticRegression(C=0.1, max_iter=500).fit(flat[:1000], y[:1000])
    blend = Blend().fit(X[:1000], y[:1000])
    assert loss(blend, X[1000:], y[1000:]) < loss(stack, flat[1000:], y[1000:])
