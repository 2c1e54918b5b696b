"""The caller's classifiers: their classes, their input, their weights and their parameters."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.pipeline import make_pipeline as make_resampling
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFECV, SelectFromModel, SequentialFeatureSelector
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LassoCV,
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifierCV,
)
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    cross_val_predict,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from xgboost import XGBClassifier

from blobs import blobs
from lindep import KDEPosteriors, LCDMClassifier, MKLClassifier, ViewScores, compare
from lindep.combiners import Sum
from planted import planted

X, y = blobs(spread=0.3)
NAMES = np.array(["ash", "elm", "oak"])
TEXTS = np.array(["grey bark", "tall trunk", "hard wood"])[y]
WEIGHTS, GROUPS = 1 + np.arange(60) % 2, np.arange(60) // 6
LIBRARIES = [
    XGBClassifier(n_estimators=3, n_jobs=1),
    LGBMClassifier(n_estimators=3, min_child_samples=2, verbose=-1, n_jobs=1),
    CatBoostClassifier(5, depth=2, verbose=0, thread_count=1, allow_writing_files=False),
]

pytestmark = pytest.mark.filterwarnings("error::UserWarning:lindep")


def scorer(estimators, **parameters):
    return ViewScores(estimators=estimators, **{"cv": 2} | parameters)


def accuracy(scores, truth=y):
    return np.mean(scores.mean(axis=1).argmax(axis=1) == truth)


@pytest.mark.parametrize(
    "labels", [np.array(["a", "b", "c", "d"]), np.array([-3, 1, 2, 7]), np.arange(4)]
)
@pytest.mark.parametrize("member", LIBRARIES, ids=lambda member: type(member).__name__)
def test_other_libraries_take_any_labels_and_a_class_that_a_fold_lacks(member, labels):
    truth = np.r_[0, y[1:] + 1]
    model = scorer([member, make_pipeline(StandardScaler(), member)], random_state=0)
    assert accuracy(model.fit_transform(X, labels[truth], WEIGHTS, GROUPS), truth) > 0.85
    assert accuracy(model.transform(X), truth) > 0.9


@pytest.mark.parametrize("member", LIBRARIES, ids=lambda member: type(member).__name__)
def test_other_libraries_are_fused_and_can_be_frozen(member):
    frozen = FrozenEstimator(clone(member).fit(X, y))
    assert accuracy(scorer(frozen).fit_transform(X, y)) > 0.9
    assert LCDMClassifier(estimators=[member, frozen], cv=2).fit(X, y).score(X, y) > 0.9


def test_ranks_are_not_tried_where_a_parameter_names_labels():
    with pytest.raises(ValueError, match="class_weight"):
        scorer(LogisticRegression(class_weight={0: 1, 1: 5, 2: 1})).fit(X, y + 1)


def test_a_class_that_a_member_has_not_seen_keeps_its_share():
    partial = GaussianNB().fit(X[y > 0], NAMES[y[y > 0]])
    model = scorer([FrozenEstimator(partial), GaussianNB()]).fit(X, NAMES[y], 1 + (y == 0))
    scores = model.transform(X)[:, 0]
    assert_allclose(scores[:, 0], 0.5)
    assert_allclose(scores.sum(axis=1), 1)
    assert_array_equal(NAMES[1 + scores[:, 1:].argmax(axis=1)], partial.predict(X))
    with pytest.warns(UserWarning, match=r"No source has seen the classes \['ash'\]"):
        scorer(FrozenEstimator(partial)).fit(X, NAMES[y])


def test_a_frozen_members_other_classes_are_named():
    member = FrozenEstimator(GaussianNB().fit(X, y))
    with pytest.warns(UserWarning, match=r"also knows the classes \[1\]"):
        assert accuracy(scorer(member).fit_transform(X[y != 1], y[y != 1]), y[y != 1] // 2) == 1
    with pytest.raises(ValueError, match=r"\[0, 1, 2\] are not those of y, \[1, 2, 3\]"):
        scorer(member).fit(X, y + 1)


def test_rows_on_which_all_abstain_are_announced():
    gappy = X.copy()
    gappy[[4, 9], 0] = np.nan
    with pytest.warns(UserWarning, match="abstains on 2 of 60 rows, first on row 4"):
        scorer(GaussianNB()).fit(X, y).transform(gappy)


@pytest.mark.parametrize(
    ("given", "views"),
    [
        (TEXTS.tolist(), None),
        (pd.Series(TEXTS, index=np.arange(60)[::-1]), None),
        ({"text": TEXTS}, None),
        ({"text": pl.Series(TEXTS)}, None),
        (pd.DataFrame({"text": TEXTS, "x": X[:, 0]}), {"text": "text"}),
        (pl.DataFrame({"text": TEXTS}), None),
    ],
)
def test_texts_reach_a_vectoriser(given, views):
    model = scorer(make_pipeline(CountVectorizer(), MultinomialNB()), views=views)
    assert accuracy(model.fit_transform(given, y)) == accuracy(model.transform(given)) == 1


def test_each_view_arrives_as_given():
    def expect(check, convert):
        def read(view):
            assert check(view)
            return convert(view)

        return make_pipeline(FunctionTransformer(read), DecisionTreeClassifier())

    views = {
        "images": np.tile(y[:, None, None], (1, 2, 2)).astype(np.uint8),
        "tokens": [["a"] * (1 + label) for label in y],
        "records": [{"kind": name} for name in NAMES[y]],
        "codes": np.array(["1", "01", "001"], dtype=object)[y, None],
        "vector": y.astype(float),
    }
    members = {
        "images": expect(lambda v: (v.ndim, v.dtype) == (3, np.uint8), lambda v: v[:, 0]),
        "tokens": expect(lambda v: type(v) is list, lambda v: [[len(row)] for row in v]),
        "records": make_pipeline(DictVectorizer(), MultinomialNB()),
        "codes": make_pipeline(OneHotEncoder(), MultinomialNB()),
        "vector": expect(lambda v: v.ndim == 1, lambda v: v[:, None]),
    }
    model = scorer(members).fit(views, y)
    assert (model.transform(views).argmax(axis=2) == y[:, None]).all()
    one = model.transform({name: view[:1] for name, view in views.items()} | {"images": None})
    assert np.isnan(one[0, :, 0]).tolist() == [True, False, False, False, False]


def test_none_is_a_missing_text():
    members = {"text": make_pipeline(CountVectorizer(), MultinomialNB()), "x": GaussianNB()}
    scores = scorer(members).fit_transform({"text": [None, *TEXTS[1:]], "x": X}, y)
    assert np.argwhere(np.isnan(scores[:, :, 0])).tolist() == [[0, 0]]


def recorder():
    """A classifier, and for each fit of a copy of it, whether that got weights."""
    weighted = []

    class Recorder(GaussianNB):
        def fit(self, X, y, sample_weight=None):
            weighted.append(sample_weight is not None)
            return super().fit(X, y, sample_weight)

    return Recorder(), weighted


GRID = {"var_smoothing": [1e-9]}
WRAPPERS = {
    "halving": lambda inner: HalvingGridSearchCV(inner, GRID, cv=GroupKFold(2), min_resources=24),
    "scored": lambda inner: GridSearchCV(inner, GRID, cv=GroupKFold(2), scoring="f1_macro"),
    "calibration": lambda inner: CalibratedClassifierCV(inner, cv=GroupKFold(2)),
    "voting": lambda inner: VotingClassifier([("a", make_pipeline(StandardScaler(), inner))]),
    "stacking": lambda inner: StackingClassifier([("a", make_pipeline(inner))], cv=2),
    "stacking by groups": lambda inner: StackingClassifier([("a", inner)], cv=GroupKFold(2)),
    "nested splitters": lambda inner: GridSearchCV(
        CalibratedClassifierCV(inner, cv=GroupKFold(2)), {}, cv=GroupKFold(2)
    ),
    "elimination": lambda inner: RFECV(
        inner, step=4, min_features_to_select=5, cv=GroupKFold(2), importance_getter="theta_"
    ),
    "selection": lambda inner: make_pipeline(
        SequentialFeatureSelector(
            KNeighborsClassifier(1), n_features_to_select=2, cv=GroupKFold(2)
        ),
        inner,
    ),
    "selection by a model": lambda inner: make_pipeline(
        SelectFromModel(LassoCV(alphas=[0.01], cv=GroupKFold(2)), threshold=0), inner
    ),
    "by column": lambda inner: make_pipeline(
        make_column_transformer(
            (
                RFECV(LogisticRegression(), step=8, cv=GroupKFold(2), min_features_to_select=8),
                slice(0, 9),
            )
        ),
        inner,
    ),
    "one against the rest": OneVsRestClassifier,
    "boosting": lambda inner: make_pipeline(StandardScaler(), AdaBoostClassifier(inner)),
    "first step": lambda inner: make_pipeline(
        ViewScores(estimators=inner, cv=GroupKFold(2)), Sum()
    ),
}


SHORTFALLS = {
    "stacking": "StackingClassifier with cv=2 ignores groups",
    "selection": "KNeighborsClassifier is fitted without sample_weight",
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_weights_and_groups_pass_through_wrappers(wrapper, routing):
    inner, weighted = recorder()
    shortfall = SHORTFALLS.get(wrapper)
    notice = pytest.warns(UserWarning, match=shortfall) if shortfall else nullcontext()
    with config_context(enable_metadata_routing=routing), notice:
        scores = scorer(WRAPPERS[wrapper](inner)).fit_transform(X, y, WEIGHTS, GROUPS)
    assert set(weighted) == {True}
    assert accuracy(scores) > 0.9


@pytest.mark.parametrize(
    ("member", "name"),
    [
        (GridSearchCV(GaussianNB(), GRID, cv=2), "GridSearchCV with cv=2"),
        (make_pipeline(StandardScaler(), CalibratedClassifierCV()), "ClassifierCV with cv=None"),
        (GridSearchCV(GaussianNB(), GRID, cv=KFold(3)), "GridSearchCV with cv=KFold"),
        (AdaBoostClassifier(LCDMClassifier(cv=2), n_estimators=1), "LCDMClassifier with cv=2"),
    ],
)
def test_folds_that_ignore_groups_are_announced(member, name):
    scorer(member).fit(X, y)
    with pytest.warns(UserWarning, match=f"{name}.* ignores groups"):
        scorer(member).fit(X, y, groups=GROUPS)


@pytest.mark.parametrize("others", [[], [("weighted", GaussianNB())]])
def test_a_classifier_that_takes_no_weights_is_announced(others):
    member = VotingClassifier([("plain", KNeighborsClassifier(1)), *others], voting="soft")
    with pytest.warns(UserWarning, match="KNeighborsClassifier is fitted without sample_weight"):
        assert accuracy(scorer(member).fit_transform(X, y, WEIGHTS)) > 0.9


def test_the_kept_columns_alone_are_refused_with_the_cause():
    wide, truth, _ = planted(120, 1200, effect=2)
    views = {"wide": wide, "own": wide[:, :2]}
    model = LCDMClassifier(estimators={"wide": "auto", "own": GaussianNB()}).fit(views, truth)
    whole, kept = np.hstack([*views.values()]), model.get_support()
    for short in whole[:, kept], views | {"wide": wide[:, kept[:1200]]}:
        with pytest.raises(ValueError, match="classifiers of your own needs all 1202"):
            model.predict(short)
    assert_array_equal(model.predict(np.where(kept, whole, np.nan)), model.predict(whole))


@pytest.mark.parametrize("wrap", [clone, make_pipeline])
def test_a_refusal_of_weights_is_respected(wrap):
    inner, weighted = recorder()
    with config_context(enable_metadata_routing=True):
        scorer(wrap(inner.set_fit_request(sample_weight=False))).fit(X, y, WEIGHTS)
    assert set(weighted) == {False}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("member", "step"),
    [
        (RidgeClassifierCV(), ""),
        (LogisticRegressionCV(Cs=[1.0], cv=2), ""),
        (
            make_pipeline(TargetEncoder(cv=2, shuffle=False), LogisticRegression()),
            "logisticregression__",
        ),
    ],
)
def test_a_weighted_member_is_what_it_would_be_alone(member, step):
    (fitted,) = scorer(member).fit(X.round(), y, WEIGHTS / 1.5).estimators_
    alone = clone(member).fit(X.round(), y, **{f"{step}sample_weight": WEIGHTS / 1.5})
    assert_allclose(fitted.decision_function(X), alone.decision_function(X))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_weights_and_groups_reach_a_tuned_regression_inside_a_search():
    inner = LogisticRegressionCV(Cs=[1.0], cv=GroupKFold(2))
    model = scorer(GridSearchCV(inner, {}, cv=GroupKFold(2))).fit(X, y, WEIGHTS / 1.5, GROUPS)
    alone = LogisticRegression().fit(X, y, WEIGHTS / 1.5)
    assert_allclose(model.estimators_[0].predict_proba(X), alone.predict_proba(X), atol=0.01)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    "member",
    [
        StackingClassifier([("a", GridSearchCV(GaussianNB(), GRID, cv=GroupKFold(2)))], cv=2),
        GridSearchCV(StackingClassifier([("a", GaussianNB())], cv=GroupKFold(2)), {}, cv=2),
    ],
)
def test_a_splitter_that_groups_cannot_reach_is_refused(member, weights):
    with pytest.raises(ValueError, match="its wrappers do not pass them on"):
        scorer(member).fit(X, y, weights, GROUPS)


def test_a_search_keeps_a_candidate_that_takes_no_weights():
    grid = {"gaussiannb": [GaussianNB(), KNeighborsClassifier(1)]}
    search = GridSearchCV(make_pipeline(GaussianNB()), grid, cv=2, error_score="raise")
    with pytest.warns(UserWarning, match="also tries a KNeighborsClassifier"):
        assert accuracy(scorer(search).fit_transform(X, y, WEIGHTS)) > 0.9


def test_texts_reach_vectorisers_inside_unions_and_ensembles():
    reader = make_pipeline(make_union(CountVectorizer()), MultinomialNB())
    model = scorer(VotingClassifier([("none", "drop"), ("reader", reader)], voting="soft"))
    assert accuracy(model.fit_transform(pd.DataFrame({"text": TEXTS}), y)) == 1


@pytest.mark.parametrize(
    "member",
    [
        make_resampling(RandomUnderSampler(random_state=0), LogisticRegression()),
        BalancedBaggingClassifier(LogisticRegression(), 2, random_state=0),
    ],
)
def test_weights_that_a_sampler_stops_are_announced(member):
    model = LCDMClassifier(estimators=member, cv=2)
    with pytest.warns(UserWarning, match="without sample_weight, since its sampler"):
        assert model.fit(X[1:], NAMES[y[1:]], WEIGHTS[1:]).score(X, NAMES[y]) > 0.9


@pytest.mark.parametrize(
    ("member", "seed"),
    [(ExtraTreeClassifier(), 0), (XGBClassifier(n_estimators=2, subsample=0.5, n_jobs=1), None)],
)
def test_copies_of_a_random_member_differ(member, seed):
    scores = scorer([member] * 3, random_state=seed).fit_transform(*blobs(spread=3))
    assert len({scores[:, k].tobytes() for k in range(3)}) == 3


def test_an_error_keeps_its_type_and_names_its_source():
    with pytest.raises(IndexError, match="Source 'ward: CategoricalNB' failed"):
        scorer(CategoricalNB()).fit({"ward": np.r_[9, y[1:]][:, None]}, y)


def test_scores_of_pairs_are_found_inside_an_ensemble():
    pairs = SVC(decision_function_shape="ovo")
    with pytest.raises(ValueError, match="pairs of classes"):
        scorer(BaggingClassifier(pairs, 2)).fit(X, y)
    assert accuracy(scorer(OneVsRestClassifier(pairs)).fit_transform(X, y)) > 0.9


@pytest.mark.parametrize("kind", [ViewScores, LCDMClassifier])
def test_members_in_a_dict_or_list_are_parameters(kind):
    svc = SVC()
    model = kind(estimators={"a": [svc, svc], "b__c": svc})
    assert model.get_params()["estimators__a__1__C"] == 1
    model.set_params(estimators__a__1__C=7, estimators__b__c=GaussianNB(), cv=3)
    assert repr(model.estimators) == "{'a': [SVC(), SVC(C=7)], 'b__c': GaussianNB()}"
    assert (model.cv, svc.C) == (3, 1)
    with pytest.raises(ValueError, match="estimators__a__0"):
        model.set_params(estimators__z__C=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda kernel: LCDMClassifier(estimators={"view_0": [SVC(kernel=kernel)]}, cv=2),
        lambda kernel: MKLClassifier(kernel=kernel),
    ],
)
def test_outer_folds_cut_a_kernels_columns_too(make):
    assert np.mean(cross_val_predict(make("precomputed"), X @ X.T, y, cv=2) == y) > 0.9


def test_the_transformers_name_their_sources():
    frame = pd.DataFrame(X[:, :2], columns=["u", "v"])
    assert KDEPosteriors().fit(frame, y).get_feature_names_out().tolist() == ["u", "v"]
    model = make_pipeline(StandardScaler(), scorer([SVC(), GaussianNB()])).fit(frame, y)
    assert model.get_feature_names_out().tolist() == ["view_0: SVC", "view_0: GaussianNB"]
    with pytest.raises(ValueError, match="input_features"):
        model[-1].get_feature_names_out(["u"])


def test_cv_none_keeps_groups_together():
    expected = scorer(GaussianNB(), cv=5).fit_transform(X, y, groups=GROUPS)
    assert_array_equal(scorer(GaussianNB(), cv=None).fit_transform(X, y, groups=GROUPS), expected)


def test_texts_can_be_compared():
    members = {"text": make_pipeline(CountVectorizer(), MultinomialNB()), "x": GaussianNB()}
    table = compare({"text": TEXTS.tolist(), "x": X}, y, estimators=members, cv=2, verbose=False)
    assert table.results["text alone"].fold_scores.tolist() == [1, 1]


def shifted(sizes, seed):
    """Two classes whose best balanced accuracy is 0.84."""
    truth = np.repeat([0, 1], sizes)
    return np.random.default_rng(seed).normal(truth[:, None], size=(len(truth), 4)), truth


@pytest.mark.parametrize("link", ["auto", "linear"])
@pytest.mark.parametrize(
    "member",
    [
        LogisticRegression(),
        LogisticRegression(class_weight="balanced"),
        LinearDiscriminantAnalysis(),
        FrozenEstimator(
            LogisticRegression().fit(shifted([8, 400], 2)[0][:, :2], [0] * 8 + [1] * 400)
        ),
    ],
)
def test_the_priors_are_the_datas_whatever_the_members_hold(member, link):
    rare, truth = shifted([370, 30], 0)
    model = LCDMClassifier(estimators=member, views=[2, 2], link=link, cv=3)
    assert model.fit(rare, truth).predict_proba(rare)[:, 1].mean() == pytest.approx(0.075, abs=0.05)
    balanced = shifted([500, 500], 1)
    takes_none = isinstance(member, LinearDiscriminantAnalysis)
    with pytest.warns(UserWarning, match="takes none") if takes_none else nullcontext():
        assert model.fit(rare, truth, 1 + 11 * truth).score(*balanced) > 0.78
    assert model.set_params(class_weight="balanced").fit(rare, truth).score(*balanced) > 0.78


def test_a_view_never_seen_for_a_class_does_not_count_against_it():
    (gappy, truth), (new, _) = blobs(150, spread=2), blobs(600, seed=1, spread=2)
    gappy[truth == 2, 4:] = np.nan
    model = LCDMClassifier(estimators=LogisticRegression(), views=[4, 5]).fit(gappy, truth)
    assert model.predict_proba(new)[:, 2].mean() == pytest.approx(1 / 3, abs=0.07)
    with pytest.warns(UserWarning, match=r"'view_1' is absent from every row of the classes \[2\]"):
        MKLClassifier(views=[4, 5]).fit(gappy, truth)


@pytest.mark.parametrize(
    "bad",
    [{"solver": "x"}, {"nu": 5}, {"n_threads": 0}, {"class_weight": {7: 1}}, {"tol": -1}],
    ids=str,
)
def test_parameters_are_checked_before_any_member_is_fitted(bad):
    member, fits = recorder()
    with pytest.raises(ValueError, match=next(iter(bad))):
        LCDMClassifier(estimators=member, **bad).fit(X, y)
    assert not fits
