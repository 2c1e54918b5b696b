import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import style
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import det_curve, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import lindep
from lindep import KDEPosteriors, LCDMClassifier, LFDMClassifier, combiners, plot

# Drawing fails if any of these names is read as mathematics.
NAMES = [r"$\nope$", "_low", "$a_$"]
VIEWS = {NAMES[0]: [0, 1], NAMES[1]: [2]}
LABELS = np.arange(100) % 4 % 3
Y = np.array(NAMES)[LABELS]
X = pd.DataFrame(np.random.default_rng(0).normal(2 * np.eye(3)[LABELS]), columns=NAMES)


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


@pytest.fixture(scope="module")
def model():
    return LFDMClassifier(views=VIEWS, nu=[0.8, 0.2, 0.5], cv=2).fit(X, Y)


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_weights_by_view(model, ax):
    assert plot.weights(model, ax=ax) is ax
    expected = np.c_[model.weights_[:, :2].mean(axis=1), model.weights_[:, 2]]
    assert_allclose(ax.images[0].get_array(), expected)
    assert texts(ax.get_xticklabels()) == list(VIEWS)
    assert texts(ax.get_yticklabels()) == sorted(NAMES)


def test_weights_by_source(ax):
    fused = LCDMClassifier(estimators=GaussianNB(), views=VIEWS).fit(X, Y)
    assert_array_equal(plot.weights(fused, ax=ax).images[0].get_array(), fused.weights_)
    assert texts(ax.get_xticklabels()) == fused.source_names_


def test_the_default_models_weights_rank_the_views_by_importance(ax):
    noise = np.random.default_rng(0).normal(size=(100, 6))
    views = {"weak": LABELS[:, None] + noise[:, :1], "noise": noise[:, 2:]}
    views["strong"] = LABELS[:, None] + 0.3 * noise[:, 1:2]
    model = LCDMClassifier().fit(views, Y)
    means = plot.weights(model, ax=ax).images[0].get_array().mean(axis=0)
    assert texts(ax.get_xticklabels()) == list(views)
    assert_array_equal(np.argsort(means), np.argsort(model.explain(views).view_importances))
    assert means[1] < 0.01 < 0.5 < means[2]


def test_many_features_get_few_labels(ax):
    plot.weights(LFDMClassifier().fit(np.tile(X, 40), Y), ax=ax)
    assert ax.images[0].get_array().shape == (3, 120)
    assert len(ax.get_xticks()) == 30


@pytest.mark.parametrize("feature", [2, NAMES[2]])
def test_posteriors(model, ax, feature):
    lines = plot.posteriors(model, X, feature, ax=ax).lines[:3]
    grid = lines[0].get_xdata()
    assert_allclose(grid[[0, -1]], [X[NAMES[2]].min(), X[NAMES[2]].max()])
    expected = KDEPosteriors().fit(X[[NAMES[2]]], Y).transform(grid[:, None])[:, 0]
    assert_allclose(np.transpose([line.get_ydata() for line in lines]), expected, atol=1e-6)
    assert texts(ax.get_legend().get_texts()) == sorted(NAMES)


def test_posteriors_of_sparse_input(ax):
    data = sparse.csr_array(np.maximum(X.to_numpy(), 0))
    assert (
        plot.posteriors(KDEPosteriors().fit(data, Y), data, 0, ax=ax).lines[0].get_xdata()[0] == 0
    )


@pytest.mark.parametrize("by", ["view", "feature"])
def test_explanation_adds_up_to_the_lead(model, ax, by):
    plot.explanation(model.explain(X), 4, by=by, top=2, ax=ax)
    *_, second, first = np.sort(model.decision_function(X)[4])
    assert_allclose(sum(bar.get_width() for bar in ax.patches), first - second, atol=1e-5)
    assert f"of class {model.predict(X)[4]} over" in ax.get_xlabel()


def test_dependence(ax):
    result = lindep.dependence(X, Y, views=VIEWS)
    assert_array_equal(plot.dependence(result, ax=ax).images[0].get_array(), result.pairwise)
    assert texts(ax.get_xticklabels()) == list(VIEWS)


def test_nu_path(model, ax):
    curve, chosen = plot.nu_path(model, ax=ax).lines
    results = model.cv_results_
    expected = sorted(zip(results["param_nu"], results["mean_test_score"], strict=True))
    assert_array_equal(curve.get_xydata(), expected)
    assert chosen.get_xdata()[0] == model.nu_


@pytest.mark.parametrize("dropped", [False, True])
def test_comparison(ax, dropped):
    result = lindep.compare(X, Y, views=VIEWS, estimators=GaussianNB(), cv=2, verbose=False)
    names = texts(plot.comparison(result, dropped=dropped, ax=ax).get_yticklabels())
    assert len(names) == (3 if dropped else 11)
    expected = [[result.results[name].low, result.results[name].high] for name in names]
    assert_array_equal([line.get_xdata() for line in ax.lines[:-1:2]], expected)


def test_colours_outlast_a_styles_short_cycle(ax):
    with style.context("fivethirtyeight"):
        ax = plot.det(LABELS == 0, dict.fromkeys("abcdefg", LABELS), ax=ax)
        assert len({to_hex(line.get_color()) for line in ax.lines}) == 7


def test_det(ax):
    y = LABELS == 0
    lines = plot.det(y, X, ax=ax).lines
    drawn = {tuple(point) for point in lines[0].get_xydata().round(6)}
    assert drawn >= {tuple(point) for point in np.transpose(det_curve(y, X[NAMES[0]])[:2]).round(6)}
    assert [text.split(",")[0] for text in texts(ax.get_legend().get_texts())] == NAMES


def test_bad_input_is_named(model):
    rule = combiners.Sum().fit(np.eye(3)[LABELS, None], LABELS)
    for draw, message in [
        (lambda: plot.weights(rule), "no weights"),
        (lambda: plot.nu_path(LFDMClassifier().fit(X, Y)), "no path"),
        (lambda: plot.posteriors(rule, X, 0), "must be an LFDMClassifier"),
        (lambda: plot.posteriors(model, X, "absent"), "no feature 'absent'"),
        (lambda: plot.posteriors(model, X * np.nan, 0), "no value"),
        (lambda: plot.explanation(model.explain(X), by="class"), "by must be"),
        (lambda: plot.explanation(model.explain(X), 100), "row must be"),
        (lambda: plot.det(LABELS == 0, X[NAMES[0]]), "must be a dict"),
    ]:
        with pytest.raises(ValueError, match=message):
            draw()
    with pytest.raises(NotFittedError):
        plot.weights(LFDMClassifier())


def test_only_drawing_needs_matplotlib():
    script = (
        "import sys; sys.modules['matplotlib'] = None;"
        "import lindep; lindep.plot.det([0, 1], {'a': [0, 1]})"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: lindep.plot needs matplotlib" in run.stderr


def test_importances(model, ax):
    plot.importances(model, top=2, ax=ax)
    order = np.argsort(-model.feature_importances_)[:2]
    assert texts(ax.get_yticklabels()) == [NAMES[i] for i in order]
    assert_allclose([bar.get_width() for bar in ax.patches], model.feature_importances_[order])


def test_importances_of_views(model, ax):
    plot.importances(model, by="view", ax=ax)
    shares = model.feature_importances_
    drawn = dict(zip(texts(ax.get_yticklabels()), (x.get_width() for x in ax.patches), strict=True))
    assert drawn == pytest.approx({NAMES[0]: shares[:2].sum(), NAMES[1]: shares[2]})


@pytest.mark.parametrize("form", ["{}" + "x" * 90, "x" * 45 + "{}" + "y" * 45])
def test_long_names_are_cut_but_stay_distinct(form, ax):
    table = X.set_axis([form.format(i) for i in range(3)], axis=1)
    labels = texts(plot.importances(LFDMClassifier().fit(table, Y), ax=ax).get_yticklabels())
    assert len(set(labels)) == 3
    assert max(map(len, labels)) <= 40


def areas(ax):
    return [np.trapezoid(*line.get_data()[::-1]) for line in ax.lines[:-1]]


def test_roc_of_each_class(model, ax):
    scores = model.predict_proba(X)
    plot.roc(Y, scores[:, ::-1], classes=model.classes_[::-1], ax=ax)
    expected = roc_auc_score(Y, scores, multi_class="ovr", average=None)[::-1]
    assert_allclose(areas(ax), expected)
    assert texts(ax.get_legend().get_texts())[0] == f"_low, AUC {expected[0]:.3f}"


def test_roc_of_two_classes(ax):
    score, truth = X.iloc[:, 0].round(), np.where(LABELS == 0, "case", "control")
    plot.roc(truth, {"a": score, "b": np.c_[score, -score]}, pos_label="case", ax=ax)
    assert_allclose(areas(ax), roc_auc_score(LABELS == 0, score))
    with pytest.raises(ValueError, match=r"shape \(100, 3\)"):
        plot.roc(Y, score)


def test_roc_of_a_comparison_averages_the_classes(ax):
    result = lindep.compare(X, Y, views=VIEWS, estimators=GaussianNB(), cv=2, verbose=False)
    names = [text.partition(",")[0] for text in texts(plot.roc(result, ax=ax).get_legend().texts)]
    assert {f"{NAMES[0]} alone", "LCDM", "LFDM"} <= set(names)
    expected = [roc_auc_score(Y, result.probabilities[x], multi_class="ovr") for x in names]
    assert_allclose(areas(ax), expected)


def test_set_sizes_stop_at_the_coverage_that_the_rows_support(ax):
    model = LCDMClassifier().fit(X[:30], Y[:30])
    coverages, sizes = plot.set_sizes(model, X, ax=ax).lines[0].get_data()
    assert coverages[-1] == 0.95
    assert sizes[-1] == model.predict_set(X, 0.95).sum(axis=1).mean() > sizes[0]
