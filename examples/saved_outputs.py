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

# One entry for each model, in whatever form it was saved.
outputs = {
    "wide": logits["wide"],
    "deep": softmax(logits["deep"], axis=1).astype(np.float16),
    "small": logits["small"].argmax(axis=1),
    "broken": rng.normal(size=(4000, 6)),
}
validation = {name: output[:2000] for name, output in outputs.items()}
test = {name: output[2000:] for name, output in outputs.items()}
y_validation, y_test = y[:2000], y[2000:]

for name, z in logits.items():
    print(f"{name} alone: {np.mean(z[2000:].argmax(axis=1) == y_test):.1%}")

model = combiners.Blend().fit(validation, y_validation)
print(f"Fused: {model.score(test, y_test):.1%}")
for name, weight in model.source_weights_.items():
    print(f"{name} was read as {model.kinds_[name]}, and has the weight {weight:.2f}")
print(f"The LP's factors on those, a row per class:\n{model.weights_.round(2)}")
