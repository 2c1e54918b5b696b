import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from lindep.combiners import LikelihoodRatio
from lindep.combiners._likelihood_ratio import Mixture
from rival_scores import noisy_scores


def test_one_component_gives_the_ratio_of_two_normal_densities():
    X, y = noisy_scores()
    genuine, expected = np.eye(3, dtype=bool)[y], 0
    for x in X.transpose(1, 0, 2):
        for sign, side in [(1, x[genuine]), (-1, x[~genuine])]:
            expected += sign * norm.logpdf(x, side.mean(), np.sqrt(side.var() + 1e-3 * x.var()))
    assert_allclose(LikelihoodRatio(n_components=1).fit(X, y).decision_function(X), expected)


def test_mixture_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(0.2, 0.03, 300), rng.normal(0.7, 0.06, 700)]
    expected = GaussianMixture(2, reg_covar=1e-6, random_state=0).fit(x[:, None])
    log_density, _ = Mixture.fit(x, np.ones(len(x)), 2, 1e-6).evaluate(x)
    assert_allclose(log_density, expected.score_samples(x[:, None]), atol=1e-3)


def test_weights_repeat_rows():
    X, y = noisy_scores()
    counts = 1 + np.arange(len(y)) % 4
    repeated = LikelihoodRatio().fit(X.repeat(counts, axis=0), y.repeat(counts))
    weighted = LikelihoodRatio().fit(X, y, counts)
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-8)
