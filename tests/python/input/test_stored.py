"""Arrays that are read by blocks give what they would in memory, and are never read whole."""

import os
import signal
import time
import tracemalloc
from types import SimpleNamespace

import dask
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import lindep
from lindep import KDEPosteriors, LCDMClassifier, LFDMClassifier, MKLClassifier
from lindep._input import storage, stored
from lindep._runtime.progress import Progress
from planted import planted

X, y, INFORMATIVE = planted(150, 3000)
X = X.astype(np.float32)
BLOCK = 30_000


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(storage, "BLOCK_CELLS", BLOCK)
    monkeypatch.setattr(stored, "_LEAST_ROWS", 100)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(params=[LFDMClassifier, LCDMClassifier])
def Classifier(request):
    return request.param


def mapped(x, folder):
    np.save(folder / "x.npy", x)
    return np.load(folder / "x.npy", mmap_mode="r")


def hdf5(x, folder, **options):
    return h5py.File(folder / "x.h5", "w").create_dataset("x", data=x, **options)


FORMS = {
    "memmap": mapped,
    "memmap by columns": lambda x, folder: mapped(np.asfortranarray(x), folder),
    "zarr": lambda x, folder: zarr.create_array(folder / "x", data=x, chunks=(64, 500)),
    "zarr by rows": lambda x, folder: zarr.create_array(folder / "x", data=x, chunks=(50, 3000)),
    "hdf5": hdf5,
    "hdf5 in chunks": lambda x, folder: hdf5(x, folder, chunks=(150, 7)),
    "dask in one": lambda x, _: da.from_array(x, -1),
    "dask by rows": lambda x, _: da.from_array(x, (40, -1)),
    "dask by columns": lambda x, _: da.from_array(x, (-1, 23)),
    "dask unevenly": lambda x, _: da.from_array(x, ((1, 149), (999, 0, 1, 2000))),
}


def assert_same(model, given, plain, **arguments):
    """`given` is fitted and predicted as `plain` is."""
    expected = model.fit(plain, y, **arguments).predict_proba(plain)
    support = model.get_support()
    assert_allclose(model.fit(given, y, **arguments).predict_proba(given), expected, atol=1e-9)
    assert_array_equal(model.get_support(), support)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_result_in_memory(Classifier, form, tmp_path):
    assert_same(Classifier(), FORMS[form](X, tmp_path), X)


@pytest.mark.parametrize("form", ["memmap", "zarr", "dask by rows"])
@pytest.mark.parametrize("most", [5, None])
def test_with_weights_groups_gaps_and_folds(Classifier, form, most, tmp_path):
    weak = planted(150, 1500, effect=0.6)[0]
    weak[::7, ::3] = np.nan
    arguments = {"sample_weight": np.arange(150) % 4, "groups": np.arange(150) // 2}
    assert_same(Classifier(max_features=most), FORMS[form](weak, tmp_path), weak, **arguments)


@pytest.mark.parametrize("dtype", ["i1", "?", "f2", ">f8"])
@pytest.mark.parametrize("form", [lambda x, _: x, mapped, FORMS["dask by rows"]])
def test_other_types(dtype, form, tmp_path):
    counts = np.digitize(X, [0.5, 1.3]).astype(dtype)
    assert_same(LFDMClassifier(), form(counts, tmp_path), counts.astype(float))


def test_masked_and_sparse_blocks():
    masked = np.ma.array(np.digitize(X, [0, 1]), mask=X < -1.5)
    for given in masked, da.from_array(masked, (-1, 500), asarray=False):
        assert_same(LFDMClassifier(), given, masked.astype(float).filled(np.nan))
    rare = X * (X > 1)
    assert_same(
        LFDMClassifier(), da.from_array(rare, (-1, 500)).map_blocks(sparse.csr_matrix), rare
    )


@pytest.mark.parametrize("form", ["memmap", "zarr", "hdf5", "dask by rows"])
def test_views_among_the_columns(Classifier, form, tmp_path):
    views = {"odd": np.arange(2999, 0, -2), "run": slice(100, 1400)}
    assert_same(Classifier(views=views), FORMS[form](X, tmp_path), X)


def test_views_of_several_kinds(Classifier, tmp_path):
    clinic = pd.DataFrame({"age": X[:, 0], "site": np.array(["u", "v", "w"])[y * (X[:, 1] > 0)]})
    plain = {"a": X[:, :1500], "clinic": clinic, "b": X[:, 1500:]}
    given = plain | {"a": hdf5(plain["a"], tmp_path), "b": da.from_array(plain["b"], 100)}
    assert_same(Classifier(), given, plain)


def test_a_stored_view_beside_an_own_member():
    plain = {"own": X[:, :9], "pooled": X[:, 9:]}
    model = LCDMClassifier(estimators={"own": GaussianNB(), "pooled": "auto"})
    assert_same(model, {name: da.from_array(x, (50, 500)) for name, x in plain.items()}, plain)


def test_a_stored_panel_with_levels():
    frame = pd.DataFrame(X).assign(site=pd.Categorical(y % 2))
    model = LFDMClassifier().fit(frame, y)
    panel = da.from_array(frame.to_numpy(float)[:, model.get_support()])
    assert_allclose(model.predict_proba(panel), model.predict_proba(frame), atol=1e-9)


@pytest.mark.parametrize(
    "use",
    [
        lambda x: KDEPosteriors().fit(x, y).transform(x),
        lambda x: MKLClassifier(views=[4, 4]).fit(x, y).decision_function(x),
        lambda x: lindep.dependence(x, y, views=[4, 4]).pairwise,
        lambda x: lindep.stack_views({"a": x, "b": x})[0],
        lambda x: lindep.compare(x, y, cv=2, verbose=False).probabilities["LFDM"],
        lambda x: lindep.combiners.Blend().fit({"a": x[:, :3]}, y).predict_proba({"a": x[:, :3]}),
    ],
    ids=["posteriors", "MKL", "dependence", "stack_views", "compare", "Blend"],
)
def test_what_selects_nothing_takes_them_too(use):
    narrow = X[:, INFORMATIVE[:8]]
    assert_allclose(use(da.from_array(narrow, 40)), use(narrow), atol=1e-6)


class Recorded:
    """An array in chunks that notes which columns each read covers."""

    shape, ndim, dtype, chunks = X.shape, 2, X.dtype, (150, 10)

    def __init__(self, on_read=lambda count: None):
        self.reads, self.on_read = [], on_read

    def __getitem__(self, key):
        self.reads.append(np.arange(3000)[key[1]])
        self.on_read(len(self.reads))
        return X[key]


def test_it_is_never_read_whole_and_prediction_reads_only_the_kept_chunks(Classifier):
    model = Classifier().fit(array := Recorded(), y)
    assert max(map(len, array.reads)) * len(X) <= BLOCK
    n_screens = 2 if Classifier is LCDMClassifier else 1
    assert sum(map(len, array.reads)) < (n_screens + 0.1) * 3000
    model.predict(array := Recorded())
    assert set(np.concatenate(array.reads) // 10) == set(model.get_support(indices=True) // 10)


@pytest.mark.parametrize("chunks", [(10, 3000), (30, 1000)])
def test_chunks_of_rows_are_read_at_most_twice_in_any_order(Classifier, chunks):
    (array := Recorded()).chunks, order = chunks, np.random.default_rng(0).permutation(150)
    model = Classifier().fit(stored.Stored.of(array, "X")[order], y[order])
    assert len(array.reads) <= 2 * 15
    assert_array_equal(model.get_support(), Classifier().fit(X, y).get_support())


def test_a_copy_that_the_disk_cannot_hold_is_refused(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(OSError, match="TMPDIR"):
        LFDMClassifier().fit(da.from_array(X, (10, -1)), y)


def test_max_time_stops_the_pass(Classifier):
    with pytest.raises(TimeoutError, match="max_time"):
        Classifier(max_time=1e-9).fit(array := Recorded(), y)
    assert sum(map(len, array.reads)) < 600


def test_prediction_reads_a_tall_chunk_once():
    (array := Recorded()).chunks = X.shape
    LFDMClassifier(max_features=None).fit(X, y).predict(array)
    assert len(array.reads) == 1


def test_ctrl_c_stops_the_pass(Classifier):
    array = Recorded(lambda count: count == 3 and os.kill(os.getpid(), signal.SIGINT))
    model = Classifier()
    with pytest.raises(KeyboardInterrupt):
        model.fit(array, y)
    assert len(array.reads) <= 4
    assert not hasattr(model, "model_")


def test_a_failed_read_is_passed_on():
    def fail(count):
        raise OSError("the disk is gone")

    with pytest.raises(OSError, match="disk is gone"):
        LFDMClassifier().fit(Recorded(fail), y)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_the_pass_reports_its_progress(is_lazy, monkeypatch):
    array, calls = Recorded(lambda count: time.sleep(0.002 if is_lazy else 0.04)), []
    if is_lazy:
        array = da.from_array(array, (-1, 10), name=False, meta=X[:0, :0], fancy=False)
    monkeypatch.setattr(Progress, "__call__", lambda _, *call: calls.append(call))
    LFDMClassifier(verbose=1).fit(array, y)
    done = [share for stage, share in calls if stage == "select"]
    assert len(set(done)) > 3
    assert done == sorted(done)


def test_what_would_not_fit_is_refused_unread(Classifier):
    huge = da.zeros((2_000_000, 1_000_000), chunks=(-1, 100_000))
    with pytest.raises(MemoryError, match="max_features"):
        Classifier(max_features=None).fit(huge, np.arange(2_000_000) % 2)


def test_bad_arrays_are_refused():
    lazy = da.from_array(X, (50, 500))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        LFDMClassifier().fit(lazy[lazy[:, 0] > -9], y)
    with pytest.raises(ValueError, match="infinity in column 2500"):
        LFDMClassifier().fit(da.where(np.arange(3000) == 2500, np.inf, lazy), y)


def test_python_holds_little_for_each_column(Classifier):
    """The arrays take 117 bytes, with the five folds' statistics. A list would add 40."""
    width = 300_000
    wide = np.zeros((20, width), np.int8)
    wide[:, :: width // 2000] = np.round(10 * planted(20, 2000, 2, 10, 9)[0]).clip(max=127)
    tracemalloc.start()
    try:
        model = Classifier(views={"all": slice(None)}, max_features=5).fit(wide, np.arange(20) % 2)
        model.predict({"all": wide})
        assert tracemalloc.get_traced_memory()[1] < 120 * width
    finally:
        tracemalloc.stop()


def test_on_a_cluster_the_pass_runs_in_the_workers(Classifier):
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster) as client,
        get_task_stream(client) as stream,
    ):
        assert_same(Classifier(), da.from_array(X, (75, 300)).persist(), X)
    assert any("apply" in str(task["key"]) for task in stream.data)
