"""Any models' outputs, weighted by log loss and then by the LP."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._base.estimator import all_or_nothing
from lindep._base.explanation import Explanation
from lindep._base.fusion import LPClassifier
from lindep._input.outputs import Outputs, per_source
from lindep._input.parameters import Choice, Setting, fusion_options, number, text
from lindep._input.probabilities import warn_below_chance
from lindep._input.samples import check_paired
from lindep._input.tables import Table, column_names
from lindep._input.targets import Targets, positive_position
from lindep._input.views import default_names
from lindep._runtime.calls import control

_ROWS_TO_CHECK = 300  # enough to tell a source whose columns are in the wrong order


class Blend(LPClassifier):
    """Blend any models' held-out outputs into one calibrated decision.

    One weight for each source and one offset for each class are fitted by log loss. LCDM's LP then
    lets each class move the weighted sources' shares, as far as ``max_deviation`` allows. The class
    priors come from ``y``, whatever priors the sources hold. An absent source adds nothing.

    Parameters
    ----------
    kind : str, sequence or dict, default="auto"
        What each source holds: ``"probabilities"``, ``"logits"``, ``"scores"`` (on any scale, and
        counts of votes), ``"distances"`` (lower is likelier) or ``"labels"``. ``"auto"`` tells all
        but distances from the training rows. A dict may name only some sources.
    source_weights : float, sequence or dict, optional
        Pins weights, in the units of ``source_weights_``; None leaves one to the fit. Zero drops a
        source.
    pos_label : label, optional
        For two classes, the one that a source of one column scores. By default it is the second, or
        the one whose name says so, such as "genuine" or "target".
    nu, max_deviation : float, sequence or "auto", default="auto"
        As in `LCDM`. ``"auto"`` keeps the LP's weights at 1 until each class has many rows,
        wherever freeing them would raise the log loss, and if a weight is pinned above zero.
    solver, tol, max_time, class_weight, cv, calibrate, n_threads, random_state, verbose
        As in `LCDM`. ``max_time`` does not cut the source weights short.

    Attributes
    ----------
    source_weights_ : dict of float
        The factor on each source's log probabilities or scores, by name; zero for a useless one.
    kinds_ : dict of str
        How each source was read.
    weights_ : array of shape (n_classes, n_sources)
        The LP's further factors, which average 1.
    intercept_ : array of shape (n_classes,)
        The effect of the class priors. The offsets are part of the sources' contributions.
    classes_, margin_, temperature_, nu_, max_deviation_, report_, cv_results_, source_names_
        As in `LCDM`.

    Examples
    --------
    >>> rng, y = np.random.default_rng(0), np.arange(300) % 2
    >>> match, coin = 50 + 20 * y + 5 * rng.normal(size=300), rng.integers(2, size=300)
    >>> blend = Blend().fit({"match": match, "coin": coin}, y)
    >>> blend.kinds_, blend.source_weights_["coin"]
    ({'match': 'scores', 'coin': 'labels'}, 0.0)
    """

    source_names_: list[str] | None  # None when fit was given one array
    _columns: dict[str, list[str] | None] | None = None
    _checks_order = True  # False where the caller has aligned the columns by their classes.
    link = "log"  # Probabilities always count by their logarithms.

    def __init__(
        self,
        *,
        kind: Any = "auto",
        source_weights: Any = None,
        pos_label: Any = None,
        nu: Choice = "auto",
        max_deviation: Choice = "auto",
        solver: str = "highs",
        tol: float = 1e-8,
        max_time: float | None = None,
        class_weight: str | dict | None = None,
        cv: Any = 5,
        calibrate: bool = False,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: int = False,
    ) -> None:
        self._keep_parameters(locals())

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Fit on the sources' outputs, which should be held-out ones.

        Parameters
        ----------
        X : array of shape (n_samples, n_sources, n_classes) or (n_samples, n_sources), dict or list
            A source is a matrix with a column for each class, or a vector: of labels or, for two
            classes, of values for ``pos_label``. A NaN makes a source absent from its row, and rows
            with no source are left out.
        y, sample_weight, groups, classes
            As in `LCDM.fit`.
        """
        with all_or_nothing(self):
            check_paired(X, y, sample_weight=sample_weight, groups=groups)
            outputs = Outputs.of(X)
            names, tables = list(outputs.tables), outputs.tables.values()
            targets = Targets.of(y, outputs.n_rows, sample_weight, groups, classes)
            if classes is None and any(table.shape[1] != targets.n_classes for table in tables):
                every_class = Targets.of(y, outputs.n_rows).classes  # those without weight too
                targets = Targets.of(y, outputs.n_rows, sample_weight, groups, every_class)
            self.classes_, self.n_features_in_ = targets.classes, len(names)
            self.source_names_ = names if outputs.named else None
            self._columns = {name: column_names(table) for name, table in outputs.tables.items()}
            self._forms = self._asked_forms(outputs)
            matrix = outputs.matrix(self._forms, self.classes_, {})
            sources = np.hsplit(matrix, np.cumsum([width for _, width in self._forms[:-1]]))
            targets = targets.only(np.any([~np.isnan(s).any(axis=1) for s in sources], axis=0))
            if np.count_nonzero(targets.class_totals) < 2:
                raise ValueError(
                    "X has outputs for fewer than two classes' rows; the rest are NaN."
                )
            with _naming(names):
                self._solve(matrix, targets)
            del self._forms
            if self._checks_order:
                self._warn_below_chance(sources, targets)
        return self

    @property
    def source_weights_(self) -> dict[str, float]:
        return dict(zip(self._names, self._model.source_weights, strict=True))

    @property
    def kinds_(self) -> dict[str, str]:
        return dict(zip(self._names, (kind for kind, _ in self._model.outputs), strict=True))

    def log_likelihood_ratio(self, X: Any) -> np.ndarray:
        """Return the calibrated evidence for ``pos_label``, of two classes, of shape (n_samples,).

        It is a natural logarithm, and is free of the training priors and of ``class_weight``. It
        never falls when a source's score for that class rises.
        """
        check_is_fitted(self)
        with control(self.n_threads) as running, _naming(self._names):
            ratios = self._model.log_likelihood_ratios(self._model_input(X), running)
        return ratios if self._positive else -ratios

    def explain(self, X: Any) -> Explanation:
        """Return each source's exact contribution to the class scores of X."""
        check_is_fitted(self)
        with control(self.n_threads) as running, _naming(self._names):
            terms = self._model.contributions(self._model_input(X), running)
        return Explanation(terms, terms, self.intercept_, self._names, self._names, self.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_samples, n_classes), in the order of ``classes_``."""
        check_is_fitted(self)
        with _naming(self._names):
            return super().predict_proba(X)

    def _class_scores(self, X: Any) -> np.ndarray:
        with _naming(self._names):
            return super()._class_scores(X)

    @property
    def _names(self) -> list[str]:
        return self.source_names_ or default_names(self.n_features_in_)

    @property
    def _positive(self) -> int:
        labels = self.classes_.tolist()
        return positive_position(labels, self.pos_label) if len(labels) == 2 else 1

    def _asked_forms(self, outputs: Outputs) -> list[tuple[str, int]]:
        """Each source's kind and number of columns. The core resolves what is still "auto"."""
        forms, kinds = [], per_source(self.kind, self._names, "auto", "kind")
        for (name, table), kind in zip(outputs.tables.items(), kinds, strict=True):
            if text(kind, "kind") == "auto" and outputs.guess_labels(name, self.classes_):
                kind = "labels"
            single = kind == "labels" or (table.shape[1] == 1 and len(self.classes_) == 2)
            forms.append((kind, 1 if single else len(self.classes_)))
        return forms

    def _fit_path(
        self, X: Table, targets: Targets, path: Sequence[Setting], running: _core.Control
    ) -> list[_core.Model]:
        pins = per_source(self.source_weights, self._names, None, "source_weights")
        sources = [
            (kind, width, None if pin is None else number(pin, "source_weights"))
            for (kind, width), pin in zip(self._forms, pins, strict=True)
        ]
        options = fusion_options(self, path, targets)
        return _core.fit_outputs(X, *targets.encoded, sources, self._positive, options, running)

    def _model_input(self, X: Any) -> np.ndarray:
        outputs = Outputs.of(X, self._names)
        return outputs.matrix(self._model.outputs, self.classes_, self._columns or {})

    def _warn_below_chance(self, sources: list[np.ndarray], targets: Targets) -> None:
        """Check the sources that got no weight: their columns may be in another order."""
        rows = np.flatnonzero(targets.weights)
        each = -(-_ROWS_TO_CHECK // targets.n_classes)  # A rare class gets as many as any other.
        rows = rows[np.argsort(targets.labels[rows], kind="stable")]
        by_class = np.split(rows, np.flatnonzero(np.diff(targets.labels[rows])) + 1)
        rows = np.concatenate([own[:: -(-len(own) // each)] for own in by_class])
        second = targets.labels[rows] == 1
        kinds, weights = self.kinds_, self.source_weights_
        for name, source in zip(kinds, sources, strict=True):
            if kinds[name] not in ("distances", "labels") and not weights[name]:
                some = source[rows]
                if some.shape[1] == 1:
                    finite = np.isfinite(some[:, 0])
                    medians = [
                        np.median(some[at])
                        for at in (finite & second, finite & ~second)
                        if at.any()
                    ]
                    middle = np.mean(medians or 0)
                    some = (some - middle) * np.roll([1, -1], self._positive)
                best = some == some.max(axis=1, keepdims=True)
                with np.errstate(invalid="ignore"):  # an absent row has no best class
                    votes = best / best.sum(axis=1, keepdims=True)
                warn_below_chance(votes[:, None], targets.take(rows), [name])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags


@contextmanager
def _naming(names: Sequence[str]) -> Iterator[None]:
    """The core knows the sources by number. Put their names into its messages."""
    try:
        yield
    except ValueError as error:
        error.args = (re.sub(r"(?<=of source )\d+", lambda k: repr(names[int(k[0])]), str(error)),)
        raise
