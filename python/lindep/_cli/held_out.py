"""What a fit's held-out probabilities say of its accuracy and of its labels."""

from typing import Any

import numpy as np
from scipy.stats import binomtest

from lindep._cli.inputs import Training


def accuracy_line(model: Any, samples: Training) -> str:
    """The interval is Wilson's. Rows of one group are not independent, so it counts the groups."""
    probabilities = model.held_out_proba_
    scored = ~np.isnan(probabilities[:, 0])
    right = (model.classes_[probabilities.argmax(axis=1)] == samples.y)[scored]
    n = len(right) if samples.groups is None else len(set(np.asarray(samples.groups)[scored]))
    low, high = binomtest(round(right.mean() * n), n).proportion_ci(method="wilson")
    return f"Held-out accuracy: {right.mean():.1%} (95% interval {low:.1%} to {high:.1%})."


def suspects(model: Any, samples: Training) -> dict[str, list[Any]]:
    """The rows whose own label is under half as likely as another, the least likely first."""
    probabilities = model.held_out_proba_
    own = probabilities[model.classes_ == samples.y[:, None]]
    best = probabilities.max(axis=1)
    rows = np.flatnonzero(own < best / 2)
    rows = rows[np.argsort(own[rows], kind="stable")]
    ids = [samples.ids[i] for i in rows] if samples.ids else (rows + 1).tolist()
    return {
        samples.id_heading if samples.ids else "row": ids,
        "label": samples.y[rows].tolist(),
        "p_label": own[rows].tolist(),
        "prediction": model.classes_[probabilities[rows].argmax(axis=1)].tolist(),
        "p_prediction": best[rows].tolist(),
    }
