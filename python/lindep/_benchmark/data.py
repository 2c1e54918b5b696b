"""What is fitted: generated features of any size, or a user's own."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.model_selection import train_test_split
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import check_classification_targets

N_FACTORS = 64
_RUN = 50
_BLOCK = 1000  # Columns that are drawn together, so that nothing as large as X exists beside it.


class Data(Protocol):
    def rows(self, held_out: bool) -> tuple[Any, np.ndarray]:
        """The training rows or the held-out ones, and their labels."""


@dataclass(frozen=True)
class Synthetic:
    """Log-normal float32 features that share 64 factors, so they are skewed and dependent."""

    n_features: int
    n_samples: int = 1000
    n_classes: int = 10
    n_held_out: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.n_features, self.n_held_out) < 1:
            raise ValueError("The benchmark needs at least one feature and one held-out row.")
        if not 2 <= self.n_classes <= self.n_samples:
            raise ValueError(
                "The benchmark needs at least two classes and a row for each; got "
                f"{self.n_classes} classes and {self.n_samples} rows."
            )

    def rows(self, held_out: bool = False) -> tuple[np.ndarray, np.ndarray]:
        shared = np.random.default_rng([self.seed, 0]).standard_normal
        own = np.random.default_rng([self.seed, 1 + held_out]).standard_normal
        y = np.arange(self.n_held_out if held_out else self.n_samples) % self.n_classes
        factors = 0.4 * shared((self.n_classes, N_FACTORS))[y] + own((len(y), N_FACTORS))
        factors = (factors / np.sqrt(N_FACTORS)).astype(np.float32)
        X = np.empty((len(y), self.n_features), np.float32)
        for first in range(0, self.n_features, _BLOCK):
            block = X[:, first : first + _BLOCK]
            signal = factors @ shared((N_FACTORS, block.shape[1]), np.float32)
            np.exp((signal + own(block.shape, np.float32)) / 2, out=block)
        return X, y


@dataclass(frozen=True)
class Planted(Synthetic):
    """Normal features, correlated in runs of 50. Only a few have class means, 0.8 apart."""

    n_informative: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.n_informative <= self.n_features:
            raise ValueError(
                f"{self.n_informative} of {self.n_features} features cannot be informative."
            )

    def rows(self, held_out: bool = False) -> tuple[np.ndarray, np.ndarray]:
        shared = np.random.default_rng([self.seed, 0])
        own = np.random.default_rng([self.seed, 1 + held_out]).standard_normal
        y = np.arange(self.n_held_out if held_out else self.n_samples) % self.n_classes
        X = np.empty((len(y), self.n_features), np.float32)
        for first in range(0, self.n_features, _RUN):
            run = X[:, first : first + _RUN]
            run[:] = 0.8 * own(run.shape, np.float32) + 0.6 * own((len(y), 1), np.float32)
        means = shared.choice([-0.4, 0.4], (self.n_classes, self.n_informative))
        means[1] = -means[0] if self.n_classes == 2 else means[1]
        X[:, shared.choice(self.n_features, self.n_informative, replace=False)] += means[y]
        return X, y


@dataclass(frozen=True)
class Counts(Synthetic):
    """Sparse counts of words under Zipf's law. One word in seven is of its class's own topic."""

    n_words: int = 150  # in a usual row

    def rows(self, held_out: bool = False) -> tuple[Any, np.ndarray]:
        topics = np.random.default_rng([self.seed, 0]).integers(2000, size=self.n_classes)
        own = np.random.default_rng([self.seed, 1 + held_out])
        y = np.arange(self.n_held_out if held_out else self.n_samples) % self.n_classes
        lengths = np.ceil(own.lognormal(np.log(self.n_words), 0.6, len(y))).astype(int)
        rows = np.repeat(np.arange(len(y), dtype=np.int32), lengths)
        ranks = 10 * (1 + self.n_features / 10) ** own.random(len(rows)) - 10
        shifts = np.where(own.random(len(rows)) < 1 / 7, topics[y[rows]], 0)
        words = ((ranks + shifts) % self.n_features).astype(np.int32)
        cells = np.ones(len(rows), np.float32), (rows, words)
        return sparse.csr_array(cells, (len(y), self.n_features)), y


class Given:
    """A matrix of numbers, which may be sparse or have NaN, with a share of each class held out."""

    def __init__(self, X: Any, y: ArrayLike, held_out: float = 0.25, seed: int = 0) -> None:
        X, y = check_X_y(
            X, y, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite="allow-nan"
        )
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("The benchmark needs at least two classes.")
        if sparse.issparse(X):  # liblinear takes 32-bit indices only.
            X = sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)
        parts = train_test_split(X, labels, test_size=held_out, stratify=labels, random_state=seed)
        self._parts = [(parts[0], parts[2]), (parts[1], parts[3])]

    def rows(self, held_out: bool = False) -> tuple[Any, np.ndarray]:
        return self._parts[held_out]
