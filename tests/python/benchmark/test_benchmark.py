"""What the large-K benchmark reports; never how fast anything is."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lindep import LFDMClassifier
from lindep._benchmark import METHODS, Given, Synthetic, run, table

DATA = Synthetic(300, n_samples=120, n_classes=3, n_held_out=200)


def test_the_accuracies_are_those_of_plain_fits_on_other_rows():
    results = {result.method: result for result in run(DATA, list(METHODS))}
    (X, y), (others, labels) = DATA.rows(), DATA.rows(held_out=True)
    assert not np.isin(others[:, 0], X[:, 0]).any()
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    for name, model in ("lfdm", LFDMClassifier()), ("logistic", logistic):
        assert results[name].accuracy == model.fit(X, y).score(others, labels)
    assert all(r.accuracy > 0.5 and r.peak_bytes > 2**24 for r in results.values())
    assert table(results.values())[1]["Note"].endswith("finished by highs")


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_a_users_rows_may_have_gaps_and_named_classes(form):
    X, y = DATA.rows()
    X[::7, 3] = np.nan
    data = Given(form(X), np.array(["ant", "bee", "cat"])[y])
    assert np.bincount(data.rows(held_out=True)[1]).tolist() == [10, 10, 10]
    assert all(result.accuracy > 0.5 for result in run(data, ["lfdm", "svm"]))


def test_a_slow_method_is_stopped_and_the_next_one_runs():
    rows = table(run(DATA, ["svm", "lfdm"], time_limit=1e-4))
    assert [(row["Fit"], row["Note"]) for row in rows] == [("", "stopped after 0.0001 s")] * 2


def test_bad_requests_are_refused():
    with pytest.raises(ValueError, match="no method 'forest'"):
        next(run(DATA, ["forest"]))
    with pytest.raises(ValueError, match="20 classes and 10 rows"):
        Synthetic(5, 10, 20)
