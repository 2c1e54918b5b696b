"""The benchmarks' data: the bundled Digit set, a user's own sets, and synthetic ones.

A set is a file NAME.npz with the matrices ``view_0``, ``view_1``, ... (one row per sample) and the
labels ``y``. ``view_names`` is optional, and any other arrays are kept as extras.
"""

from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.special import softmax

from lindep._benchmark import Synthetic

BUNDLED = Path(__file__).resolve().parents[1] / "python" / "lindep" / "datasets"


@dataclass(frozen=True)
class Dataset:
    """Float64 views by name, labels numbered from zero, and the file's other arrays."""

    name: str
    views: dict[str, np.ndarray]
    y: np.ndarray
    extras: dict[str, np.ndarray]

    def take(self, rows) -> dict[str, np.ndarray]:
        """These rows of every view."""
        return {name: view[rows] for name, view in self.views.items()}

    def matrix(self, rows) -> np.ndarray:
        """These rows, with the views side by side."""
        return np.hstack(list(self.take(rows).values()))


def available(folder=None) -> dict[str, Path]:
    """The file of each set by name: the bundled ones, then the folder's, which take precedence."""
    if folder is not None and not Path(folder).is_dir():
        raise ValueError(f"{folder} is not a folder.")
    folders = [BUNDLED] if folder is None else [BUNDLED, Path(folder)]
    return {path.stem: path for place in folders for path in sorted(place.glob("*.npz"))}


def load(name: str, folder=None) -> Dataset:
    """Read a set; a ValueError says what is wrong with a file of another layout."""
    paths = available(folder)
    if name not in paths:
        raise ValueError(f"There is no {name}.npz; the sets at hand are {', '.join(paths)}.")
    try:
        return _read(paths[name])
    except (ValueError, OSError, EOFError, BadZipFile) as error:
        raise ValueError(f"{paths[name]} is not a multi-view set: {error}") from error


def _read(path: Path) -> Dataset:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
        if "view_0" not in file or "y" not in file:
            raise ValueError(
                f"it needs the arrays view_0, view_1, ... and y, but has {file.files}."
            )
        arrays = dict(file)
    y = arrays.pop("y")
    if y.ndim != 1:
        raise ValueError(f"y must be one-dimensional, but has the shape {y.shape}.")
    keys = list(takewhile(arrays.__contains__, (f"view_{i}" for i in count())))
    names = [str(name) for name in np.ravel(arrays.pop("view_names", keys))]
    if len(names) != len(keys) or len(set(names)) != len(keys):
        raise ValueError(f"view_names must hold {len(keys)} distinct names, but is {names}.")
    views = {}
    for name, key in zip(names, keys, strict=True):
        view = arrays.pop(key)
        if view.ndim != 2 or len(view) != len(y) or view.dtype.kind not in "biuf":
            raise ValueError(
                f"{key} must be a numeric matrix of {len(y)} rows, "
                f"but has the shape {view.shape} and the type {view.dtype}."
            )
        views[name] = view.astype(float)
    if strays := [key for key in arrays if key.removeprefix("view_").isdigit()]:
        raise ValueError(f"it has {strays[0]} but no view_{len(keys)}.")
    return Dataset(path.stem, views, np.unique(y, return_inverse=True)[1], arrays)


def split(y, per_class: int, seed: int = 0, max_test: int | None = 800):
    """Indices of `per_class` random training rows of each class, and of the test rows.

    The test rows are the others, shuffled and cut to `max_test`; None keeps them all.
    """
    draw = np.random.default_rng(seed).permutation
    train = np.concatenate([draw(np.flatnonzero(y == label))[:per_class] for label in np.unique(y)])
    others = np.delete(np.arange(len(y)), train)
    return train, np.random.default_rng(0).permutation(others)[:max_test]


def make_large(n_features: int, n_samples: int = 1000, n_classes: int = 10, seed: int = 0):
    """Log-normal float32 features (n_samples, n_features) that share 64 factors, and the labels."""
    return Synthetic(n_features, n_samples, n_classes, seed=seed).rows()


def make_scores(n_samples: int, n_sources: int = 10, n_classes: int = 2, seed: int = 0):
    """Float32 probabilities (n_samples, n_sources, n_classes) of classifiers, and the labels.

    The classifiers differ in skill and share a part of their errors.
    """
    rng = np.random.default_rng(seed)
    y = np.arange(n_samples) % n_classes
    logits = rng.standard_normal((n_samples, n_sources, n_classes), np.float32)
    logits += 0.7 * rng.standard_normal((n_samples, 1, n_classes), np.float32)
    logits[np.arange(n_samples), :, y] += np.linspace(1, 2.5, n_sources, dtype=np.float32)
    return softmax(logits, axis=2), y
