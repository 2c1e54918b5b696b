"""The outcome of `compare`: paired differences over folds, as a table."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import stats

from lindep._input.text import aligned

CONFIDENCE = 0.95
FIXED_RULES = ("Sum", "Product", "Max", "Min", "Median", "Vote")
NONE_DROPPED = "none dropped"
STACKING = "Logistic stacking"
BASELINES = (*FIXED_RULES, STACKING)
SELECTING = ("LCDM", "LFDM")  # the methods that are also fitted to panels


@dataclass(frozen=True)
class Result:
    """One method's score on the folds, and its paired difference from a reference.

    Attributes
    ----------
    kind : {"view", "fusion", "drop", "panel"}
    score : float
        The mean of ``fold_scores``.
    reference : str
        The best view alone or, for the kinds ``"drop"`` and ``"panel"``, the same fusion with no
        view dropped or no limit on its features.
    difference, low, high : float
        The mean of this score less the reference's, and its 95% interval; NaN for a single fold.
    seconds : float
        The mean time per fold to fit. If the method reads base classifiers, it includes the time
        of them all, which is `Comparison`'s ``base_seconds``.
    fold_scores : array of shape (n_folds,)
    score_low, score_high : float
        The 95% interval of ``score`` itself; NaN for a single fold.
    """

    kind: str
    score: float
    reference: str
    difference: float
    low: float
    high: float
    seconds: float
    fold_scores: np.ndarray
    score_low: float = np.nan
    score_high: float = np.nan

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
        By the first metric.
    scoring : str
        That metric's name.
    base_seconds : float
        The mean time per fold for the base classifiers' scores, which the combiners share.
    by_metric : dict from each metric's name to its ``results``
    rows : array of shape (n_held_out,)
        The rows that some fold held out, ascending: usually all of them.
    y : array of shape (n_held_out,)
        Their labels.
    predictions : dict from each method's name to an array of shape (n_held_out,)
        Out of fold. A row that was held out several times has its commonest label.
    probabilities : dict from each method's name to an array of shape (n_held_out, n_classes)
        Likewise, averaged. A method without ``predict_proba`` has none.
    classes : array of shape (n_classes,)
    panel_sizes : list of int
        Ascending. Each has two rows, such as ``"LCDM, panel of 5"`` and ``"LFDM, panel of 5"``.
    chosen : dict from each such row's name to a dict of floats
        The share of the folds that chose each feature, by its name, the commonest first.
    """

    results: dict[str, Result]
    scoring: str
    base_seconds: float
    by_metric: dict[str, dict[str, Result]] = field(default_factory=dict)
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    predictions: dict[str, np.ndarray] = field(default_factory=dict)
    probabilities: dict[str, np.ndarray] = field(default_factory=dict)
    classes: np.ndarray = field(default_factory=lambda: np.empty(0))
    panel_sizes: list[int] = field(default_factory=list)
    chosen: dict[str, dict[str, float]] = field(default_factory=dict)

    def by(self, metric: str) -> "Comparison":
        """Return the same comparison, with the differences and verdicts of another metric."""
        if metric not in self.by_metric:
            raise ValueError(f"metric must be one of {list(self.by_metric)}; got {metric!r}.")
        return replace(self, results=self.by_metric[metric], scoring=metric)

    def _other_scores(self) -> dict[str, list[float]]:
        return {
            metric: [result.score for result in results.values()]
            for metric, results in self.by_metric.items()
            if metric != self.scoring
        }

    def main_probabilities(self) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]:
        """The labels, the probabilities of the methods worth a curve, and the classes."""
        best_view = next(iter(self.results.values())).reference
        shown = {
            name: probabilities
            for name, probabilities in self.probabilities.items()
            if name == best_view or (self.results[name].kind == "fusion" and name not in BASELINES)
        }
        if not shown:
            raise ValueError("This comparison holds no out-of-fold probabilities.")
        return self.y, shown, self.classes

    def most_chosen(self, top: int | None = None) -> tuple[list[str], np.ndarray]:
        """Return the features that panels held most often, and their shares in each of `chosen`."""
        panels = self.chosen.values()
        names = list(dict.fromkeys(name for panel in panels for name in panel))
        shares = np.array([[panel.get(name, 0.0) for panel in panels] for name in names], ndmin=2)
        order = np.argsort(-shares.sum(axis=1), kind="stable")[: len(names)][:top]
        return [names[i] for i in order], shares[order]

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row per method and a column per `Result` attribute.

        Each further metric has a column of its scores.
        """
        import pandas as pd

        rows = [asdict(result) | {"verdict": result.verdict} for result in self.results.values()]
        frame = pd.DataFrame(rows, index=pd.Index(list(self.results), name="method"))
        return frame.assign(**self._other_scores())

    def __repr__(self) -> str:
        lines: list[list[str]] = []
        reference, others = None, self._other_scores()
        for i, (name, result) in enumerate(self.results.items()):
            if result.reference != reference:
                reference = result.reference
                interval = "95% interval"
                header = ["", self.scoring, interval, f"against {reference}", interval, "seconds"]
                header += ["", *others]
                lines += [[""] * len(header), header]
            paired = [f"{result.difference:+z.4f}", f"[{result.low:+z.4f}, {result.high:+z.4f}]"]
            own = [f"{result.score:.4f}", f"[{result.score_low:.4f}, {result.score_high:.4f}]"]
            cells = [*own, *(["", ""] if name == reference else paired)]
            more = [f"{scores[i]:.4f}" for scores in others.values()]
            lines.append([name, *cells, f"{result.seconds:.3f}", result.verdict, *more])
        footer = (
            "Seconds are per fold. Where a method reads base scores, they include the "
            f"{self.base_seconds:.3f} that all of those took."
        )
        if NONE_DROPPED in self.results:
            footer += (
                f'\n"{NONE_DROPPED}" is LCDM less any members that read all views, which would '
                "bring a dropped view back."
            )
        return "\n\n".join([aligned(lines[1:], 1), *self._choices(), footer])

    def _choices(self) -> list[str]:
        header = [f"{method} {size}" for method in SELECTING for size in self.panel_sizes]
        shown = zip(*self.most_chosen(10), strict=True)
        rows = [[name, *map("{:.0%}".format, shares)] for name, shares in shown] if header else []
        return [aligned([["Folds that chose", *header], *rows], 1)] if rows else []


def panel_name(method: str, size: int) -> str:
    return f"{method}, panel of {size}"


def paired_interval(differences: np.ndarray, test_to_train: float) -> tuple[float, float, float]:
    """The mean of per-fold scores or differences, and its confidence interval.

    Folds share training rows, so the plain t interval is too narrow. Nadeau and Bengio's correction
    adds the ratio of test rows to training rows to the variance's factor of 1 / folds.
    """
    mean, n_folds = float(differences.mean()), len(differences)
    if n_folds < 2:
        return mean, np.nan, np.nan
    error = np.sqrt(differences.var(ddof=1) * (1 / n_folds + test_to_train))
    half_width = float(stats.t.ppf((1 + CONFIDENCE) / 2, n_folds - 1) * error)
    return mean, mean - half_width, mean + half_width
