"""``python -m lindep``: fuse the bundled Digit data. With arguments it is the lindep command."""

import sys
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from lindep import LCDMClassifier, LFDMClassifier, _core
from lindep._cli import main as command
from lindep.datasets import load_digit_views


def main() -> None:
    digit = load_digit_views()
    X, X_test, y, y_test = train_test_split(
        digit.data, digit.target, train_size=200, stratify=digit.target, random_state=0
    )
    print(f"Digit: {len(digit.views)} views, {X.shape[1]} features, 10 classes")
    print(f"{len(y)} training rows (20 per class), {len(y_test)} test rows\n")

    def fit(model: Any) -> str:
        started = perf_counter()
        model.fit(X, y)
        return f"{perf_counter() - started:10.3f} s{model.report_.gap:15.1e}"

    def show(name: str, predicted: np.ndarray, fitting: str = "") -> None:
        print(f"{name:24}{np.mean(predicted == y_test):9.1%}{fitting}")

    lcdm, lfdm = LCDMClassifier(views=digit.views), LFDMClassifier(views=digit.views)
    lcdm_fit, lfdm_fit = fit(lcdm), fit(lfdm)
    scores = lcdm.view_scores_.transform(X_test)
    alone = {
        view: scores[:, [each == view for each in lcdm.view_scores_.source_views_]]
        .sum(axis=1)
        .argmax(axis=1)
        for view in digit.views
    }
    best = max(alone, key=lambda view: np.mean(alone[view] == y_test))

    print(f"{'Method':24}{'Accuracy':>9}{'Fit time':>12}{'Certified gap':>15}")
    show(f"Best single view ({best})", alone[best])
    show("Sum rule", scores.sum(axis=1).argmax(axis=1))
    show("LCDM", lcdm.predict(X_test), lcdm_fit)
    show("LFDM", lfdm.predict(X_test), lfdm_fit)
    print("\nThe first three share their kernel members. LCDM is the default model.")
    print(f"Vector kernels: {_core.instruction_sets()[-1]}")


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(command.main())
    main()
