import json

from bench import absent, held_out


def test_digit_does_without_any_one_view(tmp_path):
    absent.main(["--quick", "--jobs", "1", "--out", str(tmp_path)])
    results = json.loads((tmp_path / "absent.json").read_text())["results"]
    assert list(results) == ["LCDMClassifier: views", "LFDMClassifier: views"]
    for sets in results.values():
        assert abs(sets["digit"]["One absent"][0]) < 2


def test_digits_sets_cover_about_as_asked(tmp_path):
    held_out.main(["--quick", "--jobs", "1", "--out", str(tmp_path)])
    figures = json.loads((tmp_path / "held_out.json").read_text())["results"]["digit"]
    assert 80 < figures["predict_set: coverage, %"] < 98
    assert figures["Unseen classes, AUC of novelty"] > 0.8
