import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.neighbors import KernelDensity

from lindep.combiners import Parzen
from rival_scores import noisy_scores, two_classes


@pytest.mark.parametrize("n_present", [4, 2])
def test_matches_kernel_density_on_the_sources_present(n_present):
    X, y = noisy_scores()
    test, _ = noisy_scores(seed=1)
    test[:, n_present:] = np.nan
    weights = 1.0 + np.arange(len(y)) % 4
    known, queries = (scores[:, :n_present].reshape(len(y), -1) for scores in (X, test))
    densities = [
        KernelDensity(bandwidth=0.3).fit(known[y == c], None, weights[y == c]) for c in range(3)
    ]
    expected = softmax([density.score_samples(queries) for density in densities], axis=0).T
    assert_allclose(Parzen(bandwidth=0.3).fit(X, y, weights).predict_proba(test), expected)


def test_chooses_complementary_sources_over_copies_and_noise():
    rng = np.random.default_rng(0)
    second = rng.random((1500, 6))
    second[:, 2] = second[:, 1]
    y = second[:, 1] + 0.7 * second[:, 4] > 0.85
    X = two_classes(second)
    model = Parzen(max_sources=2).fit(X[:1000], y[:1000])
    assert model.sources_.tolist() == [1, 4]
    assert model.score(X[1000:], y[1000:]) > 0.95


def test_passes_over_a_nearly_flat_source_that_leaks_the_label():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    second = np.c_[0.5 - 1e-3 * y, 0.2 * y + rng.uniform(0.2, 0.6, 100)]
    assert Parzen(max_sources=1).fit(two_classes(second), y).sources_.tolist() == [1]
