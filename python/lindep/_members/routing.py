"""Getting the rows' weights and groups to the parts of a classifier that take them.

A splitter that sees all the rows is replaced by its splits. Everything else goes by scikit-learn's
metadata routing or, where a part does not support that, as arguments of `fit`. AdaBoost, CatBoost
and TargetEncoder are such parts.
"""

import warnings
from contextlib import suppress
from numbers import Integral
from typing import Any

from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_selection import RFECV, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from lindep._base.estimator import ScoreTransformer, ScoringClassifier
from lindep._input.targets import Targets
from lindep._members.wrappers import candidates, classifies, named_parts, parts

WEIGHTS, GROUPS = "sample_weight", "groups"
_UNREACHED = (
    "An inner splitter needs groups, but its wrappers do not pass them on. Give it a plain cv, or "
    "make its estimator a member of its own."
)


def fit_to(estimator: Any, X: Any, targets: Targets, **more: Any) -> Any:
    """Fit a copy of the caller's estimator on the original labels, and return it."""
    y = targets.classes[targets.labels]
    offered = {WEIGHTS: targets.sample_weight, GROUPS: targets.groups}
    offered = {key: value for key, value in offered.items() if value is not None}
    if not offered:
        estimator.fit(X, y, **more)
        return estimator
    takers = [part for part in parts(estimator) if classifies(part) and _takes(part, WEIGHTS)]
    obstacle = _obstacle(estimator)
    if obstacle or not takers:
        offered.pop(WEIGHTS, None)
    if GROUPS in offered:
        _split_ahead(estimator, X, y, offered[GROUPS])

    try:
        given = _fit_routed(estimator, X, y, offered, more)
        if given is None:
            given = _arguments(estimator, offered)
            needs_groups = GROUPS in offered and any(map(_splits_by_groups, parts(estimator)))
            if needs_groups and not _holds(given, GROUPS):
                raise ValueError(_UNREACHED)
            with config_context(enable_metadata_routing=False):
                estimator.fit(X, y, **given, **more)
    except (TypeError, ValueError) as error:
        # Routing may promise the groups, and then lose them or hand them to the wrong part.
        if GROUPS in offered and repr(GROUPS) in str(error):
            raise ValueError(_UNREACHED) from error
        raise

    if targets.groups is not None:
        _warn_of_ignored_groups(estimator, _holds(given, GROUPS))
    if targets.sample_weight is not None and takers and not _holds(given, WEIGHTS):
        _warn_of_no_weights(estimator, obstacle or "it does not pass them on to its classifiers")
    elif targets.sample_weight is not None:
        for part in filter(classifies, parts(estimator)):
            is_innermost = sum(map(classifies, parts(part))) == 1
            if is_innermost and not has_fit_parameter(part, WEIGHTS):
                _warn_of_no_weights(part, "it takes none")
    return estimator


def _holds(arguments: dict[str, Any], key: str) -> bool:
    """Under its own name, or with a pipeline's step in front."""
    return any(name.endswith(key) for name in arguments)


def _warn_of_no_weights(part: Any, reason: str) -> None:
    message = f"A {type(part).__name__} is fitted without sample_weight, since {reason}."
    warnings.warn(message, stacklevel=3)


def _warn_of_ignored_groups(estimator: Any, were_passed: bool) -> None:
    """Given a number as `cv`, only lindep's own estimators keep a group's rows together."""
    for part in parts(estimator):
        cv = getattr(part, "cv", [])
        makes_folds = isinstance(cv, Integral | None) or hasattr(cv, "get_n_splits")
        is_ours = isinstance(part, ScoringClassifier | ScoreTransformer)
        heeds_groups = _splits_by_groups(part) or (is_ours and were_passed)
        is_frozen = isinstance(getattr(part, "estimator", None), FrozenEstimator)
        if makes_folds and not heeds_groups and not is_frozen:
            warnings.warn(
                f"A {type(part).__name__} with cv={cv!r} ignores groups, so its folds may split a "
                "group's rows. Give it a splitter that keeps them together, such as GroupKFold.",
                stacklevel=3,
            )


def _obstacle(estimator: Any) -> str | None:
    """Why the weights cannot be passed to it, if they cannot."""
    for part in parts(estimator):
        # imbalanced-learn's ensembles hold a sampler that is not among their parameters.
        samples = hasattr(part, "fit_resample") or hasattr(part, "sampling_strategy")
        if samples and not (classifies(part) and has_fit_parameter(part, WEIGHTS)):
            return "its sampler changes the rows"
    for candidate in (each for part in parts(estimator) for each in candidates(part)):
        if classifies(candidate) and not any(_takes(part, WEIGHTS) for part in parts(candidate)):
            return f"its search also tries a {type(candidate).__name__}, which takes none"
    return None


def _split_ahead(estimator: Any, X: Any, y: Any, groups: Any) -> None:
    """Replace each splitter that needs groups, and sees all the rows, by its splits."""
    if _splits_by_groups(estimator):
        if not _takes(estimator, GROUPS):
            estimator.cv = list(estimator.cv.split(X, y, groups))
    elif isinstance(estimator, SelectFromModel):
        _split_ahead(estimator.estimator, X, y, groups)
    elif not hasattr(estimator, "cv"):
        by_column = [part for _, part, _ in getattr(estimator, "transformers", [])]
        for part in named_parts(estimator) or by_column:
            if hasattr(part, "fit_resample"):
                return
            _split_ahead(part, X, y, groups)


def _supports_routing(part: Any) -> bool:
    if isinstance(part, TargetEncoder):  # In scikit-learn 1.9, it does only if it takes groups.
        return _splits_by_groups(part)
    return hasattr(part, "set_fit_request") or not has_fit_parameter(part, WEIGHTS)


def _fit_routed(
    estimator: Any, X: Any, y: Any, offered: dict[str, Any], more: dict[str, Any]
) -> dict[str, Any] | None:
    """Fit a wrapper by routing, and return what it took; or None if that is not possible."""
    if not all(map(_supports_routing, parts(estimator))):
        return None
    unsupported = suppress(NotImplementedError, UnsetMetadataPassedError)
    with config_context(enable_metadata_routing=True), unsupported:
        if offered and isinstance(get_routing_for_object(estimator), MetadataRouter):
            for part in list(parts(estimator)):
                _complete_requests(part, list(offered))
            consumed = get_routing_for_object(estimator).consumes("fit", offered)
            if given := {key: offered[key] for key in consumed}:
                estimator.fit(X, y, **given, **more)
                return given
    return None


def _requests(part: Any, method: str) -> dict[str, Any]:
    """What a part that wraps no other can ask for, with what the user set or else None."""
    with config_context(enable_metadata_routing=True), suppress(NotImplementedError):
        routing = get_routing_for_object(part)
        if isinstance(routing, MetadataRouter):
            routing = dict(routing).get("$self_request", (None, None))[1]
        return getattr(routing, method).requests if routing else {}
    return {}


def _takes(part: Any, key: str) -> bool:
    return has_fit_parameter(part, key) and _requests(part, "fit").get(key) is not False


def _splits_by_groups(part: Any) -> bool:
    """A splitter of the user's own may read groups without saying so."""
    cv = getattr(part, "cv", None)
    is_own = not type(cv).__module__.startswith("sklearn.")
    return hasattr(cv, "get_n_splits") and (is_own or GROUPS in _requests(cv, "split"))


def _complete_requests(part: Any, keys: list[str]) -> None:
    """Where the user set none, classifiers and scorers take the weights, and preprocessing not."""
    learns = classifies(part) or isinstance(part, ScoreTransformer)
    wraps = isinstance(get_routing_for_object(part), MetadataRouter)
    for method in "fit", "score":
        for key in keys:
            if _requests(part, method).get(key, True) is None:
                wants = learns or wraps or key != WEIGHTS or method == "score"
                getattr(part, f"set_{method}_request")(**{key: wants})
    scoring = getattr(part, "scoring", None)
    if isinstance(part, RFECV | LogisticRegressionCV) and scoring in (None, "warn"):
        scoring = "accuracy"  # their default, which refuses weights unless it asks for them
    if wraps and WEIGHTS in keys and scoring in get_scorer_names():
        part.scoring = get_scorer(scoring).set_score_request(sample_weight=True)


def _arguments(estimator: Any, offered: dict[str, Any]) -> dict[str, Any]:
    """The weights and groups as `fit` takes them without routing."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{key}": value for key, value in _arguments(last, offered).items()}
    if hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions"):
        return _arguments(estimator.estimator, {k: x for k, x in offered.items() if k == WEIGHTS})
    inner = [estimator]
    if hasattr(type(estimator), "named_estimators"):  # Voting and stacking pass weights to all.
        inner = [*estimator.named_estimators.values(), getattr(estimator, "final_estimator", None)]
        offered = {key: value for key, value in offered.items() if key == WEIGHTS}
    inner = [part for part in inner if part not in (None, "drop")]
    return {key: x for key, x in offered.items() if all(_takes(part, key) for part in inner)}
