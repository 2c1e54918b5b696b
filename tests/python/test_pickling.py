"""The compiled core's models survive pickling and copying, bit for bit."""

import copy
import pickle

import numpy as np
import pytest

from lindep import _core
from lindep._runtime.calls import control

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
    density = _core.DensityOptions(
        bandwidth="diffusion", kernel="triangle", shrinkage=None, leave_one_out=True, exact=exact
    )
    fusion = _core.FusionOptions(
        path=[(0.3, 0.8)], link="log", solver="highs", tol=1e-8, class_weight=[1, 2, 3]
    )
    new, _ = features(1)
    with control() as run:
        (model,) = _core.fit_features(*features(0), 3, None, density, fusion, run)
        twin, densities = duplicate(model), duplicate(model.densities)
        assert np.array_equal(twin.scores(new, run), model.scores(new, run))
        assert np.array_equal(densities.transform(new, run), model.densities.transform(new, run))
    assert densities.n_fallbacks == model.densities.n_fallbacks > 0
    assert (twin.nu, twin.max_deviation, twin.margin) == (0.3, 0.8, model.margin)
    for name in dir(model.report):
        assert name.startswith("_") or getattr(twin.report, name) == getattr(model.report, name)
