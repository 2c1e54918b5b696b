"""The parts of the latency benchmark that need no compiler run."""

import numpy as np

from bench.datasets import Dataset
from bench.latency.__main__ import frame_row
from blobs import blobs


def test_a_row_of_a_data_frame_is_timed_against_lightgbm():
    X, y = blobs(90)
    X[:, 0] = np.where(X[:, 0] > 1, np.nan, X[:, 0] > 0)
    row = frame_row(Dataset("toy", {"all": X}, y, {"categorical": np.arange(9) == 0}), quick=True)
    name, *figures = row.values()
    ours, theirs, ratio = (float(text.replace(",", "")) for text in figures)
    assert name == "toy"
    assert np.isclose(ratio, ours / theirs, rtol=0.02)
