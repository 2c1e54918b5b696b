"""The compiled core's models survive pickling and copying, bit for bit."""

import copy
import inspect
import pickle

import numpy as np
import pytest

from lindep import KDEPosteriors, LCDMClassifier, LFDMClassifier, load

COPIES = [copy.deepcopy] + [
    lambda x, protocol=protocol: pickle.loads(pickle.dumps(x, protocol))
    for protocol in (0, pickle.HIGHEST_PROTOCOL)
]


def features(seed):
    """Continuous, discrete, constant and partly missing columns, with three classes."""
    rng = np.random.default_rng(seed)
    y = np.arange(90) % 3
    X = rng.normal(y[:, None], size=(90, 5))
    X[:, 1], X[:, 2] = rng.poisson(1 + y) + seed / 2, 7
    X[y == 0, 3] = np.nan
    return X, y


@pytest.mark.parametrize("duplicate", COPIES)
@pytest.mark.parametrize("exact", [False, True])
def test_a_copy_gives_the_same_bits(duplicate, exact):
    density = {"bandwidth": "diffusion", "kernel": "triangle", "exact": exact}
    model = LFDMClassifier(nu=0.3, max_deviation=0.8, link="log", class_weight={1: 2}, **density)
    model.fit(*features(0))
    densities, (new, _) = KDEPosteriors(**density).fit(*features(0)), features(1)
    twin = duplicate(model)
    assert np.array_equal(twin.decision_function(new), model.decision_function(new))
    assert np.array_equal(duplicate(densities).transform(new), densities.transform(new))
    assert duplicate(densities).n_fallbacks_ == densities.n_fallbacks_ > 0
    assert (twin.nu_, twin.max_deviation_, twin.margin_) == (0.3, 0.8, model.margin_)
    assert twin.report_ == model.report_


@pytest.mark.parametrize("Classifier", [LFDMClassifier, LCDMClassifier])
def test_a_pickle_is_the_parameters_and_the_model_files_bytes(Classifier, tmp_path):
    model = Classifier().fit(*features(0))
    fitted = vars(model).keys() - model.get_params().keys() - {"members_", "_held_out"}
    assert fitted == {"model_"}
    (tmp_path / "model").write_bytes(model.model_.__getstate__())
    assert (tmp_path / "model").read_bytes() in pickle.dumps(model)
    new, _ = features(1)
    assert np.array_equal(load(tmp_path / "model").predict_proba(new), model.predict_proba(new))


class Subclass(LFDMClassifier):
    pass


def test_a_subclass_keeps_its_type():
    assert type(copy.deepcopy(Subclass().fit(*features(0)))) is Subclass


def test_the_source_of_a_public_name_can_be_read():
    assert "def fit" in inspect.getsource(LCDMClassifier)
    assert "def load" in inspect.getsource(load)
