import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bench import datasets

VIEW, Y = np.arange(8).reshape(4, 2), np.array([7, 3, 7, 3])


def test_digit_needs_no_folder():
    digit = datasets.load("digit")
    assert [view.shape[1] for view in digit.views.values()] == [76, 216, 64, 240, 47, 6]
    assert digit.matrix([0, 5]).shape == (2, 649)


def test_a_folder_adds_its_sets(tmp_path):
    np.savez(tmp_path / "own.npz", view_0=VIEW, view_1=-VIEW, y=Y, groups=[1, 1, 2, 2])
    assert list(datasets.available(tmp_path)) == ["digit", "own"]
    own = datasets.load("own", tmp_path)
    assert_array_equal(own.y, [1, 0, 1, 0])
    assert_array_equal(own.matrix([1]), [[2, 3, -2, -3]])
    assert list(own.extras) == ["groups"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"frames": VIEW, "y": Y}, "needs the arrays view_0"),
        ({"view_0": VIEW[:3], "y": Y}, "view_0 must be a numeric matrix of 4 rows"),
        ({"view_0": VIEW.astype(str), "y": Y}, "view_0 must be a numeric matrix"),
        ({"view_0": VIEW, "y": VIEW}, "y must be one-dimensional"),
        ({"view_0": VIEW, "view_2": VIEW, "y": Y}, "view_2 but no view_1"),
        ({"view_0": VIEW, "view_1": VIEW, "view_names": ["a", "a"], "y": Y}, "2 distinct names"),
    ],
)
def test_other_layouts_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "own.npz", **arrays)
    with pytest.raises(ValueError, match=f"own.npz.*{message}"):
        datasets.load("own", tmp_path)


def test_absent_and_damaged_files_are_named(tmp_path):
    (tmp_path / "text.npz").write_text("not an archive")
    with pytest.raises(ValueError, match=r"text\.npz is not a multi-view set"):
        datasets.load("text", tmp_path)
    with pytest.raises(ValueError, match=r"no other\.npz"):
        datasets.load("other", tmp_path)
    with pytest.raises(ValueError, match="not a folder"):
        datasets.available(tmp_path / "absent")


def test_split_partitions_the_rows_by_class():
    y = np.arange(60) % 3
    train, test = datasets.split(y, 5, seed=1, max_test=None)
    assert_array_equal(np.bincount(y[train]), [5, 5, 5])
    assert_array_equal(np.sort(np.r_[train, test]), np.arange(60))
    assert_array_equal(datasets.split(y, 5, seed=1, max_test=7)[1], test[:7])


def test_synthetic_features_are_log_normal():
    X, _ = datasets.make_large(2001, 200)
    assert X.dtype == np.float32
    assert_allclose(np.log(X).var(), (1 + 0.4**2 + 1) / 4, rtol=0.05)


def test_synthetic_classifiers_differ_in_skill():
    scores, y = datasets.make_scores(2000, 3, 4)
    assert_allclose(scores.sum(axis=2), 1, rtol=1e-6)
    assert np.all(np.diff((scores.argmax(axis=2) == y[:, None]).mean(axis=0)) > 0.05)
