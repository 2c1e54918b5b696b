"""Accuracy against a panel's size, and the pictures of models that dropped columns."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from sklearn.model_selection import StratifiedKFold, cross_validate

from lindep import LCDMClassifier, LFDMClassifier, compare, plot
from planted import planted

X, y, INFORMATIVE = planted(150, 1500)
FRAME = pd.DataFrame(X).add_prefix("g")
FOLDS = list(StratifiedKFold(3).split(X, y))
CLASSIFIERS = {"LCDM": LCDMClassifier, "LFDM": LFDMClassifier}


@pytest.fixture(scope="module")
def result():
    return compare(FRAME, y, cv=FOLDS, panel_sizes=[6, 2, 6], verbose=False)


@pytest.fixture(autouse=True)
def figures():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.mark.parametrize("method", CLASSIFIERS)
@pytest.mark.parametrize("size", [2, 6])
def test_a_panels_row_is_scikit_learns_cross_validation(result, method, size):
    model, name = CLASSIFIERS[method](max_features=size), f"{method}, panel of {size}"
    expected = cross_validate(model, FRAME, y, cv=FOLDS, return_estimator=True)
    row = result.results[name]
    assert_allclose(row.fold_scores, expected["test_score"])
    assert row.difference == pytest.approx(row.score - result.results[method].score)
    counts = Counter(x for fit in expected["estimator"] for x in FRAME.columns[fit.get_support()])
    assert result.chosen[name] == {feature: count / 3 for feature, count in counts.items()}
    assert list(result.chosen[name].values()) == sorted(result.chosen[name].values())[::-1]


def test_the_table_and_the_pictures(result):
    names, shares = result.most_chosen()
    assert result.panel_sizes == [2, 6]
    assert_allclose(shares.sum(axis=0), [2, 6, 2, 6])
    assert names[0] in str(result).partition("Folds that chose")[2]
    scores = [result.results[f"LCDM, panel of {size}"].score for size in (2, 6)]
    assert_allclose(plot.panels(result).lines[0].get_xydata(), np.c_[[2, 6], scores])
    assert texts(plot.panels(result, chosen=True).get_yticklabels()) == names
    assert not any("panel" in x for x in texts(plot.comparison(result).get_yticklabels()))


def test_a_comparison_from_before_panels_still_loads():
    plain = compare(X[:, :5], y, cv=2, verbose=False)
    text = str(plain)
    del vars(plain)["panel_sizes"], vars(plain)["chosen"]
    loaded = pickle.loads(pickle.dumps(plain))
    assert (str(loaded), loaded.chosen, loaded.most_chosen()[0]) == (text, {}, [])
    with pytest.raises(ValueError, match="panel_sizes"):
        plot.panels(loaded)


@pytest.mark.parametrize("sizes", [[0], [2.5], "5", [True]])
def test_bad_sizes_are_refused(sizes):
    with pytest.raises(ValueError, match="panel_sizes"):
        compare(X, y, panel_sizes=sizes)


def test_saved_outputs_have_no_panels():
    with pytest.raises(ValueError, match="need features"):
        compare(np.full((150, 2, 3), 1 / 3), y, panel_sizes=[1])


@pytest.mark.parametrize("Classifier", CLASSIFIERS.values())
def test_pictures_show_only_what_was_kept(Classifier):
    frame = FRAME.assign(noise=planted(150, 1, 3, 0, seed=5)[0])
    model = Classifier(max_features=5, views={"genes": "g*", "other": ["noise"]}).fit(frame, y)
    kept = set(frame.columns[model.get_support()])
    assert set(texts(plot.importances(model).get_yticklabels())) == kept
    assert np.isfinite(plot.weights(model).images[0].get_array()).all()
    options = {"columns": True} if Classifier is LCDMClassifier else {}
    ax = plot.explanation(model.explain(frame[:1], **options), by="feature")
    assert set(texts(ax.get_yticklabels())) - {"class priors"} == kept
    second, first = np.sort(model.decision_function(frame[:1])[0])[-2:]
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(first - second)


def test_the_posteriors_of_a_kept_feature():
    model = LFDMClassifier(max_features=5).fit(FRAME, y)
    panel = FRAME.loc[:, model.get_support()]
    assert texts(plot.weights(model).get_xticklabels()) == list(panel)
    j = model.get_support(indices=True)[-1]
    for given in FRAME, panel:
        highest = [
            line.get_ydata()[-1] for line in plot.posteriors(model, given, f"g{j}").lines[:3]
        ]
        assert np.argmax(highest) == INFORMATIVE.tolist().index(j) % 3
    with pytest.raises(ValueError, match="those it kept"):
        plot.posteriors(model, FRAME, "g0")
