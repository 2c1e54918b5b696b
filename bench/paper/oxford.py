"""Oxford's 17 flowers as distance matrices: the published ones, or a stand-in's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import normalize

from bench import datasets
from bench.paper.context import Context, MissingDataError
from bench.paper.protocol import Rows

N_CLASSES = 17
WORDS = "flowers17_words.npz"
SPLITS = "datasplits.mat"
MATRICES = {
    "distancematrices17gcfeat06.mat": {
        "Color": "D_colourgc",
        "Shape": "D_shapegc",
        "Texture": "D_texturegc",
    },
    "distancematrices17itfeat08.mat": {
        "HSV": "D_hsv",
        "HoG": "D_hog",
        "SIFTint": "D_siftint",
        "SIFTbdy": "D_siftbdy",
    },
}


@dataclass(frozen=True)
class Flowers:
    source: str
    distances: dict[str, NDArray]
    y: NDArray
    splits: list[tuple[Rows, Rows, Rows]]  # training, validation and test rows


def _variables(path: Path, names: list[str]) -> list[NDArray]:
    try:
        with path.open("rb") as stream:
            content = loadmat(stream, squeeze_me=True)
        return [content[name] for name in names]
    except (OSError, ValueError, LookupError, MatReadError) as error:
        raise ValueError(f"{path} should hold {', '.join(names)}: {error!r}") from error


def load_oxford(folder: Path) -> Flowers:
    """Oxford's files list the images class by class, and number them from 1."""
    distances: dict[str, NDArray] = {}
    for file, views in MATRICES.items():
        distances |= zip(views, _variables(folder / file, list(views.values())), strict=True)
    splits = []
    for i in (1, 2, 3):
        parts = _variables(folder / SPLITS, [f"trn{i}", f"val{i}", f"tst{i}"])
        train, validation, test = (part.astype(np.intp) - 1 for part in parts)
        splits.append((train, validation, test))
    n = sum(map(len, splits[0]))
    if n % N_CLASSES or any(matrix.shape != (n, n) for matrix in distances.values()):
        raise ValueError(f"The files in {folder} do not describe {N_CLASSES} equal classes.")
    return Flowers("Oxford's file layout", distances, np.arange(n) * N_CLASSES // n, splits)


def chi_squared(histograms: NDArray) -> NDArray:
    return -additive_chi2_kernel(normalize(histograms, norm="l1"))


def load_words(path: Path, context: Context) -> Flowers:
    """Word counts with one split of their own; two more are drawn in the same proportions."""
    words = datasets.load(path.stem, path.parent)
    parts = ("train_idx", "val_idx", "test_idx")
    if not words.extras.keys() >= set(parts):
        raise ValueError(f"{path} should hold {', '.join(parts)}.")
    splits = [tuple(words.extras[part] for part in parts)]
    for seed in (1, 2):
        rest, drawn = np.arange(len(words.y)), []
        for part in splits[0][:2]:
            rows, rest = train_test_split(
                rest, train_size=len(part), stratify=words.y[rest], random_state=seed
            )
            drawn.append(rows)
        splits.append((*drawn, rest))
    distances = {name: context.cached(chi_squared)(view) for name, view in words.views.items()}
    return Flowers("stand-in word counts", distances, words.y, splits)


def load(context: Context) -> Flowers:
    if path := context.find(next(iter(MATRICES))):
        return load_oxford(path.parent)
    if path := context.find(WORDS):
        return load_words(path, context)
    raise MissingDataError(f"it needs {', '.join(MATRICES)} and {SPLITS}, or else {WORDS}")
