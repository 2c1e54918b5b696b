"""Scores for the tests of the rival combiners."""

import numpy as np
from scipy.special import softmax


def noisy_scores(n=60, n_sources=4, n_classes=3, seed=0):
    """Sources of unequal skill whose errors are correlated."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    skill = np.linspace(1, 2.5, n_sources)[:, None] * np.eye(n_classes)[y, None]
    noise = rng.normal(size=skill.shape) + 0.5 * rng.normal(size=(n, 1, n_classes))
    return softmax(skill + noise, axis=2), y


def two_classes(second):
    """Scores from the second class's posteriors."""
    return np.stack([1 - second, second], axis=2)
