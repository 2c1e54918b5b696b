from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.io import savemat
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from bench import datasets
from bench.paper import actions, methods, miniatures, oxford, protocol, synthetic
from bench.paper.context import Context
from lindep import LFDMClassifier


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    folder = tmp_path_factory.mktemp("miniatures")
    miniatures.write_all(folder)
    return Context(folder, folder, quick=True)


def test_a_setting_is_chosen_on_the_tuning_rows_even_if_the_test_rows_disagree():
    y = np.arange(30) % 2
    X = y[:, None] + np.random.default_rng(0).normal(scale=0.01, size=(30, 1))
    y[20:] = 1 - y[20:]
    train, validation, test = np.split(np.arange(30), 3)
    always_wrong = NearestCentroid(priors=[1 - 1e-9, 1e-9], shrink_threshold=1e9)
    candidates = {0: always_wrong, 1: NearestCentroid()}
    (outcome,) = protocol.evaluate(
        {"": candidates}, lambda a, b: (X[a], X[b]), y, [(train, validation)], (train, test)
    ).values()
    assert protocol.summary([outcome], None) == {"Ours": 0, "Best on test": 50, "Printed": None}


def test_no_row_is_scored_by_a_classifier_that_saw_it():
    rng = np.random.default_rng(0)
    y, rows = np.arange(400) % 2, rng.permutation(400)
    noise, signal = rng.normal(size=(400, 3)), rng.normal(10 * y[:, None])
    split = protocol.Split.of(y, rows[:200], rows[200:], StratifiedKFold(3))
    views = {"noise": noise, "signal": signal}
    scores = methods.held_out_scores(KNeighborsClassifier(1), views, y, split)
    hits = scores.argmax(axis=2) == y[:, None]
    assert hits[split.train, 0].mean() < 0.65
    assert hits[:, 1].all()


def test_the_tables_lfdm_is_the_librarys():
    digit = datasets.load("digit")
    X = np.column_stack([digit.views["zer"], np.ones((2000, 20))])
    split = protocol.Split.of(digit.y, *datasets.split(digit.y, 10), StratifiedKFold(2))
    rules = {"LFDM": methods.feature_rules([0.5])["LFDM"]}
    density = methods.kde_posteriors(bandwidth="normal")
    outcome = methods.fuse_features(rules, X, digit.y, split, density)["LFDM"]
    model = LFDMClassifier(**density.get_params(), nu=0.5, max_deviation=1.0, link="linear")
    expected = model.fit(X[split.train], digit.y[split.train]).predict(X[split.test])
    assert np.mean(outcome.decisions.argmax(axis=1) == expected) > 0.99


@pytest.mark.parametrize("load", [actions.load_weizmann, actions.load_kth])
def test_no_person_is_on_both_sides_of_a_split(load, context):
    data = load(context)
    persons = np.array([video.person for video in data.videos])
    for split in data.splits:
        for fit, held in [*split.folds, *split.tuning, (split.known, split.test)]:
            assert set(persons[fit]).isdisjoint(persons[held])
        assert len(split.known) + len(split.test) == len(persons)


def test_oxford_splits_are_numbered_from_one_and_balanced(context):
    flowers = oxford.load(context)
    assert len(flowers.distances) == 7
    for parts in flowers.splits:
        assert sorted(np.concatenate(parts)) == list(range(204))
        assert [set(np.bincount(flowers.y[part])) for part in parts] == [{6}, {3}, {3}]


def test_an_oxford_file_without_its_matrices_is_named(tmp_path):
    savemat(tmp_path / "distancematrices17gcfeat06.mat", {"D_colourgc": np.eye(17)})
    with pytest.raises(ValueError, match=r"gcfeat06\.mat should hold .*D_shapegc"):
        oxford.load_oxford(tmp_path)


def test_word_counts_stand_in_for_oxford(tmp_path):
    parts = dict(zip(["train_idx", "val_idx", "test_idx"], np.split(np.arange(12), 3), strict=True))
    counts = np.resize([[3, 1], [2, 6]], (12, 2))
    np.savez(tmp_path / oxford.WORDS, view_0=counts, y=np.arange(12) % 2, **parts)
    flowers = oxford.load(Context(tmp_path, tmp_path, quick=True))
    assert flowers.distances["view_0"][0, :2] == pytest.approx([0, 0.5])
    for split in flowers.splits:
        assert all(set(a).isdisjoint(b) and len(a) == 4 for a, b in combinations(split, 2))


@pytest.mark.parametrize("design", synthetic.DESIGNS.values(), ids=list(synthetic.DESIGNS))
def test_synthetic_scores_follow_their_design(design):
    raw, y = design.draw(6000, np.random.default_rng(0))
    noise = (raw - np.outer(2 * y - 1, synthetic.MEANS)) / synthetic.SPREADS
    assert np.abs(noise.mean(axis=0)).max() < 0.05
    assert np.median(noise.std(axis=0)) == pytest.approx(1, abs=0.03)
    assert (stats.normaltest(noise).pvalue > 1e-6).tolist() == [design.normal] * 40
    rank_correlation = 6 / np.pi * np.arcsin(design.correlation / 2)
    np.testing.assert_allclose(stats.spearmanr(noise).statistic, rank_correlation, atol=0.06)
