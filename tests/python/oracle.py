"""The method written the plain way, with NumPy and SciPy: what the core is tested against."""

import numpy as np
from scipy import sparse, stats
from scipy.optimize import linprog

KERNELS = {
    "gaussian": stats.norm.pdf,
    "epanechnikov": stats.beta(2, 2, loc=-(5**0.5), scale=2 * 5**0.5).pdf,
    "box": stats.uniform(-(3**0.5), 2 * 3**0.5).pdf,
    "triangle": stats.triang(0.5, -(6**0.5), 2 * 6**0.5).pdf,
}


def posteriors(X, y, query, bandwidths, kernel="gaussian", shrinkage=0.0, weights=None):
    """Shape (rows, features, classes). Without a query, each row of X with itself left out."""
    weights = np.ones(len(X)) if weights is None else weights
    points = X if query is None else query
    densities, peaks = [], []
    for label, h in enumerate(bandwidths):
        members = np.flatnonzero(y == label)
        c = np.tile(weights[members], (len(points), 1))
        peaks.append((c[0] ** 2).sum() / c[0].sum() ** 2 / (h * np.sqrt(2 * np.pi)))
        if query is None and len(members) > 1:
            c[members, np.arange(len(members))] = 0
        bumps = KERNELS[kernel]((points[:, None] - X[members]) / h) / h
        densities.append(np.einsum("qm,qmk->qk", c / c.sum(axis=1, keepdims=True), bumps))
    f = np.stack(densities, axis=2) + shrinkage * np.mean(peaks, axis=0)[:, None] + 1e-300
    return f / f.sum(axis=2, keepdims=True)


def ranks(X, query):
    """The ranks of `query`: linear between the values of X whose mid-ranks are nearest to i / 7."""
    found = np.empty(query.shape)
    for k, column in enumerate(X.T):
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        n, middles = counts.sum(), np.cumsum(counts) - (counts + 1) / 2
        levels = np.arange(8) * (n - 1) / 7 + np.repeat([1e-9, -1e-9], 4)  # a draw goes inwards
        knots = np.unique(np.abs(middles - levels[:, None]).argmin(axis=1))
        found[:, k] = np.interp(query[:, k], values[knots], (middles[knots] + 0.5) / n)
    return 0.5 + np.round((found - 0.5) * 4096 * (1 - 2.0**-24)) / 4096


def margin_matrix(p, y):
    """From the weights, class by class, to the margins, by sample and then rival class."""
    _, n_sources, n_classes = p.shape
    sample, rival = np.nonzero(np.arange(n_classes) != y[:, None])
    matrix = np.zeros((len(sample), n_classes, n_sources))
    matrix[np.arange(len(sample)), y[sample]] = p[sample, :, y[sample]]
    matrix[np.arange(len(sample)), rival] = -p[sample, :, rival]
    return matrix.reshape(len(sample), -1)


def slack_costs(p, nu, costs):
    costs = np.ones(len(p)) if costs is None else costs
    return np.repeat(costs / (nu * costs.sum()), p.shape[2] - 1)


def optimum(p, y, nu, max_deviation=1.0, costs=None, floor=0):
    """The least objective of equation 17, by SciPy's HiGHS on the whole LP."""
    _, n_sources, n_classes = p.shape
    unit = np.abs(p).max() or 1.0
    margins = margin_matrix(p / unit, y)
    n_rows, n_weights = margins.shape
    sums = np.kron(np.eye(n_classes), np.ones(n_sources))
    result = linprog(
        np.r_[np.zeros(n_weights), -1, slack_costs(p, nu, costs)],
        A_ub=sparse.hstack([-margins, np.ones((n_rows, 1)), -sparse.eye_array(n_rows)]),
        b_ub=np.zeros(n_rows),
        A_eq=sparse.hstack([sums, sparse.coo_array((n_classes, 1 + n_rows))]),
        b_eq=np.full(n_classes, n_sources),
        bounds=[(max(floor, 1 - max_deviation), 1 + max_deviation)] * n_weights
        + [(None, None)]
        + [(0, None)] * n_rows,
        options={
            "presolve": False,
            "primal_feasibility_tolerance": 1e-10,
            "dual_feasibility_tolerance": 1e-10,
        },
    )
    assert result.success, result.message
    return result.fun * unit


def objective(p, y, nu, weights, costs=None):
    """Equation 17's objective at these weights. The best rho is one of the margins."""
    margins = margin_matrix(p, y) @ weights.ravel()
    order = np.argsort(margins)
    margins, price = margins[order], slack_costs(p, nu, costs)[order]
    return np.min(margins * (np.cumsum(price) - 1) - np.cumsum(price * margins))


def scale(p, y):
    """The mean size of the sum rule's margins, or a trace of the scores where they cancel."""
    return max(np.abs(margin_matrix(p, y).sum(axis=1)).mean(), 1e-4 * np.abs(p).max())
