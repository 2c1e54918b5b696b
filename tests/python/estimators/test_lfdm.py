import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from blobs import blobs
from lindep import KDEPosteriors, LFDMClassifier
from lindep.__main__ import main
from lindep.combiners import LCDM

X, y = blobs(spread=2)
X_TEST, Y_TEST = blobs(300, seed=1, spread=2)


def test_it_is_posteriors_then_the_lp():
    density, fusion = {"bandwidth": "normal", "exact": True}, {"nu": 0.4, "max_deviation": 1}
    model = LFDMClassifier(**density, **fusion).fit(X, y)
    pipeline = make_pipeline(KDEPosteriors(**density), LCDM(**fusion)).fit(X, y)
    assert model.report_.objective == pytest.approx(pipeline[1].report_.objective, rel=1e-5)
    assert_array_equal(model.bandwidths_, pipeline[0].bandwidths_)
    assert np.mean(model.predict(X_TEST) == pipeline.predict(X_TEST)) > 0.98


def test_the_choice_of_nu_matches_cross_val_score():
    nus, cv = [0.2, 0.9, 0.5], StratifiedKFold(3)
    model = LFDMClassifier(nu=nus, cv=cv).fit(X_TEST, Y_TEST)
    expected = [cross_val_score(LFDMClassifier(nu=nu), X_TEST, Y_TEST, cv=cv).mean() for nu in nus]
    assert_array_equal(model.cv_results_["param_nu"], nus)
    assert_allclose(model.cv_results_["mean_test_score"], expected)
    assert expected[nus.index(model.nu_)] == pytest.approx(max(expected))
    assert not hasattr(model.set_params(nu="auto").fit(X, y), "cv_results_")


def test_auto_runs_no_folds():
    assert LFDMClassifier(cv=[]).fit(X, y).report_.converged


def test_scale_sign_and_offset_change_nothing():
    scale, offset = np.resize([1e-9, -1e9, 1], 9), np.resize([0, 0, 1e9], 9)
    expected = LFDMClassifier().fit(X, y).predict(X_TEST)
    found = LFDMClassifier().fit(X * scale + offset, y).predict(X_TEST * scale + offset)
    assert_array_equal(found, expected)


def test_constant_and_unobserved_features_change_nothing():
    padded = np.hstack([X, np.ones((60, 10)), np.full((60, 10), np.nan)])
    weights = LFDMClassifier().fit(padded, y).weights_
    assert_allclose(weights[:, :9], LFDMClassifier().fit(X, y).weights_)
    assert_array_equal(weights[:, 9:], 1)


def test_a_column_in_two_views_counts_once_and_one_in_none_is_ignored():
    frame = pd.DataFrame(X[:, :3], columns=list("pqr")).assign(id="text")
    model = LFDMClassifier(views={"a": ["p", "q"], "b": ["q", "r"]}).fit(frame, y)
    assert_array_equal(model.weights_, LFDMClassifier().fit(X[:, :3], y).weights_)
    explanation = model.explain(frame)
    assert explanation.feature_names == list("pqr")
    assert_allclose(explanation.by_view, [[1, 0.5, 0], [0, 0.5, 1]] @ explanation.by_feature)


def test_the_report_counts_the_diffusion_rules_fallbacks():
    counts = np.round(X / 3)
    n_fallbacks = LFDMClassifier(bandwidth="diffusion").fit(counts, y).report_.n_fallbacks
    assert n_fallbacks == KDEPosteriors(bandwidth="diffusion").fit(counts, y).n_fallbacks_ > 0


@pytest.mark.parametrize("estimator", [KDEPosteriors, LFDMClassifier])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("bandwidth", value) for value in ("scott", np.ones((2, 2)), 0, None)),
        ("kernel", "cosine"),
        ("shrinkage", -1),
        ("shrinkage", "some"),
        ("exact", "no"),
    ],
)
def test_a_bad_density_parameter_is_named(estimator, name, value):
    with pytest.raises(ValueError, match=name):
        estimator(**{name: value}).fit(X, y)


def test_the_demonstration(capsys):
    main()
    rows = [line for line in capsys.readouterr().out.splitlines() if "%" in line]
    single, *fused = (float(row.split("%")[0].split()[-1]) for row in rows)
    assert len(fused) == 3
    assert min(fused) > max(single, 95)
