"""Any models' outputs, weighted by log loss and then by the LP."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from lindep._base.compiled import Block
from lindep._input.outputs import Outputs, only_scored, per_source, read_training
from lindep._input.parameters import Choice, limit, number, text
from lindep._input.targets import positive_position
from lindep.combiners._fused import FusedCombiner


class Blend(FusedCombiner):
    """Blend any models' held-out outputs into one calibrated decision.

    One weight for each source and one offset for each class are fitted by log loss. LCDM's LP then
    lets each class move the weighted sources' shares, as far as ``max_deviation`` allows. The class
    priors come from ``y``, whatever priors the sources hold. Where a source is absent, the others
    are weighted anew to make up for it.

    ``solver``, ``tol``, ``max_time``, ``class_weight``, ``cv``, ``calibrate``, ``n_threads``,
    ``random_state`` and ``verbose`` are as in `LCDM`. ``max_time`` does not cut the fit of the
    source weights short.

    Parameters
    ----------
    kind : str, sequence or dict, default="auto"
        What each source holds: ``"probabilities"``, ``"logits"``, ``"scores"`` (on any scale, and
        counts of votes), ``"distances"`` (lower is likelier) or ``"labels"``. ``"auto"`` tells all
        but distances from the training rows. A dict may name only some sources.
    source_weights : float, sequence or dict, optional
        Pins weights, in the units of ``source_weights_``; None leaves one to the fit. Zero drops a
        source.
    max_sources : int, optional
        At most so many sources get a weight. The others may be left out of a dict at prediction.
    pos_label : label, optional
        For two classes, the one that a source of one column scores. By default it is the second, or
        the one whose name says so, such as "genuine" or "target".
    nu, max_deviation : float, sequence or "auto", default="auto"
        As in `LCDM`. ``"auto"`` skips the LP where it cannot help, as for two classes or few rows.

    Attributes
    ----------
    source_weights_ : dict of float
        The factor on each source's log probabilities or scores, by name; zero for a useless one.
        It is negative only where many rows show that a source cancels the errors of others.
    kinds_ : dict of str
        How each source was read.
    weights_ : array of shape (n_classes, n_sources)
        The LP's further factors, which average 1.
    intercept_ : array of shape (n_classes,)
        The effect of the class priors. The offsets are part of the sources' contributions.
    held_out_proba_ : array of shape (n_samples, n_classes)
        The training rows' blended probabilities. With ``calibrate=True`` they come from folds.
    classes_, plan_, margin_, temperature_, nu_, max_deviation_, report_, cv_results_, source_names_
        As in `LCDM`.

    Examples
    --------
    >>> rng, y = np.random.default_rng(0), np.arange(300) % 2
    >>> match, coin = 50 + 20 * y + 5 * rng.normal(size=300), rng.integers(2, size=300)
    >>> blend = Blend().fit({"match": match, "coin": coin}, y)
    >>> blend.kinds_, blend.source_weights_["coin"]
    ({'match': 'scores', 'coin': 'labels'}, 0.0)
    """

    link = "log"  # Probabilities always count by their logarithms.

    def __init__(
        self,
        *,
        kind: Any = "auto",
        source_weights: Any = None,
        max_sources: int | None = None,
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
            with no source are left out. A list of vectors alone is read as rows, so use a dict.
        y : array of shape (n_samples,)
        sample_weight, groups, classes : array, optional
            As in `LCDM.fit`.
        """
        outputs, targets = read_training(X, y, sample_weight, groups, classes)
        forms = self._asked_forms(outputs, targets.classes)
        matrix = outputs.matrix(forms, targets.classes, {})
        if (gaps := np.isnan(matrix)).any():
            starts = np.cumsum([0, *(width for _, width in forms[:-1])])
            absent = np.logical_or.reduceat(gaps, starts, axis=1)
            targets = only_scored(targets, np.any(~absent, axis=1))
        pins = per_source(self.source_weights, list(outputs.tables), None, "source_weights")
        pins = [None if pin is None else number(pin, "source_weights") for pin in pins]
        job = self._new_job(outputs, matrix, targets)
        described = [(*form, pin) for form, pin in zip(forms, pins, strict=True)]
        most = limit(self.max_sources, "max_sources")
        job.set_outputs(described, self._positive(targets.classes), most)
        self.model_ = self._fit_job(job, outputs, targets)
        return self

    @property
    def source_weights_(self) -> dict[str, float]:
        return dict(zip(self._names, self.model_.core.source_weights, strict=True))

    @property
    def kinds_(self) -> dict[str, str]:
        return dict(zip(self._names, (kind for kind, _ in self.model_.core.outputs), strict=True))

    def log_likelihood_ratio(self, X: Any) -> np.ndarray:
        """Return the calibrated evidence for ``pos_label``, of two classes, of shape (n_samples,).

        It is a natural logarithm, and is free of the training priors and of ``class_weight``. It
        never falls when a match score for that class rises. Only a classifier's probabilities can
        earn a negative weight: state ``kind="scores"`` to rule that out.
        """
        ratios = self._call("log_likelihood_ratios", X)
        return ratios if self._positive(self.classes_) else -ratios

    def _positive(self, classes: np.ndarray) -> int:
        return positive_position(classes.tolist(), self.pos_label) if len(classes) == 2 else 1

    def _asked_forms(self, outputs: Outputs, classes: np.ndarray) -> list[tuple[str, int]]:
        """Each source's kind and number of columns. The core resolves what is still "auto"."""
        forms, kinds = [], per_source(self.kind, list(outputs.tables), "auto", "kind")
        for (name, table), kind in zip(outputs.tables.items(), kinds, strict=True):
            if text(kind, "kind") == "auto" and outputs.guess_labels(name, classes):
                kind = "labels"
            single = kind == "labels" or (table.shape[1] == 1 and len(classes) == 2)
            forms.append((kind, 1 if single else len(classes)))
        return forms

    def _blocks(self, X: Any) -> Iterable[Block]:
        forms, columns = self.model_.core.outputs, self.source_columns_ or {}
        if isinstance(X, Mapping) and self.source_names_:
            idle = [name for name, weight in self.source_weights_.items() if not weight]
            X = dict.fromkeys(set(idle) - set(map(str, X))) | dict(X)
        return [(self._read(X).matrix(forms, self.classes_, columns), None)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags
