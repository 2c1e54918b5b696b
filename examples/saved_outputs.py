"""Fuse the saved outputs of three networks, each of which is good at different classes.

The logits are generated here. Yours would come from ``np.load``, for rows that the networks were
not trained on.
"""

import numpy as np
from scipy.special import softmax

from lindep import combiners

rng = np.random.default_rng(0)
y = rng.integers(6, size=4000)
skills = {"wide": [4, 4, 1, 1, 1, 1], "deep": [1, 1, 4, 4, 1, 1], "small": [1, 1, 1, 1, 3, 3]}
logits = {name: rng.normal(np.diag(skill)[y], 1.5) for name, skill in skills.items()}

# Combiners take probabilities, one (samples, classes) matrix per network.
validation = {name: softmax(z[:2000], axis=1) for name, z in logits.items()}
test = {name: softmax(z[2000:], axis=1) for name, z in logits.items()}
y_validation, y_test = y[:2000], y[2000:]

for name, probabilities in test.items():
    print(f"{name} alone: {np.mean(probabilities.argmax(axis=1) == y_test):.1%}")
print(f"Sum rule: {combiners.Sum().fit(validation, y_validation).score(test, y_test):.1%}")

model = combiners.LCDM(link="log", nu=[0.2, 0.5, 0.8]).fit(validation, y_validation)
print(f"Fused: {model.score(test, y_test):.1%} (nu = {model.nu_})")
print(f"Weights of {model.source_names_}, a row per class:\n{model.weights_.round(2)}")
