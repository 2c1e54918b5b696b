"""Looking inside another library's classifier, through pipelines, searches and ensembles."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.ensemble import AdaBoostClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags


def _tags(estimator: Any) -> Tags | None:
    has_tags = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return get_tags(estimator) if has_tags else None


def classifies(estimator: Any) -> bool:
    """By its tags or, if it has none, by its methods."""
    if tags := _tags(estimator):
        return tags.estimator_type == "classifier" or tags.classifier_tags is not None
    scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    return scores and hasattr(estimator, "get_params") and not isinstance(estimator, type)


def is_pairwise(estimator: Any) -> bool:
    """Whether its table's columns stand for the training rows, so that a fold must cut them too."""
    tags = None if isinstance(estimator, FrozenEstimator) else _tags(estimator)
    return tags is not None and tags.input_tags.pairwise


def takes_sparse(estimator: Any, has_gaps: bool) -> bool:
    """By its tags. scikit-learn's trees claim both NaN and sparse input, but not both at once."""
    if (tags := _tags(estimator)) is None:
        return False
    return tags.input_tags.sparse and not (has_gaps and tags.input_tags.allow_nan)


def parts(value: Any) -> Iterator[Any]:
    """An estimator and all those among its parameters, except what is frozen."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from parts(item)
    elif hasattr(value, "get_params") and not isinstance(value, type | FrozenEstimator):
        yield value
        yield from parts(value.get_params(deep=False))


def named_parts(estimator: Any) -> list[Any]:
    """The steps of a pipeline, or the parts of a union or an ensemble."""
    for name in "steps", "transformer_list", "estimators":
        if isinstance(named := getattr(estimator, name, None), list):
            return [x[1] for x in named if isinstance(x, tuple | list) and hasattr(x[1], "fit")]
    return []


def candidates(search: Any) -> list[Any]:
    """The estimators that a search swaps in."""
    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", [])
    return [
        value
        for grid in ([grids] if isinstance(grids, Mapping) else grids)
        for values in grid.values()
        if isinstance(values, list | tuple)
        for value in values
        if hasattr(value, "fit")
    ]


def innermost(estimator: Any) -> Any:
    """The classifier inside any pipelines and frozen wrappers."""
    if isinstance(estimator, Pipeline):
        return innermost(estimator[-1])
    return innermost(estimator.estimator) if isinstance(estimator, FrozenEstimator) else estimator


def takes_vectors(estimator: Any) -> bool:
    """Whether its first step reads one item a row and no table, as a text vectoriser does."""
    if inner := named_parts(estimator):
        return takes_vectors(inner[0])
    if getattr(estimator, "estimator", None) is not None:
        return takes_vectors(estimator.estimator)
    tags = _tags(estimator)
    return tags is not None and not tags.input_tags.two_d_array


def scores_pairs(fitted: Any) -> bool:
    """Whether its decision function is one against one. With three classes, no shape tells."""
    inner = innermost(fitted)
    if not isinstance(inner, AdaBoostClassifier):  # It makes its own scores, from votes.
        for name in "best_estimator_", "final_estimator_", "estimator_":
            if hasattr(inner, name):
                return scores_pairs(getattr(inner, name))
    return getattr(inner, "decision_function_shape", None) == "ovo"
