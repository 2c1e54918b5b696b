"""Tables 7 and 8: the dependence between classifiers (Dc) and between features (Df)."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bench import datasets
from bench.paper import actions, digit, flower, oxford
from bench.paper.context import Context, MissingDataError
from bench.paper.printed import TABLE_7
from bench.paper.tables import Cell, Table
from lindep import dependence

Rows = dict[str, dict[str, Cell]]


def _measure(inputs: Iterable[NDArray | Mapping[str, NDArray]], y: NDArray) -> dict[str, Cell]:
    """Both forms of the indicator on all the rows, averaged over the splits."""
    values = [[dependence(X, y, bias_corrected=c).overall for c in (False, True)] for X in inputs]
    return dict(zip(("Plain", "Bias-corrected"), np.mean(values, axis=0).tolist(), strict=True))


def _flower(context: Context) -> Rows:
    flowers = oxford.load(context)
    scores = (scores for *_, scores in flower.svm_scores(flowers, context))
    printed = {"Printed": TABLE_7["Dc"]["Flower"]}
    return {f"Dc, Flower, {flowers.source}": _measure(scores, flowers.y) | printed}


def _actions(load: Callable[[Context], actions.Actions], context: Context) -> Rows:
    data = load(context)
    encodings = list(actions.encode(data, context))
    inputs = {"Dc": [each.scores for each in encodings], "Df": [each.bags for each in encodings]}
    return {
        f"{level}, {data.name}, {data.source}": _measure(X, data.y)
        | {"Printed": TABLE_7[level][data.name]}
        for level, X in inputs.items()
    }


def run(context: Context) -> list[Table]:
    """Digit, and whichever of the other sets are in the data folder."""
    data = datasets.load("digit")
    table_8 = {
        name: _measure((X for _, X in digit.classifier_scores(name, data, context)), data.y)
        for name in digit.CLASSIFIERS
    }
    mean = {key: float(np.mean([row[key] for row in table_8.values()])) for key in table_8["1-NN"]}
    table_7: Rows = {
        "Dc, Digit": mean | {"Printed": TABLE_7["Dc"]["Digit"]},
        "Df, Digit": _measure([data.views], data.y) | {"Printed": TABLE_7["Df"]["Digit"]},
    }
    for rows in (
        _flower,
        partial(_actions, actions.load_weizmann),
        partial(_actions, actions.load_kth),
    ):
        with suppress(MissingDataError):
            table_7 |= rows(context)
    return [
        Table("Table 7: dependence indicators of the sets at hand", table_7, decimals=3),
        Table("Table 8: Dc on Digit, by classifier", table_8, decimals=3),
    ]
