"""Fuse the raw scores of three biometric matchers, and set a threshold for a false-accept rate.

The scores are generated here: every probe against every enrolled subject, on unrelated scales.
"""

import numpy as np

from lindep import combiners, metrics

rng = np.random.default_rng(0)
probe, enrolled = np.indices((450, 450)).reshape(2, -1)
genuine = probe == enrolled
matchers = {
    "face": rng.normal(0.5 + 0.15 * genuine, 0.05),
    "finger": rng.poisson(np.where(genuine, 18, 8)),
    "voice": rng.lognormal(3 + 2.5 * genuine),
}
X = np.column_stack(list(matchers.values()))

# No subject is in two parts, on either side of a pair.
train, tune, test = ((probe % 3 == part) & (enrolled % 3 == part) for part in range(3))
model = combiners.Blend().fit(X[train], genuine[train])
fused = model.log_likelihood_ratio(X[test])

for name, scores in matchers.items():
    print(f"{name} alone: {metrics.equal_error_rate(genuine[test], scores[test]):.2%} EER")
print(f"Fused: {metrics.equal_error_rate(genuine[test], fused):.2%} EER")

print(f"Cllr: {metrics.cllr(genuine[test], fused):.3f}, where 1 is no evidence at all")

threshold = metrics.threshold_at_far(genuine[tune], model.log_likelihood_ratio(X[tune]), far=0.001)
accepted = fused >= threshold
print(f"Aiming at 0.1% false accepts gives {accepted[~genuine[test]].mean():.2%},", end=" ")
print(f"and accepts {accepted[genuine[test]].mean():.1%} of the genuine pairs.")
