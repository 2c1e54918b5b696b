"""From the estimators' parameters to the compiled core's options. The core checks their ranges."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from lindep import _core
from lindep._input.targets import Targets

Choice: TypeAlias = float | Sequence[float] | str  # a value, values to choose from, or "auto"


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def number(value: Any, name: str) -> float:
    if not isinstance(value, Real):
        raise ValueError(f"{name} must be a number; got {value!r}.")
    return float(value)


def text(value: Any, name: str) -> Any:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a name; got {value!r}.")
    return value


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def switch(value: Any, name: str) -> bool | None:
    """A parameter that is True, False or "auto", which gives None."""
    if not is_auto(value) and not isinstance(value, bool | np.bool_):
        raise ValueError(f'{name} must be "auto", True or False; got {value!r}.')
    return None if is_auto(value) else bool(value)


def candidates(value: Any, name: str) -> Sequence[float | None]:
    """The values to choose from, for a parameter that is "auto", a number or a sequence."""
    if is_auto(value):
        return [None]
    values = np.ravel(np.asarray(value, dtype=object))
    if not len(values) or not all(isinstance(each, Real) for each in values):
        raise ValueError(f'{name} must be "auto", a number or a sequence of them; got {value!r}.')
    return [float(each) for each in values]


def limit(value: Any, name: str, others: str = "None") -> int:
    """A count from 1, or None for no limit."""
    if value is None:
        return _core.all_features
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{name} must be {others} or a count from 1; got {value!r}.")
    return min(int(value), _core.all_features)


def set_selection(job: _core.Job, max_features: Any, groups: np.ndarray | None) -> None:
    most = None if is_auto(max_features) else limit(max_features, "max_features", '"auto", None')
    groups = np.empty(0) if groups is None or groups.ndim > 1 else groups
    job.set_selection(max_features=most, groups=np.unique(groups, return_inverse=True)[1])


def set_densities(job: _core.Job, estimator: Any, shape: tuple[int, int]) -> None:
    holds = {"auto": None, "hold": True, "prior": False}
    if text(estimator.extrapolation, "extrapolation") not in holds:
        raise ValueError(
            f"extrapolation must be one of {list(holds)}; got {estimator.extrapolation!r}."
        )
    bandwidth, shrinkage = estimator.bandwidth, estimator.shrinkage
    if not isinstance(bandwidth, str):
        try:
            bandwidth = np.broadcast_to(np.asarray(bandwidth, dtype=float), shape).copy()
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"bandwidth must name a rule, or be numbers of shape {shape}: {error}"
            ) from error
    job.set_densities(
        bandwidth=bandwidth,
        kernel=text(estimator.kernel, "kernel"),
        shrinkage=None if is_auto(shrinkage) else number(shrinkage, "shrinkage"),
        leave_one_out=switch(estimator.leave_one_out, "leave_one_out"),
        exact=flag(estimator.exact, "exact"),
        ranks=switch(estimator.ranks, "ranks"),
        hold=holds[estimator.extrapolation],
        centre=switch(getattr(estimator, "centre", False), "centre"),
        signed_weights=switch(getattr(estimator, "signed_weights", "auto"), "signed_weights"),
    )


def class_factors(class_weight: Any, targets: Targets) -> np.ndarray | None:
    """One factor per class. Unlike scikit-learn's helper, this allows a class with no rows."""
    if class_weight is None:
        return None
    if not isinstance(class_weight, Mapping):
        raise ValueError(f'class_weight must be "balanced" or a dict; got {class_weight!r}.')
    labels = targets.classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
    return np.array([number(class_weight.get(label, 1), "class_weight") for label in labels])


def time_limit(estimator: Any) -> float | None:
    """Its max_time, if it has one."""
    limit = getattr(estimator, "max_time", None)
    if limit is not None and not number(limit, "max_time") > 0:
        raise ValueError(f"max_time must be positive; got {limit}.")
    return limit
