import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax
from sklearn.model_selection import cross_val_score

import lindep
from lindep import PairKFold, metrics
from lindep.combiners import LCDM, Blend


def logits(n=600, gaps=(2.0, 1.0, 0.0), n_classes=3, seed=0):
    """Independent normal scores, whose best weights are their gaps."""
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    own = np.eye(n_classes)[y][:, None] * np.array(gaps)[:, None]
    return rng.normal(size=own.shape) + own, y


def matches(n, genuine_share, seed=0):
    """Two matchers on their own scales, and the true log likelihood ratios."""
    rng = np.random.default_rng(seed)
    y = (np.arange(n) < genuine_share * n).astype(int)
    z = rng.normal(size=(n, 2)) + np.outer(y, [2, 1])
    return z * [300, 0.01] + [1e4, -5], y, z @ [2, 1] - 2.5


@pytest.mark.parametrize("n_classes", [2, 4, 150])
def test_the_weights_reach_the_least_log_loss(n_classes):
    Z, y = logits(6000, (2.5, 1.5), n_classes)
    model = Blend(max_deviation=0).fit(Z * [[1], [10]], y)

    def loss(weights):
        return -log_softmax(weights @ Z, axis=1)[np.arange(len(y)), y].mean()

    best = minimize(loss, [2, 1])
    np.testing.assert_allclose(list(model.source_weights_.values()), best.x / [1, 10], rtol=0.03)
    fitted = -np.log(model.predict_proba(Z * [[1], [10]])[np.arange(len(y)), y]).mean()
    assert fitted < best.fun + 1e-3


def test_a_useless_source_gets_no_weight_and_changes_nothing():
    Z, y = logits()
    model = Blend().fit({"good": Z[:, 0], "fair": Z[:, 1], "noise": Z[:, 2]}, y)
    assert model.source_weights_["noise"] == 0
    without = Blend().fit(Z[:, :2], y)
    np.testing.assert_allclose(model.predict_proba(Z), without.predict_proba(Z[:, :2]), atol=1e-6)


@pytest.mark.parametrize(
    ("form", "kind", "tolerance"),
    [
        (lambda z: 1e6 + z * 1e-3, "scores", 1e-5),
        (lambda z: z + np.array([5, 0, -3]), "scores", 1e-6),
        (lambda z: log_softmax(z, axis=1), "logits", 0.01),
        (lambda z: softmax(z, axis=1), "probabilities", 0.01),
        (lambda z: softmax(z, axis=1).astype(np.float16), "probabilities", 0.01),
        (lambda z: softmax(z, axis=1).round(3), "probabilities", 0.1),
    ],
)
def test_the_form_of_a_source_hardly_matters(form, kind, tolerance):
    Z, y = logits()
    mixed = [form(Z[:, 0]), Z[:, 1]]
    model = Blend().fit(mixed, y)
    assert model.kinds_ == {"view_0": kind, "view_1": "scores"}
    expected = Blend().fit(Z[:, :2], y).predict_proba(Z[:, :2])
    np.testing.assert_allclose(model.predict_proba(mixed), expected, atol=tolerance)


def test_distances_are_negated_scores():
    Z, y = logits()
    model = Blend(kind={"view_0": "distances"}).fit(Z * [[-1], [1], [1]], y)
    expected = Blend().fit(Z, y).predict_proba(Z)
    np.testing.assert_allclose(model.predict_proba(Z * [[-1], [1], [1]]), expected, atol=1e-9)


def test_hard_labels_count_as_their_one_hot_votes():
    Z, y = logits(gaps=(2, 1.5, 1))
    words = np.array(["cat", "dog", "hen"])
    votes = np.eye(3)[Z.argmax(axis=2)]
    labels = words[Z.argmax(axis=2)].astype(object)
    votes[::7, 0], labels[::7, 0] = np.nan, None
    expected = Blend().fit(votes, y).predict_proba(votes)
    for X in labels, pd.DataFrame(labels, columns=list("abc")), dict(zip("abc", labels.T)):  # noqa: B905
        np.testing.assert_allclose(Blend().fit(X, words[y]).predict_proba(X), expected, atol=1e-6)
    with pytest.raises(ValueError, match=r"'view_0'.*'fox' is not one of the classes"):
        Blend().fit(labels, words[y]).predict([["fox", "cat", "cat"]])


def test_one_column_stands_for_two():
    Z, y = logits(n_classes=2)
    P = softmax(Z, axis=2)
    expected = Blend().fit(P, y).predict_proba(P)
    for X in P[:, :, 1], dict(enumerate(P[:, :, 1].T)):
        np.testing.assert_allclose(Blend().fit(X, y).predict_proba(X), expected, atol=1e-6)


def test_minus_infinity_is_a_probability_of_zero():
    Z, y = logits()
    Z[::9, 0, 0] = np.where(y[::9] == 0, Z[::9, 0, 0], -np.inf)
    Z[1, 0, 2] = -np.inf
    model = Blend().fit(Z, y)
    assert model.kinds_["view_0"] == "logits"
    assert np.isfinite(model.predict_proba(Z)).all()
    Z[4, 1, 0] = np.inf
    with pytest.raises(ValueError, match="row 4 of source 'view_1' does not hold finite scores"):
        model.predict(Z)


def test_logits_are_refused_where_fit_saw_probabilities():
    Z, y = logits()
    with pytest.raises(ValueError, match="source 'view_0' does not hold probabilities"):
        Blend().fit(softmax(Z, axis=2), y).predict_proba(Z)


def test_an_absent_source_adds_nothing_and_the_explanation_is_exact():
    Z, y = logits()
    Z[::5, 0], Z[::3, 1, 1] = np.nan, np.nan
    model = Blend().fit(Z, y)
    explained = model.explain(Z)
    assert not explained.by_view[::5, 0].any()
    assert not explained.by_view[::3, 1].any()
    np.testing.assert_allclose(
        explained.by_view.sum(axis=1) + explained.intercept, model.decision_function(Z), atol=1e-12
    )


def test_pinned_weights_are_kept_and_the_result_is_still_calibrated():
    Z, y = logits(3000)
    model = Blend(source_weights={"view_0": 20, "view_1": 10, "view_2": 0}).fit(Z, y)
    assert model.source_weights_ == {"view_0": 20, "view_1": 10, "view_2": 0}
    assert model.temperature_ == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "odds"}, "kind cannot be 'odds'"),
        ({"kind": ["scores"]}, "kind has 1 values for 3 sources"),
        ({"kind": "labels"}, "has 3 columns, but needs 1"),
        ({"source_weights": {"other": 1}}, "other"),
        ({"source_weights": [1, -1, None]}, "source 'view_1' must be finite and not negative"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        Blend(**options).fit(*logits())


def test_a_zero_weight_removes_a_row():
    Z, y = logits()
    keep = np.arange(len(y)) % 4 > 0
    weighted = Blend().fit(Z, y, sample_weight=7.0 * keep)
    np.testing.assert_allclose(
        weighted.predict_proba(Z), Blend().fit(Z[keep], y[keep]).predict_proba(Z), atol=1e-9
    )


def test_the_lp_finds_the_classes_that_each_source_knows():
    rng, y = np.random.default_rng(0), np.arange(4800) % 6
    skill = np.where(np.arange(6) % 3 == np.arange(3)[:, None], 2.5, 0.5)
    Z = rng.normal(size=(4800, 3, 6)) + np.eye(6)[y][:, None] * skill
    free, fixed = (Blend(max_deviation=d).fit(Z[:2400], y[:2400]) for d in ("auto", 0))
    assert free.report_.gap <= 1e-8
    assert (free.weights_.argmax(axis=1) == np.arange(6) % 3).all()
    assert free.score(Z[2400:], y[2400:]) > fixed.score(Z[2400:], y[2400:]) + 0.04


def test_the_lp_is_held_back_where_it_would_only_favour_the_strongest_source():
    Z, y = logits(3000)
    model = Blend().fit(Z, y)
    assert model.max_deviation_ < 0.3
    forced = Blend(max_deviation=0.6).fit(Z, y)
    assert model.score(*logits(9000, seed=1)) > forced.score(*logits(9000, seed=1))


@pytest.mark.parametrize("genuine_share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_likelihood_ratios_are_free_of_the_priors(genuine_share, class_weight):
    X, y, _ = matches(20_000, genuine_share)
    X_new, _, truth = matches(500, 0.5, seed=1)
    model = Blend(class_weight=class_weight).fit(X, y)
    ratios = model.log_likelihood_ratio(X_new)
    assert np.abs(ratios - truth).mean() < 0.2
    prior = 0 if class_weight else logit(genuine_share)
    np.testing.assert_allclose(model.predict_proba(X_new)[:, 1], expit(ratios + prior), atol=1e-9)
    with pytest.warns(UserWarning, match="another scale"):
        assert (model.log_likelihood_ratio(X_new + np.array([1e9, 0])) > ratios).all()


def test_match_scores_speak_for_the_genuine_label_wherever_it_sorts():
    X, y, _ = matches(2000, 0.1)
    expected = Blend().fit(X, y).log_likelihood_ratio(X)
    for model, words in (Blend(), ["impostor", "genuine"]), (Blend(pos_label="a"), ["b", "a"]):
        ratios = model.fit(X, np.array(words)[y]).log_likelihood_ratio(X)
        np.testing.assert_allclose(ratios, expected, atol=1e-6)


def test_a_saved_blend_predicts_the_same(tmp_path):
    Z, y = logits()
    X = {"p": softmax(Z[:, 0], axis=1), "raw": Z[:, 1], "vote": Z[:, 0].argmax(axis=1)}
    model = Blend(kind={"raw": "scores"}).fit(X, y)
    lindep.save(model, tmp_path / "blend")
    loaded = lindep.load(tmp_path / "blend")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert (loaded.source_weights_, loaded.kinds_) == (model.source_weights_, model.kinds_)
    assert loaded.get_params() == model.get_params()


def test_threads_change_nothing():
    Z, y = logits(30_000)
    one, two = (Blend(n_threads=n, max_deviation=0).fit(Z, y).source_weights_ for n in (1, 2))
    assert one == two


@pytest.mark.parametrize("held", [[1, 1, 1], [8, 1, 1], [1, 1, 9]])
def test_lcdm_divides_out_the_priors_that_the_sources_hold(held):
    Z, y = logits(6000, (1, 1))
    keep = (y == 0) | (np.arange(len(y)) < 750)
    plain = softmax(Z, axis=2)
    biased = softmax(Z + np.log(held), axis=2)
    model = LCDM(source_priors="fit", link="log").fit(biased[keep], y[keep])
    expected = LCDM(link="log").fit(plain[keep], y[keep]).predict_proba(plain)
    assert np.abs(model.predict_proba(biased) - expected).mean() < 0.02


def test_cllr_and_its_minimum():
    _, y, truth = matches(4000, 0.1)
    plain = np.log2(1 + np.exp(-truth[y == 1])).mean() + np.log2(1 + np.exp(truth[y == 0])).mean()
    assert metrics.cllr(y, truth) == pytest.approx(plain / 2)
    least = metrics.min_cllr(y, truth)
    assert plain / 2 - 0.03 < least < plain / 2 < metrics.cllr(y, truth + 2)
    assert metrics.min_cllr(y, np.exp(truth)) == least
    assert metrics.min_cllr(y, np.zeros(len(y))) == pytest.approx(1)


def test_no_subject_of_a_pair_is_on_both_sides():
    pairs = np.indices((12, 12)).reshape(2, -1).T
    y = (pairs[:, 0] == pairs[:, 1]).astype(int)
    splits = list(PairKFold(3, random_state=0).split(pairs, groups=pairs))
    for train, test in splits:
        assert (len(train), len(test)) == (64, 16)
        assert not np.intersect1d(pairs[train], pairs[test]).size
    assert sum(y[test].sum() for _, test in splits) == 12
    X = np.random.default_rng(0).normal(size=(144, 2)) + 6 * y[:, None]
    assert cross_val_score(Blend(), X, y, groups=pairs, cv=PairKFold()).min() > 0.95
    assert Blend(calibrate=True, cv=2).fit(X, y, groups=pairs).score(X, y) > 0.95


@pytest.mark.parametrize("wild", [1e4, -1e9, 1e200])
def test_one_wild_score_does_not_silence_its_source(wild):
    Z, y = logits()
    clean = Blend().fit(Z, y)
    spoilt = Z.copy()
    spoilt[0, 0, 1] = wild
    assert np.mean(Blend().fit(spoilt, y).predict(Z) == clean.predict(Z)) > 0.95


def test_a_rare_class_far_out_is_not_taken_for_wild_scores():
    rng, y = np.random.default_rng(0), (np.arange(3000) < 20).astype(int)
    scores = (rng.normal(size=3000) + 500 * y)[:, None]
    ratios = Blend().fit(scores, y).log_likelihood_ratio([[20], [500]])
    assert ratios[0] < 0 < ratios[1]


def test_an_infinity_is_refused_among_match_scores_but_not_among_log_odds():
    scores, y, ratios = matches(400, 0.5)
    scores[-1, 0] = ratios[-1] = -np.inf
    with pytest.raises(ValueError, match=r"row 399 of source 'view_0'.*NaN"):
        Blend().fit(scores, y)
    assert Blend().fit({"odds": ratios}, y).kinds_ == {"odds": "logits"}


@pytest.mark.parametrize("present", [[], [0]])
def test_a_source_that_at_most_one_class_has_gets_no_weight(present):
    Z, y = logits()
    gappy = Z.copy()
    gappy[~np.isin(y, present), 1] = np.nan
    np.testing.assert_allclose(
        Blend().fit(gappy, y).predict_proba(Z),
        Blend().fit(Z[:, :1], y).predict_proba(Z[:, :1]),
        atol=1e-3,
    )


def test_a_class_without_rows_is_still_recognised():
    Z, y = logits(gaps=(3.0,))
    blend = Blend().fit(Z[y < 2], y[y < 2], classes=[0, 1, 2])
    assert blend.score(Z[y == 2], y[y == 2]) > 0.9


def test_distances_are_announced_though_genuine_pairs_are_rare():
    scores, y, _ = matches(5000, 0.02)
    with pytest.warns(UserWarning, match="view_0.*below chance"):
        Blend().fit(scores * [-1, 1], y)


def test_a_series_of_pins_goes_by_name_and_a_list_of_labels_may_hold_nan():
    y = ["x", "y", "z"] * 10
    votes = {"a": [np.nan, *y[1:]], "b": y}
    blend = Blend(source_weights=pd.Series({"b": 0.0, "a": 2.0})).fit(votes, y)
    assert blend.source_weights_ == {"a": 2, "b": 0}
    assert not blend.explain(votes).by_view[0].any()


def test_a_sparse_matrix_counts_as_its_dense_one():
    scores, y, _ = matches(100, 0.5)
    assert (
        Blend().fit(sparse.csr_array(scores), y).source_weights_
        == Blend().fit(scores, y).source_weights_
    )


def test_a_tiny_weight_leaves_the_least_cllr_finite():
    cost = metrics.min_cllr([0, 0, 1, 1], [3, 0, 1, 2], sample_weight=[1e-20, 1, 1, 1])
    assert cost == pytest.approx(0)
