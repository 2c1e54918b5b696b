"""What mattered to a model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from lindep import KDEPosteriors, LCDMClassifier, LFDMClassifier, load, save

MODELS = [
    LFDMClassifier(),
    LCDMClassifier(),
    LCDMClassifier(estimators=make_pipeline(SelectKBest(), GaussianNB()), cv=2),
    LCDMClassifier(estimators=make_pipeline(StandardScaler(), RidgeClassifier()), cv=2),
]


def needles(n_classes, width, seed=0):
    """Noise in all sorts of units, but for six columns. The classes are unequal."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[np.arange(100) % n_classes, np.zeros(40, int)])
    X, informative = rng.normal(size=(140, width)), np.sort(rng.choice(width, 6, replace=False))
    X[:, informative] += 2 * (np.arange(6) % n_classes == y[:, None])
    return X * rng.lognormal(0, 1, width), y, informative


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_a_few_informative_columns_among_thousands_come_first(model, n_classes):
    X, y, informative = needles(n_classes, 2000)
    selector = SelectFromModel(model, max_features=6, threshold=-np.inf).fit(X, y)
    assert_array_equal(selector.get_support(indices=True), informative)
    assert selector.estimator_.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_lfdm_follows_the_formula(form):
    X, y, _ = needles(3, 20)
    X, weights = np.where(X > 0.5, X, 0), 1 + np.arange(140) % 2
    settings = {"bandwidth": "normal", "shrinkage": 0.5}
    model = LFDMClassifier(link="linear", **settings).fit(form(X), y, weights)
    posteriors = KDEPosteriors(**settings).fit_transform(form(X), y, weights)
    terms = (posteriors - 1 / 3) * model.weights_.T
    leads = terms[np.arange(140), :, y] - terms.mean(axis=2)
    expected = (weights / np.bincount(y, weights)[y] @ leads).clip(0)
    assert_allclose(model.feature_importances_, expected / expected.sum(), atol=1e-4)


@pytest.mark.parametrize("Classifier", [LFDMClassifier, LCDMClassifier])
def test_they_cover_the_input_and_are_saved(Classifier, tmp_path):
    X, y, _ = needles(3, 6)
    X = np.column_stack([y, X, np.ones(140)])
    model = Classifier(views={"a": [4, 5, 6, 7], "b": [1, 2, 3, 4]}).fit(X, y)
    assert (model.feature_importances_ > 0).tolist() == [False, *[True] * 6, False]
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").feature_importances_, model.feature_importances_)
    assert not hasattr(Classifier(), "feature_importances_")


def test_a_members_share_is_divided_by_its_own_account_or_by_separation():
    X, y, _ = needles(3, 6)
    noise = np.random.default_rng(1).choice(list("abcdef"), 140)
    words = pd.DataFrame({"noise": noise, "site": np.where(y == 1, "west", noise)})
    views = {"tree": X[:, :3], "words": words, "sparse": sparse.csr_array(X[:, 3:])}
    members = {
        "tree": DecisionTreeClassifier(max_depth=2, random_state=0),
        "words": make_pipeline(OneHotEncoder(handle_unknown="ignore"), RidgeClassifier()),
        "sparse": RidgeClassifier(),
    }
    model = LCDMClassifier(estimators=members, max_deviation=0).fit(views, y)
    tree, _, ridge = model.view_scores_.estimators_
    of_tree, of_words, of_ridge = np.split(model.feature_importances_, [3, 5])
    assert_allclose(of_tree / of_tree.sum(), tree.feature_importances_)
    assert of_words[1] > 10 * of_words[0]
    variances = (ridge.coef_**2).sum(axis=0) * X[:, 3:].var(axis=0)
    assert_allclose(of_ridge / of_ridge.sum(), variances / variances.sum())
