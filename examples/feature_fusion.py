"""Fuse six feature sets of handwritten digits, and see what each contributes."""

import numpy as np
from sklearn.model_selection import train_test_split

from lindep import LFDMClassifier
from lindep.datasets import load_digit_views

digit = load_digit_views()
X_train, X_test, y_train, y_test = train_test_split(
    digit.data, digit.target, train_size=200, stratify=digit.target, random_state=0
)

model = LFDMClassifier(views=digit.views).fit(X_train, y_train)
importances = model.explain(X_test[:200]).view_importances

for (name, columns), importance in zip(digit.views.items(), importances, strict=True):
    alone = LFDMClassifier().fit(X_train[:, columns], y_train).score(X_test[:, columns], y_test)
    print(f"{name} alone: {alone:.1%} (importance in the fusion {importance:.2f})")
print(f"Fused: {model.score(X_test, y_test):.1%} (certified gap {model.report_.gap:.0e})")

# A view that is absent at prediction needs no imputation and no second model.
X_test[:, digit.views["pix"]] = np.nan
print(f"Fused, with pix missing: {model.score(X_test, y_test):.1%}")
