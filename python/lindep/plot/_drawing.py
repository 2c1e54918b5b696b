"""What the pictures share: axes, colours, and labels that show the user's text as it is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for the user's own text
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "small"}
SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_MAX_LABELS = 30
_MAX_LETTERS = 40
FOR, AGAINST, NEUTRAL = "tab:blue", "tab:red", "tab:gray"


def new_axes(ax: Axes | None, *, rows: int = 0, width: float = 6.4) -> Axes:
    """The given axes, or those of a new figure with room for so many labelled rows."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("lindep.plot needs matplotlib: pip install matplotlib") from error
    return pyplot.subplots(layout="constrained", figsize=(width, max(4.8, 1 + 0.22 * rows)))[1]


def heat_map(
    ax: Axes, values: np.ndarray, rows: Any, columns: Any, meaning: str, scale: dict[str, Any]
) -> None:
    image = ax.imshow(values, aspect="auto", interpolation="nearest", **scale)
    ax.figure.colorbar(image, ax=ax, label=meaning)
    for axis, names, style in (ax.yaxis, rows, {}), (ax.xaxis, columns, SLANTED):
        shown = range(0, len(names), -(-len(names) // _MAX_LABELS))
        axis.set_ticks(shown, shortened(names[i] for i in shown), **style, **LITERAL)


def label_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Name the rows from the top down, and mark zero."""
    ax.set_yticks(range(len(labels)), shortened(labels), **LITERAL)
    ax.yaxis.set_inverted(True)
    ax.axvline(0, color=NEUTRAL, linewidth=0.8)


def add_legend(ax: Axes, lines: Sequence[Any], labels: Iterable[Any], **style: Any) -> None:
    # Texts are set afterwards, as a legend may hide labels that start with an underscore.
    legend = ax.legend(lines, ["?"] * len(lines), ncols=-(-len(lines) // 35), **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **LITERAL)


def shortened(names: Iterable[Any]) -> list[str]:
    """Cut long names so that the picture keeps its room, but keep what tells them apart."""
    texts = list(map(str, names))
    cuts = [x if len(x) <= _MAX_LETTERS else f"{x[:20]}…{x[-19:]}" for x in texts]
    labels = list(cuts)
    for i, text in enumerate(texts):
        twins = {x for x, cut in zip(texts, cuts, strict=True) if cut == cuts[i]}
        if len(twins) > 1:
            at = next(j for j in count() if len({x[j : j + 1] for x in twins}) > 1)
            labels[i] = f"{text[:12]}…{text[at - 6 : at + 10]}…{text[-10:]}"
    return labels if len(set(labels)) == len(set(texts)) else texts


def colours(n: int) -> list[Any]:
    """Distinct colours: the style's own while they last."""
    from matplotlib import colormaps, rcParams

    own = list(dict.fromkeys(rcParams["axes.prop_cycle"].by_key().get("color", [])))
    if n <= len(own):
        return own[:n]
    return list(colormaps["turbo"](np.linspace(0.03, 0.97, n)))
