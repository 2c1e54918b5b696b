"""The parameters of classifiers in a dict or list, which scikit-learn does not look into."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator, clone


class MemberParameters(BaseEstimator):
    """Names what `estimators` holds by its keys and places, as in ``estimators__a__0__C``."""

    estimators: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; if `deep`, also those of each classifier."""
        parameters = super().get_params(deep)
        for path, member in member_paths(self.estimators) if deep else []:
            parameters[path] = member
            if hasattr(member, "get_params") and not isinstance(member, type):
                parameters |= {f"{path}__{k}": v for k, v in member.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. A classifier in a dict or list is replaced by a changed copy."""
        members = parameters.pop("estimators", self.estimators)
        if isinstance(members, Mapping | list | tuple):
            members = _changed(members, "estimators", parameters)
            if unknown := [key for key in parameters if key.startswith("estimators__")]:
                paths = [path for path, _ in member_paths(members)]
                raise ValueError(f"Invalid parameter {unknown[0]!r}: the classifiers are {paths}.")
        return super().set_params(estimators=members, **parameters)


def member_paths(members: Any, path: str = "estimators") -> Iterator[tuple[str, Any]]:
    """Each classifier in nested dicts and lists, with its name as a parameter."""
    if isinstance(members, Mapping | list | tuple):
        for key, item in members.items() if isinstance(members, Mapping) else enumerate(members):
            yield from member_paths(item, f"{path}__{key}")
    else:
        yield path, members


def _changed(members: Any, path: str, parameters: dict[str, Any]) -> Any:
    """Apply the parameters under `path`, and remove them from the dict."""
    members = parameters.pop(path, members)
    keys = [key for key in parameters if key.startswith(f"{path}__")]
    if not keys:
        return members
    if isinstance(members, Mapping):
        return {key: _changed(item, f"{path}__{key}", parameters) for key, item in members.items()}
    if isinstance(members, list | tuple):
        return [_changed(item, f"{path}__{i}", parameters) for i, item in enumerate(members)]
    own = {key.removeprefix(f"{path}__"): parameters.pop(key) for key in keys}
    copy = clone(members)
    copy.set_params(**own)
    return copy
