"""What .ci/wheels checks between two systems.

write FOLDER  saves a model of each kind, with what it predicts
read FOLDER   compares this system's predictions, and those of its own fits
repeat COUNT  fits on several threads, and fails if a fit hangs or differs from the first
"""

import faulthandler
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lindep

rng, codes = np.random.RandomState(0), np.arange(600) % 3
y = np.char.add("class", codes.astype(str))
table = pd.DataFrame(rng.normal(2 * np.eye(3, 20)[codes])).add_prefix("x")
words = sparse.csr_array(rng.poisson(0.02 + 0.05 * np.eye(3)[codes].repeat(200, axis=1)))
CASES = {
    "default": (lindep.LCDMClassifier, table),
    "words": (lindep.LCDMClassifier, words),
    "tall": (lindep.LFDMClassifier, table),
    "wide": (lindep.LFDMClassifier, rng.normal(0.1 * np.eye(3)[codes].repeat(500, axis=1))),
    "votes": (lindep.LFDMClassifier, words),
    "blend": (lindep.combiners.Blend, rng.normal(np.eye(3)[codes, None], size=(600, 4, 3))),
}


def write(folder: str) -> None:
    Path(folder).mkdir(parents=True)
    for name, (Model, X) in CASES.items():
        lindep.save(model := Model().fit(X, y), Path(folder, f"{name}.lindep"))
        np.save(Path(folder, name), model.predict_proba(X))


def read(folder: str) -> None:
    for name, (Model, X) in CASES.items():
        theirs, model = np.load(Path(folder, f"{name}.npy")), lindep.load(f"{folder}/{name}.lindep")
        assert_allclose(model.predict_proba(X), theirs, atol=1e-9, err_msg=name)
        assert np.mean(Model().fit(X, y).predict(X) == model.predict(X)) > 0.99, name


def repeat(count: str) -> None:
    first, cases = {}, [*CASES.items()]
    for i in range(int(count)):
        name, (Model, X) = cases[i % len(cases)]
        faulthandler.dump_traceback_later(120, exit=True)
        found = Model(n_threads=2 + i // len(cases) % 3).fit(X, y).predict_proba(X)
        assert_array_equal(found, first.setdefault(name, found))


if __name__ == "__main__":
    {"write": write, "read": read, "repeat": repeat}[sys.argv[1]](sys.argv[2])
