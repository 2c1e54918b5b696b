"""Getting the rows' weights and groups to the parts of a classifier that take them."""

import warnings
from contextlib import suppress
from typing import Any

from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from lindep._base.estimator import ScoreTransformer
from lindep._input.targets import Targets
from lindep._members.wrappers import classifies, parts

WEIGHTS = "sample_weight"


def fit_to(estimator: Any, X: Any, targets: Targets, **more: Any) -> Any:
    """Fit a copy of the caller's estimator on the original labels, and return it.

    scikit-learn's metadata routing carries the weights and groups through wrappers. Where some part
    does not support it, they go by the steps' names.
    """
    y = targets.classes[targets.labels]
    offered = {WEIGHTS: targets.sample_weight, "groups": targets.groups}
    offered = {key: value for key, value in offered.items() if value is not None}
    takers = [part for part in parts(estimator) if classifies(part) and _asks(part, WEIGHTS)]
    if any(hasattr(part, "fit_resample") for part in parts(estimator)):
        if WEIGHTS in offered and takers:
            _warn_of_lost_weights(estimator, "its sampler changes the rows")
        offered.pop(WEIGHTS, None)
    if not offered:
        estimator.fit(X, y, **more)
        return estimator
    if all(hasattr(part, "set_fit_request") for part in takers):
        unsupported = suppress(NotImplementedError, UnsetMetadataPassedError)
        with config_context(enable_metadata_routing=True), unsupported:
            if isinstance(get_routing_for_object(estimator), MetadataRouter):
                _complete_requests(estimator, list(offered))
                consumed = get_routing_for_object(estimator).consumes("fit", offered)
                estimator.fit(X, y, **{key: offered[key] for key in consumed}, **more)
                return estimator
    named = _by_name(estimator, offered)
    if WEIGHTS in offered and takers and not any(key.endswith(WEIGHTS) for key in named):
        _warn_of_lost_weights(estimator, "it does not pass them on to its classifiers")
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **named, **more)
    return estimator


def _warn_of_lost_weights(estimator: Any, reason: str) -> None:
    name = type(estimator).__name__
    warnings.warn(f"A {name} is fitted without sample_weight, since {reason}.", stacklevel=3)


def _request(part: Any, method: str, key: str) -> Any:
    """What the user set with ``set_fit_request`` or the like, or None."""
    with suppress(NotImplementedError):
        routing = get_routing_for_object(part)
        if not isinstance(routing, MetadataRouter):
            return getattr(routing, method).requests.get(key)
    return None


def _asks(part: Any, key: str) -> bool:
    return has_fit_parameter(part, key) and _request(part, "fit", key) is not False


def _complete_requests(estimator: Any, keys: list[str]) -> None:
    """Where the user set no request, classifiers take the weights and preprocessing does not."""
    for part in parts(estimator):
        learns = classifies(part) or isinstance(part, ScoreTransformer)
        for key in keys:
            settable = hasattr(part, "set_fit_request") and has_fit_parameter(part, key)
            if settable and _request(part, "fit", key) is None:
                part.set_fit_request(**{key: learns or key != WEIGHTS})
        if hasattr(part, "set_score_request") and _request(part, "score", WEIGHTS) is None:
            part.set_score_request(sample_weight=True)


def _by_name(estimator: Any, offered: dict[str, Any]) -> dict[str, Any]:
    """The weights and groups, for an estimator or last step that takes them."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{key}": value for key, value in _by_name(last, offered).items()}
    if hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions"):
        groups = {key: value for key, value in offered.items() if key != WEIGHTS}
        return _by_name(estimator.estimator, offered) | groups
    return {key: value for key, value in offered.items() if _takes(estimator, key)}


def _takes(estimator: Any, key: str) -> bool:
    """Voting and stacking name no weights in their signatures, but pass them to all their parts."""
    if key == WEIGHTS and hasattr(type(estimator), "named_estimators"):
        inner = [*estimator.named_estimators.values(), getattr(estimator, "final_estimator", None)]
        return all(_takes(part, key) for part in inner if part not in (None, "drop"))
    return _asks(estimator, key)
