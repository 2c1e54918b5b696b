"""Did fusion help? Every method on the same folds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs, parallel_config
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer_names
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.parallel import Parallel, delayed

from lindep import combiners
from lindep._compare.comparison import (
    FIXED_RULES,
    NONE_DROPPED,
    SELECTING,
    STACKING,
    Comparison,
    Result,
    paired_interval,
    panel_name,
)
from lindep._compare.inputs import FoldScores, GivenScores, GivenViews
from lindep._compare.outcomes import Judge, Outcome, out_of_fold, read_scoring, warn_if_unweighted
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.view_scores import ViewScores
from lindep._input.folds import Folds, held_out_folds
from lindep._input.outputs import fill_missing
from lindep._input.samples import check_paired
from lindep._input.targets import Targets
from lindep._input.views import Views
from lindep._members.member import listed
from lindep._members.routing import fit_to
from lindep._runtime.progress import QUIET, Progress
from lindep.combiners._base import OnOutputs


class Trial(NamedTuple):
    """A method, with its input for one fold's training and test rows."""

    kind: str
    name: str
    model: Any
    train: Any
    test: Any
    reads_base_scores: bool = True


def compare(
    X: Any,
    y: ArrayLike,
    *,
    views: Views = None,
    estimators: Any = "auto",
    models: Any = None,
    scoring: Any = "accuracy",
    cv: Any = 5,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
    random_state: int | None = None,
    verbose: bool = True,
    panel_sizes: Sequence[int] = (),
) -> Comparison:
    """Cross-validate each view alone and each way of fusing them, on the same folds.

    The methods are the six fixed rules, logistic stacking, LCDM, and LFDM on features or the blend
    on saved outputs. Each is paired with the best view alone. LCDM is also fitted with each view
    dropped in turn. Everything is fitted on a fold's training rows only, and the base scores once
    per fold.

    Parameters
    ----------
    X : matrix of shape (n_samples, n_features), dict or list of views, or scores
    y : array of shape (n_samples,)
    views : list of widths, or dict of slices, indices or column names, optional
        The views among the columns of X.
    estimators : "auto", "precomputed", classifier, list or dict, default="auto"
        The base classifiers, as in `ViewScores`. ``"precomputed"`` says that X holds models'
        outputs, as `combiners.Blend` takes them; a three-dimensional X always does.
    models : dict or list of classifiers, optional
        More methods, by name. A combiner gets the base scores, an estimator with ``views=None`` the
        views, and any other X as one matrix. From a dict of views, that has an indicator for each
        level, and is sparse if there are very many and the model takes that.
    scoring : str or callable, or a list or dict of them, default="accuracy"
        scikit-learn scorers or their names. Higher is better. The table's differences are by the
        first.
    cv : int, splitter or iterable of splits, default=5
        The outer folds. A number means stratified ones, which keep ``groups`` together.
    groups : array of shape (n_samples,), optional
        Rows of one group stay together, in the inner folds too.
    sample_weight : array of shape (n_samples,), optional
        For every fit that takes weights, and for the scorer, with a warning if it takes none.
    n_jobs : int, optional
        joblib's workers, over the folds.
    random_state : int, optional
        If given, shuffles the folds and seeds the base classifiers.
    verbose : bool, default=True
        Show a progress bar.
    panel_sizes : sequence of int, optional
        Also fit the default `LCDMClassifier` and `LFDMClassifier` with each as ``max_features``,
        and count how often each feature is chosen. Every fold chooses anew.

    Returns
    -------
    Comparison
        It prints as a table, and has ``results`` and out-of-fold ``predictions`` by name, and
        ``to_frame()``.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> y = np.arange(1000) % 2
    >>> X = np.random.default_rng(0).normal(y[:, None], size=(1000, 6))
    >>> comparison = compare(X, y, views=[2, 2, 2], estimators=GaussianNB(), verbose=False)
    >>> comparison.results["LCDM"].verdict
    'better'
    """
    check_paired(X, y, sample_weight=sample_weight, groups=groups)
    data: GivenScores | GivenViews
    is_precomputed = isinstance(estimators, str) and estimators == "precomputed"
    if is_precomputed or getattr(X, "ndim", None) == 3:
        if views is not None or estimators not in ("auto", "precomputed"):
            raise ValueError("X holds scores, so views and estimators do not apply.")
        data = GivenScores(X, y)
    else:
        data = GivenViews(X, views, ViewScores(estimators=estimators, random_state=random_state))
    targets = Targets.of(y, data.n_rows, sample_weight, groups)
    weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
    judge = Judge(read_scoring(scoring), targets.classes, targets.classes[targets.labels], weights)
    extras, sizes = _named(models), _sizes(panel_sizes, data.has_features)
    folds = held_out_folds(cv, targets, random_state)

    n_workers = effective_n_jobs(n_jobs)
    run = delayed(_run_fold if n_workers == 1 else _run_fold_in_worker)
    results: list[tuple[dict[str, Outcome], float]] = []
    # One fold for each worker at a time, as not every back end can report them one by one.
    with (
        Parallel(n_jobs=n_jobs) as parallel,
        Progress(1 if verbose else QUIET, stays=False) as progress,
    ):
        for first in range(0, len(folds), n_workers):
            progress("compare", first / len(folds))
            results += parallel(
                run(data, targets, train, test, extras, sizes, judge, random_state)
                for train, test in folds[first : first + n_workers]
            )
    outcomes, base_seconds = zip(*results, strict=True)
    warn_if_unweighted(outcomes)
    comparison = _summarise(outcomes, folds, judge, float(np.mean(base_seconds)))
    return replace(comparison, panel_sizes=sizes, chosen=_chosen(outcomes))


def _sizes(given: Any, has_features: bool) -> list[int]:
    sizes = np.ravel(np.asarray(given, dtype=object))
    if not all(isinstance(x, Integral) and not isinstance(x, bool) and int(x) > 0 for x in sizes):
        raise ValueError(f"panel_sizes must be positive whole numbers; got {given!r}.")
    if len(sizes) and not has_features:
        raise ValueError("Panels need features: columns of numbers or levels.")
    return sorted(set(map(int, sizes)))


def _chosen(folds: tuple[dict[str, Outcome], ...]) -> dict[str, dict[str, float]]:
    counts = {
        name: Counter(feature for fold in folds for feature in set(fold[name].chosen))
        for name, outcome in folds[0].items()
        if outcome.kind == "panel"
    }
    return {
        name: {x: own[x] / len(folds) for x in sorted(sorted(own), key=lambda x: -own[x])}
        for name, own in counts.items()
    }


def _named(models: Any) -> list[tuple[str, Any]]:
    if isinstance(models, Mapping):
        named = [(str(name), model) for name, model in models.items()]
    else:
        named = [(type(model).__name__, model) for model in listed(models) if model is not None]
    for _, model in named:
        if not hasattr(model, "fit") or not is_classifier(model):
            raise ValueError(f"models must hold classifiers; got {model!r}.")
    return named


def _trials(
    data: GivenScores | GivenViews,
    scores: FoldScores,
    rows: tuple[np.ndarray, np.ndarray],
    extras: list[tuple[str, Any]],
    sizes: list[int],
    random_state: int | None,
) -> Iterator[Trial]:
    """The methods, in the order of the table."""

    def on_scores(kind: str, name: str, model: Any, only: list[str] | None = None) -> Trial:
        sources = [only is None or view in only for view in scores.source_views]
        if isinstance(model, combiners.Blend) and isinstance(data, GivenScores) and only is None:
            train, test = map(data.outputs, rows)
            return Trial(kind, name, model, train, test, reads_base_scores=False)
        if isinstance(model, combiners.LCDM) and isinstance(data, GivenViews):
            model = clone(model).set_params(source_priors="fit")  # The members' scores hold priors.
        return Trial(kind, name, model, scores.train[:, sources], scores.test[:, sources])

    def on_features(name: str, model: Any, kind: str = "fusion") -> Trial:
        train, test = (data.inputs(model, part, rows[0]) for part in rows)
        return Trial(kind, name, model, train, test, reads_base_scores=False)

    views = [view for view in dict.fromkeys(scores.source_views) if view is not None]
    # LCDMClassifier is this blend of the base scores.
    lcdm: Any = combiners.Blend(kind="probabilities", random_state=random_state)
    if isinstance(data, GivenScores):
        lcdm = combiners.LCDM(
            nu="auto", max_deviation="auto", link="auto", random_state=random_state
        )
        if len(data.probabilistic) < len(views):  # Calibration has brought in the training priors.
            lcdm.set_params(source_priors="fit")
    stacking = make_pipeline(FunctionTransformer(_log_scores), LogisticRegression(max_iter=1000))
    stacking.set_output(transform="default")  # whatever the caller's configuration
    for view in views:
        yield on_scores("view", f"{view} alone", combiners.Sum(), [view])
    for rule in FIXED_RULES:
        yield on_scores("fusion", rule, getattr(combiners, rule)())
    yield on_scores("fusion", STACKING, stacking)
    yield on_scores("fusion", "LCDM", lcdm)
    if isinstance(data, GivenScores) and "Blend" not in dict(extras):
        blend = combiners.Blend(kind=data.kinds, random_state=random_state)
        yield on_scores("fusion", "Blend", blend)
    if data.has_features:
        yield on_features("LFDM", LFDMClassifier())
    for name, model in extras:
        is_combiner = isinstance(model, OnOutputs)
        yield on_scores("fusion", name, model) if is_combiner else on_features(name, model)
    # A source that reads every view would bring the dropped one back, so none takes part here.
    if len(views) > 1:
        yield on_scores("drop", NONE_DROPPED, lcdm, views)
        for view in views:
            yield on_scores("drop", f"without {view}", lcdm, [v for v in views if v != view])
    for method, Classifier in zip(SELECTING, (LCDMClassifier, LFDMClassifier), strict=True):
        for size in sizes:
            model = Classifier(max_features=size, random_state=random_state)
            yield on_features(panel_name(method, size), model, "panel")


def _log_scores(scores: np.ndarray) -> np.ndarray:
    logs = np.log(fill_missing(scores) + 1e-3)
    return (logs - logs.mean(axis=2, keepdims=True)).reshape(len(scores), -1)


def _run_fold(
    data: GivenScores | GivenViews,
    targets: Targets,
    train: np.ndarray,
    test: np.ndarray,
    extras: list[tuple[str, Any]],
    sizes: list[int],
    judge: Judge,
    random_state: int | None,
) -> tuple[dict[str, Outcome], float]:
    """Each method's outcome on one fold, and the seconds that the base scores took."""
    start = perf_counter()
    scores = data.fold_scores(train, test, targets)
    base_seconds = perf_counter() - start
    known, outcomes = targets.take(train), {}
    for trial in _trials(data, scores, (train, test), extras, sizes, random_state):
        if trial.name in outcomes:
            raise ValueError(f"Two methods are named {trial.name!r}. Name models in a dict.")
        takes_scores = isinstance(trial.model, OnOutputs)
        classes = {"classes": scores.classes} if takes_scores else {}
        start = perf_counter()
        try:
            model = fit_to(clone(trial.model), trial.train, known, **classes)
            seconds = perf_counter() - start + trial.reads_base_scores * base_seconds
            outcome = judge.outcome(trial.kind, model, trial.test, test, seconds)
        except ValueError as error:
            raise ValueError(f"{trial.name!r} failed on a fold. {error}") from error
        for score in outcome.scores.values():
            if not np.isfinite(score):
                raise ValueError(f"{trial.name!r} scored {score} on a fold. Does it lack a class?")
        outcomes[trial.name] = outcome
    return outcomes, base_seconds


def _run_fold_in_worker(*arguments: Any) -> tuple[dict[str, Outcome], float]:
    """Keep a fold's own fits in its worker. Dask would send each back through its scheduler."""
    with parallel_config(backend="threading", n_jobs=1):
        return _run_fold(*arguments)


def _summarise(
    outcomes: tuple[dict[str, Outcome], ...], folds: Folds, judge: Judge, base_seconds: float
) -> Comparison:
    test_to_train = float(np.mean([len(test) / len(train) for train, test in folds]))
    by_metric = {metric: _pair(outcomes, metric, test_to_train) for metric in judge.scorers}
    first, tests = next(iter(by_metric)), [test for _, test in folds]
    predictions, probabilities = {}, {}
    for name, outcome in outcomes[0].items():
        votes = out_of_fold([fold[name].votes for fold in outcomes], tests)
        predictions[name] = judge.classes[votes.argmax(axis=1)]
        if outcome.probabilities is not None:
            parts = [fold[name].probabilities for fold in outcomes]
            probabilities[name] = out_of_fold(parts, tests)
    rows = np.unique(np.concatenate(tests))
    held_out = rows, judge.y[rows], predictions, probabilities, judge.classes
    return Comparison(by_metric[first], first, base_seconds, by_metric, *held_out)


def _pair(
    folds: tuple[dict[str, Outcome], ...],
    metric: str,
    test_to_train: float,
) -> dict[str, Result]:
    """Set each method's scores against its reference's, fold by fold."""
    kinds = {name: outcome.kind for name, outcome in folds[0].items()}
    scores = {name: np.array([fold[name].scores[metric] for fold in folds]) for name in kinds}
    best_view = max((n for n in kinds if kinds[n] == "view"), key=lambda n: scores[n].mean())
    # All scikit-learn's metrics but one end at 1, or at 0 if they are negated losses.
    is_bounded = metric in get_scorer_names() and metric != "positive_likelihood_ratio"
    ceiling = float(not metric.startswith("neg_")) if is_bounded else np.inf
    results = {}
    for name, kind in kinds.items():
        reference = {"drop": NONE_DROPPED, "panel": name.partition(",")[0]}.get(kind, best_view)
        interval = paired_interval(scores[name] - scores[reference], test_to_train)
        seconds = float(np.mean([fold[name].seconds for fold in folds]))
        mean, low, high = paired_interval(scores[name], test_to_train)
        own = low, min(high, max(ceiling, *scores[name]))
        results[name] = Result(kind, mean, reference, *interval, seconds, scores[name], *own)
    return results
