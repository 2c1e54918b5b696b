"""Files that hold other models' saved outputs, as the sources of a blend."""

import re
import warnings
from argparse import Namespace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from lindep._cli.files import File
from lindep._cli.names import folded, match_names
from lindep._input.levels import as_level
from lindep._input.text import listing

Form: TypeAlias = tuple[str, int]  # a source's kind and its number of named columns, in fit

_BESIDE_PROBABILITIES = ("label", "prediction")  # in the files that this command writes
_PROBABILITY_OF = r"(?i)(|(?:p|proba?|probability|\.pred)[\W_]){}(|\)|[\W_](?:proba?|probability))"


def read_source(
    file: File, columns: list[int], classes: list[Any], form: Form = ("", 0)
) -> pa.Table:
    """One model's outputs: a column for each class, or a single one."""
    names = file.sheet.names
    if not {names[j] for j in columns} <= set(map(str, classes)):
        scores = [j for j in columns if folded(names[j]) not in _BESIDE_PROBABILITIES]
        if len(scores) == 1 < len(columns):
            warnings.warn(
                f"{file.sheet.place(scores[0])}: it alone is read. If it is the confidence in the "
                "label beside it, and not one class's score, leave it out with --ignore.",
                stacklevel=1,
            )
        columns = scores or columns[-1:]
    if len(columns) == 1:
        return _single(file, columns[0], classes, *form)
    if len(columns) != len(classes):
        raise ValueError(
            f"{file.sheet.path} has the outputs {listing([names[j] for j in columns])} for "
            f"{len(classes)} classes. Give one for each class or a single one, and leave others "
            "out with --ignore."
        )
    return pa.table([file.cells.feature(j, "number") for j in columns], [names[j] for j in columns])


def read_fitted_source(file: File, view: str, model: Any, options: Namespace) -> pa.Table:
    """The columns that a source had in fit or, in a file of its own, whatever it has."""
    names, spelling = file.sheet.names, match_names(options.headings, file.sheet.names)
    fitted = (model.source_columns_ or {}).get(view) or []
    columns = [names.index(spelling[name]) for name in fitted if name in spelling]
    if not columns and options.table:
        raise ValueError(f"{file.sheet.path} has none of the columns of the source {view!r}.")
    form = getattr(model, "kinds_", {}).get(view, "probabilities"), len(fitted)
    return read_source(file, columns or file.own_columns(), model.classes_.tolist(), form)


def _single(file: File, j: int, classes: list[Any], kind: str, width: int) -> pa.Table:
    """Predicted labels or, for two classes, a score for one of them."""
    name, by_text = file.sheet.names[j], {as_level(label): label for label in classes}
    texts = [label and as_level(label) for label in file.cells.labels(j, by_text)]
    unknown = [i for i, text in enumerate(texts) if text is not None and text not in by_text]
    if not unknown and (kind in ("", "labels") or len(classes) > 2):
        return pa.table({name: [text and by_text[text] for text in texts]})
    if len(classes) > 2 or not all(re.match(r"[-+\u2212.,\d]", texts[i] or "") for i in unknown):
        raise ValueError(
            f"{file.sheet.place(j, unknown[0])}: {texts[unknown[0]]!r} is none of the classes."
        )
    values = file.cells.feature(j, "number").to_numpy(zero_copy_only=False)
    are_probabilities = width != 1 and not np.any((values < 0) | (values > 1))
    for own, other in list(by_text), list(by_text)[::-1]:
        parts = re.fullmatch(_PROBABILITY_OF.format(re.escape(own)), name)
        if parts and are_probabilities:  # The heading says whose probability it is.
            return pa.table({name: values, parts[1] + other + parts[2]: 1 - values})
    return pa.table({name: values})
