"""Figure 6: ROC curves, and accuracy against nu."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import auc, roc_curve

from bench.paper.protocol import Outcome, curve, tuned

Results = Mapping[str, list[Outcome]]
PROPOSED = ("LCDM", "LFDM")


def draw_figure_6(title: str, classifiers: Results, features: Results, truth: NDArray) -> Figure:
    """`truth` holds the labels of the splits' test rows, end to end."""
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    figure.suptitle(title)
    roc, *sweeps = figure.subplots(1, 3)
    sweeps[1].sharey(sweeps[0])
    levels = {"Classifier level": classifiers, "Feature level": features}
    for axes, (level, results) in zip(sweeps, levels.items(), strict=True):
        for proposed in (True, False):
            names = [name for name in results if name.startswith(PROPOSED) == proposed]
            best = max(names, key=lambda name: np.mean(tuned(results[name])))
            _draw_roc(roc, best, results[best], truth, "-" if proposed else "--")
        _draw_sweep(axes, results)
        axes.set(title=level, xlabel="nu", xlim=(0, 1), ylabel="Test accuracy, %")
    roc.set(title="Each level's proposed method and best rival", xlim=(0, 0.4), ylim=(0.5, 1.005))
    roc.set(xlabel="False accept rate", ylabel="Genuine accept rate")
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small", loc="lower right" if axes is roc else "best")
    return figure


def _draw_roc(axes: Axes, name: str, outcomes: list[Outcome], truth: NDArray, style: str) -> None:
    """Every pair of a video and a class is a claim, which is genuine if the class is its own."""
    decisions = np.concatenate([outcome.decisions for outcome in outcomes])
    if decisions.ndim == 1:
        decisions = np.outer(decisions, [-1, 1])
    genuine = truth[:, None] == np.arange(decisions.shape[1])
    false, true, _ = roc_curve(genuine.ravel(), decisions.ravel())
    axes.plot(false, true, style, label=f"{name}, area {auc(false, true):.3f}")


def _draw_sweep(axes: Axes, results: Results) -> None:
    for name, outcomes in results.items():
        if name.startswith(("LP", *PROPOSED)):
            accuracy = curve(outcomes)
            style = "o-" if name.startswith(PROPOSED) else ".--"
            axes.plot(list(accuracy), list(accuracy.values()), style, label=name)
