"""Sparse arrays that are read by blocks, against the same ones in memory."""

import anndata
import dask
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

import lindep
from lindep import LCDMClassifier, LFDMClassifier
from lindep._input import storage, summed_rows
from lindep._runtime.progress import Progress

both = pytest.mark.parametrize("Classifier", [LCDMClassifier, LFDMClassifier])


def words(y, seed=0, width=3000):
    """Twenty words a row, of which a fifth are among those of the row's class."""
    rng = np.random.default_rng(seed)
    columns = rng.integers(width, size=(len(y), 20))
    columns = np.where(rng.random(columns.shape) < 0.2, columns // 3 * 3 + y[:, None], columns)
    cells = np.ones(columns.size), (np.arange(len(y)).repeat(20), columns.ravel())
    return sparse.csr_array(cells, (len(y), width))


y, Y_TEST = np.arange(9000) % 4 % 3, np.arange(3000) % 4 % 3
X, X_TEST = words(y), words(Y_TEST, 1)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(storage, "BLOCK_CELLS", 30_000)
    monkeypatch.setattr(summed_rows, "MOST_CELLS", 20_000)
    with dask.config.set(scheduler="synchronous"):
        yield


def lazy(x, chunks=(1000, -1), on_read=lambda: None):
    def read(block_info):
        on_read()
        rows, columns = (slice(*ends) for ends in block_info[None]["array-location"])
        return sparse.csr_matrix(x[rows, columns])

    chunks = da.core.normalize_chunks(chunks, x.shape)
    return da.map_blocks(read, chunks=chunks, meta=sparse.csr_matrix((0, 0)))


def backed(x, folder):
    file = h5py.File(folder / "x.h5", "w")
    anndata.io.write_elem(file, "X", x)
    return anndata.io.sparse_dataset(file["X"])


FORMS = {
    "dask by rows": lambda x, _: lazy(x),
    "dask by columns": lambda x, _: lazy(x, (-1, 700)),
    "dask by both": lambda x, _: lazy(x, (700, 1100)),
    "anndata by rows": backed,
    "anndata by columns": lambda x, folder: backed(x.tocsc(), folder),
}


@both
@pytest.mark.parametrize("form", FORMS)
def test_a_small_one_gives_the_result_in_memory(Classifier, form, tmp_path):
    given = FORMS[form](X[:900], tmp_path)
    expected = Classifier().fit(X[:900], y[:900]).predict_proba(X[:900])
    assert_allclose(Classifier().fit(given, y[:900]).predict_proba(given), expected, atol=1e-9)


@both
def test_a_large_one_of_many_filled_cells_is_read_by_columns(Classifier, tmp_path):
    counts = np.random.default_rng(0).poisson(1 + 2 * np.eye(3, 900)[y[:150]]).astype(float)
    model = Classifier().fit(backed(sparse.csr_array(counts), tmp_path), y[:150])
    assert_array_equal(model.get_support(), Classifier().fit(counts, y[:150]).get_support())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("views", [None, [1000, 2000]])
def test_the_votes_of_a_large_one_count_every_row(form, views, tmp_path):
    """Under the sum rule and one link, a view's votes are those in memory but for a factor."""
    weights = 1 + np.arange(len(y)) % 5
    model = LFDMClassifier(views=views, max_deviation=0, link="linear", max_features=None)
    expected = model.fit(X, y, weights).explain(X_TEST).by_view
    found = model.fit(FORMS[form](X, tmp_path), y, weights).explain(X_TEST).by_view
    assert model.report_.n_summed == pytest.approx(8000, abs=20)
    assert "only added to the votes" in str(model.plan_)
    for v in range(found.shape[1]):
        assert np.corrcoef(found[:, v].ravel(), expected[:, v].ravel())[0, 1] > 0.9999


def test_it_is_as_accurate_and_as_honest_as_in_memory_and_reads_each_chunk_twice(tmp_path):
    reads, order = [], np.argsort(y)
    model = LFDMClassifier().fit(lazy(X[order], on_read=lambda: reads.append(1)), y[order])
    assert len(reads) == 2 * 9
    whole, sample = LFDMClassifier().fit(X, y), LFDMClassifier().fit(X[:1000], y[:1000])
    losses = [log_loss(Y_TEST, x.predict_proba(X_TEST)) for x in (model, whole, sample)]
    assert losses[0] < min(1.02 * losses[1], 0.9 * losses[2])
    lindep.save(model, tmp_path / "model")
    assert lindep.load(tmp_path / "model").report_ == model.report_


def test_a_table_beside_it_and_folds_use_the_sample():
    table = pd.DataFrame({"site": np.where(y == 2, "west", "east")})
    model = LFDMClassifier(calibrate=True, cv=list(KFold(3).split(y)))
    held_out = model.fit({"words": lazy(X), "table": table}, y).held_out_proba_
    scored = ~np.isnan(held_out[:, 0])
    assert scored.sum() == len(y) - model.report_.n_summed
    assert_array_equal(held_out[scored].argmax(axis=1) == 2, y[scored] == 2)


@pytest.mark.parametrize("size", [5, 300])
def test_summed_rows_do_not_vouch_for_their_groups(size):
    groups = np.arange(9000) // size
    noise = words(np.zeros(9000 // size, int), width=30_000)[groups]
    labels = np.random.default_rng(0).permutation(9000 // size)[groups] % 2
    model = LFDMClassifier().fit(lazy(noise), labels, groups=groups)
    assert model.predict_proba(words(Y_TEST, 1, 30_000)).max(axis=1).mean() < 0.7


def test_max_time_keeps_the_rows_that_were_read(monkeypatch):
    seconds = []
    monkeypatch.setattr("lindep._runtime.progress.monotonic", lambda: 100 * len(seconds))
    slow = lazy(X, (500, -1), lambda: seconds.append(1))
    with pytest.warns(ConvergenceWarning, match="rows were not read"):
        model = LFDMClassifier(max_time=2000).fit(slow, y)
    assert len(seconds) < 20
    assert model.score(X_TEST, Y_TEST) > 0.55


def test_it_reports_its_progress_and_stops_at_ctrl_c(monkeypatch):
    shares = []

    def show(_, stage, done):
        shares.append(done)
        if len(shares) == 12:
            raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "__call__", show)
    with pytest.raises(KeyboardInterrupt):
        LFDMClassifier(verbose=1).fit(lazy(X), y)
    assert shares[:9] == [i / 9 for i in range(1, 10)]


def test_infinity_in_any_row_is_refused():
    spoilt = X.copy()
    spoilt.data[-1] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        LFDMClassifier().fit(lazy(spoilt), y)


def test_a_frame_of_sparse_and_other_columns_stays_sparse():
    counts = pd.DataFrame(X[:300].toarray()).astype(pd.SparseDtype(float, 0)).add_prefix("w")
    frame = counts.assign(site=np.where(y[:300], "a", "b"), size=y[:300] / 2).iloc[:, ::-1]
    model = LFDMClassifier().fit(frame, y[:300])
    assert sparse.issparse(next(iter(model._blocks(frame)))[0])
    plain = frame.astype(dict.fromkeys(counts, float))
    assert_allclose(
        model.predict_proba(frame), LFDMClassifier().fit(plain, y[:300]).predict_proba(plain)
    )
