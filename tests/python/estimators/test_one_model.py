"""What "auto" resolves to, and the memory and the time that a whole fit is allowed."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB

from blobs import VIEWS, blobs
from lindep import LCDMClassifier, LFDMClassifier, combiners
from lindep._estimators import with_members


@pytest.mark.parametrize("Classifier", [LFDMClassifier, LCDMClassifier])
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_classes"), [(60, 200, 2), (60, 200, 3), (300, 6, 4)]
)
def test_passing_back_what_auto_chose_changes_nothing(Classifier, n_rows, n_columns, n_classes):
    rng, y = np.random.default_rng(0), np.arange(n_rows) % n_classes
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_classes, n_columns))[y] / 2
    model = Classifier().fit(X, y)
    chosen = {"nu": model.nu_, "max_deviation": model.max_deviation_, "link": model.link_}
    for given in chosen, *({name: value} for name, value in chosen.items()):
        again = clone(model).set_params(**given).fit(X, y)
        assert_allclose(again.predict_proba(X), model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"link": "log", "max_deviation": 0.5}, combiners.Blend),
        ({"link": "linear"}, combiners.LCDM),
        ({"combiner": "lcdm"}, combiners.LCDM),
    ],
)
def test_the_combiner_follows_the_values(options, kind):
    X, y = blobs()
    model = LCDMClassifier(views=VIEWS, **options).fit(X, y)
    assert type(model.combiner_) is kind
    scores = model.view_scores_.transform(X)
    assert_array_equal(model.combiner_.predict_proba(scores), model.predict_proba(X))


@pytest.mark.parametrize("options", [{"combiner": "blend", "link": "linear"}, {"combiner": "sum"}])
def test_a_combiner_that_cannot_be_is_refused(options):
    with pytest.raises(ValueError, match="combiner"):
        LCDMClassifier(**options).fit(*blobs())


def test_max_time_leaves_the_members_fewer_rows_and_the_priors_as_they_are():
    X, y = blobs(3000)
    rare = y == 0
    with pytest.warns(ConvergenceWarning, match="max_time"):
        model = LCDMClassifier(max_time=1e-6).fit(X, rare)
    assert model.report_.status == "time_limit"
    assert model.score(X, rare) > 0.9
    assert len(model.model_.__getstate__()) < 20_000
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(1 / 3, abs=0.05)


def test_a_generous_max_time_changes_nothing():
    X, y = blobs(600)
    limited, free = (LCDMClassifier(max_time=limit).fit(X, y) for limit in (1e4, None))
    assert_array_equal(limited.predict_proba(X), free.predict_proba(X))


def test_your_own_members_are_asked_a_block_at_a_time(monkeypatch):
    X, y = blobs()
    model = LCDMClassifier(estimators=["auto", GaussianNB()], views=VIEWS).fit(X, y)
    whole = model.predict_proba(X), model.explain(X).by_view
    monkeypatch.setattr(with_members, "_BLOCK_LOGITS", 100)
    assert_allclose(model.predict_proba(X), whole[0], atol=1e-12)
    assert_allclose(model.explain(X).by_view, whole[1], atol=1e-12)


def outcome_within(mebibytes, setup, work):
    """What `work` prints or raises, in a process that may map only so much more."""
    script = f"""
import resource, numpy as np, lindep
rng = np.random.default_rng(0)
{textwrap.dedent(setup)}
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + ({mebibytes} << 20),) * 2)
try:
    print({work})
except MemoryError as error:
    print(error)
"""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_a_fit_is_refused_before_any_member_is_fitted():
    setup = """
        from sklearn.naive_bayes import GaussianNB
        class Unfittable(GaussianNB):
            def fit(self, X, y): raise SystemExit(1)
        X, y = rng.normal(size=(2000, 500)), np.arange(2000) % 100
        model = lindep.LCDMClassifier(views=[1] * 500, estimators=["auto", Unfittable()])
    """
    outcome = outcome_within(500, setup, "model.fit(X, y)")
    assert "A fit of 2000 rows" in outcome
    assert "Use fewer" in outcome


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_prediction_needs_little_more_memory_than_its_answer():
    setup = """
        X, y = rng.normal(size=(100, 10)), np.arange(100) % 50
        model, new = lindep.LCDMClassifier(views=[1] * 10).fit(X, y), rng.normal(size=(30_000, 10))
    """
    assert outcome_within(150, setup, "len(model.predict(new))") == "30000\n"
