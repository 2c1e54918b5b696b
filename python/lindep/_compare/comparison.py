"""The outcome of `compare`: paired differences over folds, as a table."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import stats

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Result:
    """One method's score on the folds, and its paired difference from a reference.

    Attributes
    ----------
    kind : {"view", "fusion", "drop"}
    score : float
        The mean of ``fold_scores``.
    reference : str
        The best view alone or, for the kind ``"drop"``, the same fusion with no view dropped.
    difference, low, high : float
        The mean of this score less the reference's, and its 95% interval; NaN for a single fold.
    seconds : float
        The mean time per fold to fit and score, without the base classifiers'.
    fold_scores : array of shape (n_folds,)
    """

    kind: str
    score: float
    reference: str
    difference: float
    low: float
    high: float
    seconds: float
    fold_scores: np.ndarray

    @property
    def verdict(self) -> str:
        """``"better"`` or ``"worse"`` than the reference if the interval excludes 0, else empty."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else ""


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns. It prints as a table.

    Attributes
    ----------
    results : dict from each method's name to its `Result`
    scoring : str
    base_seconds : float
        The mean time per fold for the base classifiers' scores, which the combiners share.
    """

    results: dict[str, Result]
    scoring: str
    base_seconds: float

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row per method and a column per `Result` attribute."""
        import pandas as pd

        rows = [asdict(result) | {"verdict": result.verdict} for result in self.results.values()]
        return pd.DataFrame(rows, index=pd.Index(list(self.results), name="method"))

    def __repr__(self) -> str:
        lines: list[list[str]] = []
        reference = None
        for name, result in self.results.items():
            if result.reference != reference:
                reference = result.reference
                header = ["", self.scoring, f"against {reference}", "95% interval", "seconds", ""]
                lines += [[""] * len(header), header]
            paired = [f"{result.difference:+z.4f}", f"[{result.low:+z.4f}, {result.high:+z.4f}]"]
            cells = [f"{result.score:.4f}", *(["", ""] if name == reference else paired)]
            lines.append([name, *cells, f"{result.seconds:.3f}", result.verdict])
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        text = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in lines[1:]
        ]
        footer = f"Seconds are per fold; the base scores took {self.base_seconds:.3f} more."
        return "\n".join([*text, "", footer])


def paired_interval(differences: np.ndarray, test_to_train: float) -> tuple[float, float, float]:
    """The mean of per-fold differences, and its confidence interval.

    Folds share training rows, so the plain t interval is too narrow. Nadeau and Bengio's correction
    adds the ratio of test rows to training rows to the variance's factor of 1 / folds.
    """
    mean, n_folds = float(differences.mean()), len(differences)
    if n_folds < 2:
        return mean, np.nan, np.nan
    error = np.sqrt(differences.var(ddof=1) * (1 / n_folds + test_to_train))
    half_width = float(stats.t.ppf((1 + CONFIDENCE) / 2, n_folds - 1) * error)
    return mean, mean - half_width, mean + half_width
