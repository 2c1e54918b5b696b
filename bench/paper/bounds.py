"""Section 3.4: the error bounds of LCDM and LFDM, where the true densities are known.

Each class is normal in each view, with unit variances and one correlation between a view's
features. LCDM's sources are a joint kernel density per view; LFDM's are one per feature.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.neighbors import KernelDensity
from tqdm import tqdm

from bench.paper.context import Context
from bench.paper.methods import kde_posteriors, lcdm
from bench.paper.tables import Table
from lindep import error_factors

N_CLASSES, N_VIEWS = 3, 4
TRAIN_ROWS, TEST_ROWS = 150, 300
CORRELATION = 0.3
SEPARATION = 0.3  # the deviation of the class means, in each feature


def simulate(width: int, rng: np.random.Generator) -> dict[str, float]:
    """One draw of classes and rows, with `width` features in each view."""
    means = rng.normal(scale=SEPARATION, size=(N_VIEWS, N_CLASSES, width))
    covariance = CORRELATION + (1 - CORRELATION) * np.eye(width)
    y = np.arange(TRAIN_ROWS + TEST_ROWS) % N_CLASSES
    views = means[:, y] + rng.multivariate_normal(np.zeros(width), covariance, (N_VIEWS, len(y)))
    train, test = slice(TRAIN_ROWS), slice(TRAIN_ROWS, None)

    true_joint = [
        [multivariate_normal(mean, covariance).logpdf(view) for mean in centres]
        for view, centres in zip(views, means, strict=True)
    ]
    parzen = KernelDensity(bandwidth="silverman")
    estimated_joint = [
        [parzen.fit(view[train][y[train] == c]).score_samples(view) for c in range(N_CLASSES)]
        for view in views
    ]
    X = np.hstack(views)
    true_single = softmax(-0.5 * (X[:, :, None] - np.hstack(means).T) ** 2, axis=2)
    estimated_single = kde_posteriors(bandwidth="normal").fit(X[train], y[train]).transform(X)

    figures, errors = {}, {}
    for level, true, estimated in [
        ("c", _posteriors(true_joint), _posteriors(estimated_joint)),
        ("f", true_single, estimated_single),
    ]:
        model = lcdm(nu=0.5).fit(estimated[train], y[train])
        factor, bound = error_factors(model.weights_, true[test], estimated[test])
        errors[level] = np.abs(estimated - true)[test].mean()
        figures[f"B{level}"] = np.median(bound)
        figures[f"abs E{level}"] = np.median(np.abs(factor))
        figures[f"Accuracy {level}"] = model.score(estimated[test], y[test])
    # Equation 29 supposes that this ratio is above twice the width.
    return figures | {"Error c / error f": errors["c"] / errors["f"]}


def _posteriors(log_densities: list[list[NDArray]]) -> NDArray:
    """(rows, views, classes) posteriors, from log densities by view, class and row."""
    return softmax(np.transpose(log_densities, (2, 0, 1)), axis=2)


def run(context: Context) -> list[Table]:
    n_runs, widths = context.size(full=(20, (1, 2, 4, 8, 16, 32, 64)), quick=(1, (1, 16)))
    rng = np.random.default_rng(0)
    rows = {}
    for width in tqdm(widths, desc="Bounds"):
        runs = [simulate(width, rng) for _ in range(n_runs)]
        rows[f"N = {width}"] = {key: float(np.mean([r[key] for r in runs])) for key in runs[0]}
    title = f"Section 3.4: LCDM (c) and LFDM (f) with N features per view; runs: {n_runs}"
    return [Table(title, rows, decimals=3)]
