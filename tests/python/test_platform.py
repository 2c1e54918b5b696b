"""What must hold on every system, though each does it in its own way."""

import os
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import lindep
from blobs import blobs
from lindep import LFDMClassifier, _platform

X, y = blobs()


def test_paths_with_spaces_and_accents(tmp_path):
    (folder := tmp_path / "mes modèles 模型").mkdir()
    model = LFDMClassifier().fit(X, y)
    for _ in range(2):
        lindep.save(model, folder / "é 1.lindep")
    assert [file.name for file in folder.iterdir()] == ["é 1.lindep"]
    assert_array_equal(lindep.load(folder / "é 1.lindep").predict_proba(X), model.predict_proba(X))
    for use in lindep.load, lambda path: lindep.save(model, path):
        with pytest.raises(FileNotFoundError, match="modèles"):
            use(folder / "nowhere" / "model")


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path):
    (path := tmp_path / "model").write_bytes(b"old")
    model = LFDMClassifier().fit(X, y)
    with path.open("rb") as reader:
        (closer := threading.Timer(0.2, reader.close)).start()
        lindep.save(model, path)
        closer.join()
    assert_array_equal(lindep.load(path).predict(X), model.predict(X))


def test_the_command_on_a_console_that_is_not_utf_8(tmp_path):
    table = pd.DataFrame(X[:, :2], columns=["größe", "重さ"]).assign(y=np.array([*"猫犬é"])[y])
    table.to_csv(tmp_path / "données 1.csv", index=False)

    def run(*arguments):
        env = os.environ | {"PYTHONIOENCODING": "cp437", "PYTHONUTF8": "0"}
        command = [sys.executable, "-m", "lindep", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env)

    run("fit", "données 1.csv", "--target", "y", "-o", "模型")
    assert "größe" in run("show", "模型").decode("cp437")
    assert "p_猫" in run("predict", "模型", "données 1.csv").decode()


def test_the_peak_memory_is_in_bytes():
    np.ones(2**25).sum()
    assert 2**28 < _platform.peak_bytes() < 2**36
