"""A fit says how it ended."""

import sys

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from blobs import blobs, posteriors
from lindep import LFDMClassifier
from lindep._runtime import progress
from lindep.combiners import LCDM


@pytest.mark.parametrize(
    ("parameters", "finisher"),
    [
        ({}, "highs"),
        ({"solver": "highs-full"}, "highs"),
        ({"solver": "highs-vertex"}, "highs"),
        ({"solver": "interior-point"}, "interior-point"),
        ({"max_deviation": 0}, "sum-rule"),
    ],
)
def test_the_report_names_what_finished(parameters, finisher):
    report = LCDM(**parameters).fit(*posteriors(60)).report_
    assert (report.status, report.converged, report.finished_by) == ("optimal", True, finisher)


def test_a_fit_out_of_time_asks_for_more():
    with pytest.warns(ConvergenceWarning, match="raise max_time"):
        assert LCDM(max_time=1e-9).fit(*posteriors(60)).report_.status == "time_limit"


def test_a_stalled_fit_does_not_ask_for_time():
    """Only a gap that rounds to exactly zero meets this tolerance."""
    model = LCDM(solver="interior-point", tol=1e-300, max_time=60)
    with pytest.warns(ConvergenceWarning, match="raise tol") as caught:
        statuses = {model.fit(*posteriors(n)).report_.status for n in range(60, 160, 5)}
    assert statuses - {"optimal"} == {"stalled"}
    assert "max_time" not in str(caught[0].message)


def test_verbose_2_prints_the_solvers_log(capsys):
    LFDMClassifier(verbose=1).fit(*blobs(60))
    assert not capsys.readouterr().out
    LFDMClassifier(verbose=2).fit(*blobs(60))
    log = capsys.readouterr().out
    assert all(word in log for word in ["lower bound", "gap", "screen", "Status: optimal"])


def test_cv_results_show_the_models_automatic_values():
    model = LCDM(nu=[0.3, 0.6], max_deviation="auto", link="auto", cv=2).fit(*posteriors(60))
    assert model.cv_results_["param_nu"].tolist() == [0.3, 0.6]
    assert model.cv_results_["param_link"].tolist() == ["log", "log"]
    assert np.all(model.cv_results_["param_max_deviation"] == model.max_deviation_)


@pytest.mark.parametrize("name", ["weights_", "intercept_", "bandwidths_"])
def test_a_fitted_array_refuses_a_change_that_would_do_nothing(name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(LFDMClassifier().fit(*blobs(60)), name)[:] = 1


@pytest.mark.parametrize(
    ("terminal", "patience", "verbose", "shown"),
    [
        (True, 0, False, True),
        (False, 0, False, False),
        (True, 60, False, False),
        (True, 0, -1, False),
    ],
)
def test_a_long_fit_shows_its_progress_on_a_terminal(
    terminal, patience, verbose, shown, capsys, monkeypatch
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", patience)
    LFDMClassifier(nu=[0.3, 0.5], cv=2, verbose=verbose).fit(*blobs(60))
    out, err = capsys.readouterr()
    assert ("screen" in err, bool(err), out) == (shown, shown, "")
