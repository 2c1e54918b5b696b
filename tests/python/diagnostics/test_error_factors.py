import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindep import error_factors
from rival_scores import noisy_scores

true, estimated = noisy_scores(seed=0)[0], noisy_scores(seed=1)[0]
weights = np.random.default_rng(0).uniform(0, 2, (3, 4))


def test_factor_turns_the_true_sum_into_the_estimated_one():
    factor, bound = error_factors(weights, true, estimated)
    assert_allclose((1 + factor) * (true * weights.T).sum(1), (estimated * weights.T).sum(1))
    assert (abs(factor) <= bound).all()


def test_bound_is_the_factor_when_no_errors_cancel():
    overestimated = true + abs(estimated - true)
    expected = error_factors(weights, true, overestimated).factor
    assert_allclose(error_factors(weights, true, estimated).bound, expected)


@pytest.mark.filterwarnings("error")
def test_a_true_sum_of_zero():
    factor, _ = error_factors(np.ones((3, 1)), [[[1, 0, 0]]], [[[0.5, 0.5, 0]]])
    assert factor.tolist() == [[-0.5, np.inf, 0]]


@pytest.mark.parametrize("bad", [weights.T, -weights, weights * np.nan])
def test_bad_weights_are_refused(bad):
    with pytest.raises(ValueError, match="weights"):
        error_factors(bad, true, estimated)
