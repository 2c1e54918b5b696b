"""The one object that holds a fitted model, and its names in Python's types."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from lindep import _core
from lindep._base.notes import dumps, loads
from lindep._input.features import Features
from lindep._input.panel import Panel
from lindep._input.views import Layout, default_names, within

_LABEL_DTYPE = re.compile(r"[<>|]([biuf](16|[1248])|U[1-9]\d*|O|[mM]8\[\w+\])|T")
_MOST_LABEL_BYTES = 1 << 26  # beyond it, text labels load as objects, which are not padded
# The core takes only Unicode, so a lone surrogate becomes one of the last private-use characters.
_ESCAPE = {code: code + 0x102000 for code in range(0xD800, 0xE000)}
_RESTORE = {escaped: code for code, escaped in _ESCAPE.items()}


class Lines(str):
    """Text that a prompt or a notebook shows as it prints."""

    __slots__ = ()
    __repr__ = str.__str__


class Handle:
    """A model of the compiled core. It pickles as the bytes of its model file.

    Its notes are the file's metadata: JSON by key, for what only Python needs.
    """

    def __init__(self, model: _core.Model | bytes, notes: Mapping[str, str] | None = None) -> None:
        self.core = _core.Model(model) if isinstance(model, bytes) else model
        self.notes = self.core.metadata | dict(notes or {})

    def __getstate__(self) -> bytes:
        return self.core.to_bytes(self.notes)

    def __setstate__(self, saved: bytes) -> None:
        Handle.__init__(self, saved)

    @classmethod
    def of(cls, core: _core.Model, classes: np.ndarray, **notes: Any) -> "Handle":
        code = "T" if classes.dtype.kind == "T" else classes.dtype.str
        return cls(core).with_notes(label_dtype=code, **notes)

    def with_notes(self, **notes: Any) -> "Handle":
        """A handle of the same model. A note that is None is left out."""
        added = {key: dumps(value) for key, value in notes.items() if value is not None}
        return Handle(self.core, self.notes | added)

    def note(self, key: str, default: Any = None) -> Any:
        return loads(self.notes[key]) if key in self.notes else default

    @cached_property
    def classes(self) -> np.ndarray:
        """The labels in the recorded dtype, or else in the plainest one that holds them."""
        labels, code = _translated(self.core.layout.labels, _RESTORE), self.note("label_dtype")
        if code is None:
            code = "|O" if isinstance(labels[0], str) else np.asarray(max(labels)).dtype.str
        if not _LABEL_DTYPE.fullmatch(code):
            raise ValueError(f"{code} is not a dtype of labels")
        padded = np.dtype(code).itemsize * len(labels)
        classes = np.array(labels, code if padded <= _MOST_LABEL_BYTES else object)
        if _plain(classes) != labels:
            raise ValueError(f"the dtype {code} does not hold the labels")
        return classes

    @cached_property
    def layout(self) -> Layout:
        own = self.core.layout
        inputs, views, levels = (
            _translated(x, _RESTORE) for x in (own.inputs, own.views, own.levels)
        )
        views = views or {default_names(1)[0]: range(own.n_inputs)}
        times = own.times or None, self.note("date_orders")
        return Layout(own.n_inputs, views, inputs or None, levels or None, *times)

    @cached_property
    def columns(self) -> np.ndarray:
        """The columns of X that the core reads."""
        return self.core.layout.columns.astype(np.intp)

    @cached_property
    def marks_of_absence(self) -> np.ndarray | None:
        """If the model has votes, the columns that are NaN where their view is absent.

        They are those that do not vote, and one that does for each view.
        """
        if not self.core.has_votes:
            return None
        voting = np.delete(self.columns, self.core.dense_columns)
        marks = [np.sort(within(span, voting)[0])[:1] for span in self.layout.spans.values()]
        return np.union1d(self.columns[self.core.dense_columns], np.hstack(marks))

    @cached_property
    def panel(self) -> Panel | None:
        is_short = len(self.columns) < self.layout.n_used
        return Panel.of(self.layout, self.columns) if is_short else None

    def read(self, X: Any) -> tuple[Features, np.ndarray]:
        """New rows, of all the columns or of the kept ones alone, and where the kept ones are."""
        if self.panel and (found := self.panel.find(X)) is not None:
            return Features.like(found, self.panel.layout), self.panel.layout.used
        return Features.like(X, self.layout, marked=self.marks_of_absence), self.columns

    @property
    def has_importances(self) -> bool:
        return self.core.importances[0] > 0

    def importances(self, columns: np.ndarray | None = None) -> np.ndarray:
        """Of all the columns, or of some ascending ones."""
        if not self.has_importances:
            raise AttributeError("This model has no importances: use explain(X).")
        width, counting, shares = self.core.importances
        if columns is not None:
            own, places = within(counting, columns)
            width, counting, shares = len(columns), np.searchsorted(columns, own), shares[places]
        values = np.zeros(width)
        values[counting] = shares
        return values

    @property
    def plan(self) -> str:
        text = self.notes.get("plan", "The release that fitted this model recorded no plan.")
        return Lines(_translated(text, _RESTORE))

    @cached_property
    def source_names(self) -> list[str]:
        return _translated(self.core.layout.sources, _RESTORE)

    def require_unicode(self) -> None:
        """Other programs could not match a name that has a lone surrogate."""
        layout, labels = self.layout, map(str, _plain(self.classes))
        names = layout.feature_names or [], layout.spans, *(layout.levels or {}).values()
        "".join(chain(labels, self.source_names, *names)).encode()

    @cached_property
    def combiner(self) -> "Handle":
        return Handle(self.core.combiner(), self.notes)


def core_layout(
    classes: np.ndarray,
    layout: Layout | int,
    columns: np.ndarray | None = None,
    sources: Sequence[str] | None = None,
) -> _core.Layout:
    """The core's form of a layout, or of a number of columns that have none."""
    if isinstance(layout, int):
        columns = np.arange(layout)
        layout = Layout(layout, {})
    given = _plain(classes), layout.feature_names, sources, layout.spans, layout.levels
    labels, inputs, names, views, levels = (_translated(texts, _ESCAPE) for texts in given)
    return _core.Layout(
        layout.n_features,
        layout.used if columns is None else columns,
        labels,
        classes.dtype.str.endswith("u8"),
        inputs or [],
        names or [],
        views,
        levels or {},
        layout.times or {},
    )


def _translated(texts: Any, table: Mapping[int, int]) -> Any:
    """Of a text, or of all those in a list or a dict."""
    if isinstance(texts, Mapping):
        return {_translated(key, table): _translated(x, table) for key, x in texts.items()}
    if isinstance(texts, list) and texts and isinstance(texts[0], str):
        return texts if all(map(str.isascii, texts)) else [x.translate(table) for x in texts]
    return texts.translate(table) if isinstance(texts, str) else texts


def _plain(classes: np.ndarray) -> list[Any]:
    """Dates and durations count as their ticks."""
    types: dict[str, type] = {"m": np.int64, "M": np.int64, "f": float}
    return classes.astype(types.get(classes.dtype.kind, classes.dtype)).tolist()
