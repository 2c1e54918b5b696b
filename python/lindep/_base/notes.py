"""Python values as the JSON of a model file's metadata, in the forms of docs/model-format.md."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn import model_selection

# The only classes that the metadata can name. Their constructors just keep their arguments.
_SPLITTERS = {
    name: getattr(model_selection, name)
    for name in (
        "GroupKFold",
        "GroupShuffleSplit",
        "KFold",
        "LeaveOneGroupOut",
        "LeaveOneOut",
        "PredefinedSplit",
        "ShuffleSplit",
        "StratifiedGroupKFold",
        "StratifiedKFold",
        "StratifiedShuffleSplit",
        "TimeSeriesSplit",
    )
}
_DTYPES = {"b": np.bool_, "i": np.int64, "f": np.float64, "O": np.object_}
_FORMS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "slice": lambda parts: slice(*parts),
    "range": lambda parts: range(*parts),
    "array": lambda parts: np.array(parts[1], _DTYPES[parts[0]]),
    "splitter": lambda parts: _SPLITTERS[parts[0]](**parts[1]),
}


def dumps(value: Any) -> str:
    """Raise TypeError for a value that has no form."""
    return json.dumps(_plain(value))


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_revive)


def _plain(value: Any) -> Any:
    match value:
        case np.bool_() | np.integer():
            return value.item()
        case np.floating():
            return float(value)
        case None | int() | float() | str():
            return value
        case list():
            return [_plain(item) for item in value]
        case tuple():
            return {"tuple": _plain(list(value))}
        case Mapping():
            return {"dict": _plain([list(item) for item in value.items()])}
        case slice() | range():
            return {type(value).__name__: _plain([value.start, value.stop, value.step])}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        kind = array.dtype.kind.replace("u", "i")
        return {"array": [kind if kind in _DTYPES else "O", _plain(array.tolist())]}
    if type(value) in _SPLITTERS.values():
        arguments = {key: getattr(value, key) for key in inspect.signature(type(value)).parameters}
        return {"splitter": [type(value).__name__, _plain(arguments)]}
    raise TypeError(f"a {type(value).__name__} cannot be saved")


def _revive(tagged: dict[str, Any]) -> Any:
    ((form, parts),) = tagged.items()
    return _FORMS[form](parts)
