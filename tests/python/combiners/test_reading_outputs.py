"""Outputs that could be misread: extreme ones, another scale, and columns in another order."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_softmax, softmax

import lindep
from lindep.combiners import LCDM, Blend, Sum

pytestmark = pytest.mark.filterwarnings("error")


def logits(n_classes, per_class=60, n_sources=3, gap=3.0, seed=0):
    y = np.arange(n_classes * per_class) % n_classes
    noise = np.random.default_rng(seed).normal(size=(len(y), n_sources, n_classes))
    return noise + gap * np.eye(n_classes)[y][:, None], y


def log_odds(seed=0):
    Z, y = logits(2, 500, gap=1.5, seed=seed)
    return 1.5 * (Z[:, :, 1] - Z[:, :, 0]), y


@pytest.mark.parametrize("shift", [0, 5, -5])
def test_the_two_classes_are_read_alike(shift):
    z, y = log_odds()
    model, mirror = Blend().fit(expit(z + shift), y), Blend().fit(expit(-z - shift), 1 - y)
    assert set(model.kinds_.values()) == set(mirror.kinds_.values()) == {"probabilities"}
    found = mirror.predict_proba(expit(-z - shift))[:, ::-1]
    np.testing.assert_allclose(found, model.predict_proba(expit(z + shift)), atol=1e-3)


@pytest.mark.parametrize("form", [log_softmax, softmax])
def test_overconfident_outputs_lose_nothing(form):
    Z, y = logits(4, 300, gap=1.5)
    sure = form(40 * Z, axis=2)
    found = Blend().fit(sure, y).predict_proba(sure)
    assert np.abs(found - Blend().fit(Z, y).predict_proba(Z)).mean() < 0.003


def test_evidence_keeps_rising_far_beyond_the_training_rows():
    z, y = log_odds()
    model = Blend(kind="logits").fit(z[:, :1], y)
    ratios = model.log_likelihood_ratio(np.array([[-np.inf, -1e4, -900, -50, 50, 900, np.inf]]).T)
    assert (np.diff(ratios) > 0).all()
    assert np.isfinite(ratios).all()


@pytest.mark.parametrize(
    ("at_fit", "later"),
    [
        (np.positive, expit),
        (np.positive, lambda z: 100 * z),
        (lambda z: 50 + z, np.positive),
        (lambda z: 100 * expit(z), lambda z: 2 * expit(z)),
        (expit, lambda z: np.clip(z, -0.9, 1.9)),
    ],
)
def test_another_scale_is_noticed(at_fit, later, tmp_path):
    (z, y), new = log_odds(), log_odds(seed=1)[0]
    lindep.save(Blend().fit({"a": z[:, 0], "b": at_fit(z[:, 1])}, y), tmp_path / "model")
    model = lindep.load(tmp_path / "model")
    for rows in np.s_[:], np.s_[::2], np.s_[1::2], np.s_[:3], [0] * 50:
        model.predict({"a": new[rows, 0], "b": at_fit(new[rows, 1])})
    with pytest.warns(UserWarning, match=r"\['b'\] seem to be on another scale"):
        model.predict({"a": new[:, 0], "b": later(new[:, 1])})


def test_a_few_rows_of_probabilities_are_not_taken_for_logits():
    Z, y = logits(5)
    model = Blend().fit(Z, y)
    np.testing.assert_allclose(model.predict_proba(log_softmax(Z, axis=2)), model.predict_proba(Z))
    with pytest.warns(UserWarning, match="another scale"):
        model.predict(softmax(Z[:5], axis=2))


@pytest.mark.parametrize("Combiner", [Blend, LCDM, Sum])
@pytest.mark.parametrize(
    ("order", "per_class"),
    [([1, 0], 40), ([1, 2, 0], 20), ([1, 0, *range(2, 20)], 40), (np.roll(range(100), 1), 4)],
)
def test_columns_in_another_order_are_refused(Combiner, order, per_class):
    Z, y = logits(len(order), per_class)
    P = softmax(Z, axis=2)
    with pytest.raises(ValueError, match=r"below chance.*classes="):
        Combiner().fit(P[:, :, order], y)
    assert Combiner().fit(P[:, :, order], y, classes=order).score(P[:, :, order], y) > 0.9


def test_one_such_source_among_others_is_named_and_not_used():
    Z, y = logits(6)
    Z[:, 1] = Z[:, 1, [1, 0, 2, 3, 4, 5]]
    with pytest.warns(UserWarning, match=r"\['view_1'\] are far below chance"):
        assert Blend().fit(Z, y).source_weights_["view_1"] == 0
    Blend(source_weights={"view_1": 0}).fit(Z, y)


@pytest.mark.parametrize("seed", range(5))
def test_biased_confused_and_useless_sources_are_in_order(seed):
    Z, y = logits(8, n_sources=40, gap=0, seed=seed)
    Z[:, 0] += np.eye(8)[y] + 9 * np.eye(8)[3]
    Z[:, 1] += 4 * np.eye(8)[np.where(y == 2, 5, y)]
    assert Blend().fit(softmax(Z, axis=2), y).source_weights_["view_1"] > 0


def test_default_numbers_are_not_matched_to_text_labels_by_a_guess():
    Z, y = logits(12, 3)
    frames = [pd.DataFrame(softmax(z, axis=1)) for z in Z.swapaxes(0, 1)]
    with pytest.raises(ValueError, match=r"numbered.*classes="):
        Blend().fit(frames, y.astype(str))
    model = Blend().fit(frames, y.astype(str), classes=np.arange(12).astype(str))
    assert model.score(frames, y.astype(str)) > 0.9


def test_a_deviation_is_not_the_other_class():
    z, y = log_odds()
    frame = pd.DataFrame({"mean": expit(z[:, 0]), "sd": expit(z).std(axis=1)})
    with pytest.raises(ValueError, match="not alike"):
        Blend().fit([frame], y)


@pytest.mark.parametrize("shape", [(3,), (3, 4)], ids=["odds", "likelihoods"])
def test_odds_and_likelihoods_are_read_as_logarithms(shape, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(1500) % (2 if len(shape) == 1 else 4)
    signal = 2 * y[:, None] - 1 if len(shape) == 1 else 1.5 * np.eye(4)[y][:, None]
    logits = 2 * rng.normal(signal, size=(1500, *shape))
    raw = np.exp(logits + (rng.normal(0, 3, (1500, 3, 1)) if len(shape) == 2 else 0))
    lindep.save(Blend().fit(raw[:500], y[:500]), tmp_path / "model")
    plain = Blend().fit(logits[:500], y[:500]).predict_proba(logits[500:])
    assert np.abs(lindep.load(tmp_path / "model").predict_proba(raw[500:]) - plain).mean() < 0.003


def test_log_probabilities_in_place_of_log_odds_are_noticed():
    y = np.arange(1000) % 2
    odds = 2 * np.random.default_rng(0).normal(2 * y[:, None] - 1, size=(1000, 3))
    model = Blend().fit(odds, y)
    model.predict(odds[(odds < 0).all(axis=1)])
    with pytest.warns(UserWarning, match="another scale"):
        model.predict(np.log(expit(odds[:63])))
