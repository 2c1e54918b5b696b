import json
from collections import Counter

import numpy as np

from bench import real, wide_sets


def as_bytes(texts):
    return np.frombuffer("\0".join(texts).encode(), np.uint8)


def test_kmers_skip_other_letters_and_the_ends_of_rows():
    counts = wide_sets.kmers(2, {"text": as_bytes(["ACAC", "GNTT"]), "y": [0, 1]}).todok()
    assert Counter(dict(counts.items())) == {(0, 0b0001): 2, (0, 0b0100): 1, (1, 0b1111): 1}


def test_both_methods_learn_the_texts_of_a_folder(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    texts = [" ".join(f"w{k}" for k in rng.integers(300, size=20) + 150 * label) for label in y]
    np.savez(tmp_path / "news20.npz", text=as_bytes(texts), y=y, train=np.arange(200) < 120)
    real.main(["--quick", "--data", str(tmp_path), "--out", str(tmp_path)])
    results = json.loads((tmp_path / "real.json").read_text())
    (news,) = results["sets"]
    assert (news["set"], news["shape"][:5]) == ("news20", "120 x")
    assert min(news["Default"]["accuracy"], news["LFDM"]["accuracy"], news["peer"]) > 90
    assert len(results["growth"]) == 5
