"""A path of settings, fitted by the core. The estimators walk one only inside cross-validation."""

from types import SimpleNamespace

import numpy as np

from lindep import LFDMClassifier, _core
from lindep._base.handle import core_layout
from lindep._input.parameters import set_densities
from lindep._runtime import calls


def fit_path(
    method: str, X: np.ndarray, y: np.ndarray, path: list, vertex: bool
) -> list[SimpleNamespace]:
    """The weights and the report for each (nu, max_deviation), under the linear link."""
    job = _core.Job(X, core_layout(np.unique(y), X.shape[1]), y, None)
    if method == "features":
        set_densities(job, LFDMClassifier(), X.shape)
    unused = {"class_weight": None, "balanced": False, "calibrate": False, "make_folds": list}
    job.set_fusion(path=path, link="linear", solver="highs", tol=1e-8, **unused)
    with calls.serial_blas, calls.control(n_threads=1) as control:
        models = job.fit_path(control, vertex)
    return [
        SimpleNamespace(weights_=model.weights, report_=SimpleNamespace(**model.report))
        for model in models
    ]
