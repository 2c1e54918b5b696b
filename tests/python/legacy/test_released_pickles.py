"""Pickles of a released version load, and answer as they did."""

import io
import pickle
import warnings
from dataclasses import fields, is_dataclass
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import lindep
from specimens import answer, specimens

DATA = Path(__file__).parents[2] / "data"
NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in DATA.glob("release-*/*.pickle"))
FUNCTIONS = [name for name in NAMES if name.endswith("functions")]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def load(name):
    return pickle.loads((DATA / f"{name}.pickle").read_bytes())


def holds_another_scikit_learn(name):
    with warnings.catch_warnings(record=True, action="always") as caught:
        load(name)
    return any(each.category is InconsistentVersionWarning for each in caught)


def assert_same(actual, recorded):
    """Fields and keys may have been added since. Another processor may round otherwise."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_same(getattr(actual, key) if is_dataclass(actual) else actual[key], value)
    elif np.asarray(recorded).dtype.kind == "f":
        dense = actual.toarray() if sparse.issparse(actual) else actual
        assert_allclose(dense, recorded, rtol=1e-6, atol=1e-9)
    else:
        assert_array_equal(actual, recorded)


@pytest.mark.parametrize("again", [False, True], ids=["loaded", "pickled again"])
@pytest.mark.parametrize("name", [name for name in NAMES if name not in FUNCTIONS])
def test_it_answers_as_it_did(name, again):
    specimen = pickle.loads(pickle.dumps(load(name))) if again else load(name)
    for question, recorded in specimen["answers"].items():
        assert_same(answer(specimen, question), recorded)

    # It also has the parameters and fields that its class has gained since.
    thing = specimen["object"]
    if hasattr(thing, "get_params"):
        assert thing.get_params(deep=False).keys() == signature(type(thing)).parameters.keys()
        if not holds_another_scikit_learn(name):  # It cannot clone all of its own older objects.
            assert repr(clone(thing)) == repr(thing)
    if hasattr(thing, "get_support") and hasattr(thing, "model_"):
        assert thing.get_support().any()
    for record in filter(is_dataclass, [thing, getattr(thing, "report_", None)]):
        assert all(hasattr(record, field.name) for field in fields(record))


@pytest.mark.parametrize("functions", FUNCTIONS)
def test_functions_load_as_todays(functions):
    names = ["compare", "dependence", "error_factors", "load", "save", "stack_views"]
    assert load(functions)["object"] == [getattr(lindep, name) for name in names]


def test_an_old_report_tells_how_its_fit_ended():
    report, model = (load(f"release-0.1.0/{name}")["object"] for name in ("report", "lfdm"))
    for each in report, model.report_:
        assert (each.status, each.finished_by) == ("optimal", "highs")


def test_a_parameter_that_a_pickle_lacks_gets_its_default():
    model = lindep.LFDMClassifier(nu=0.2, tol=1e-3)
    del model.tol
    assert repr(pickle.loads(pickle.dumps(model))) == "LFDMClassifier(nu=0.2)"


def modules_named(thing):
    named = set()

    class Listener(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}:{name}")
            return super().find_class(module, name)

    Listener(io.BytesIO(pickle.dumps(thing))).load()
    return named


def test_a_new_pickle_names_public_modules_only():
    """If this fails, list the class in lindep/pickling.py."""
    things = [each["object"] for each in [*specimens().values(), *map(load, NAMES)]]
    ours = {name for name in modules_named(things) if name.startswith("lindep")}
    assert "lindep.pickling:new" in ours
    assert not {name for name in ours if "._" in name}


def test_float32_levels_and_lone_surrogates_survive():
    model = pickle.loads((DATA / "odd-texts-0.2.0.pickle").read_bytes())
    doses = pd.Categorical(np.float32([0.1, 0.2, 0.3]))
    frame = pd.DataFrame({0: doses}).set_axis(pd.Index(["dose\udc80"], object), axis=1)
    labels = ["a", "b", "c\udc80"]
    for copy in model, pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict(frame), labels)
        assert list(copy.feature_names_in_) == list(frame)
