"""The compiled core. Labels are class indices, and NaN is a missing value."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import sparray, spmatrix

Floats: TypeAlias = NDArray[np.float64]
# Two-dimensional float32 or float64: an array of any strides, or CSR or CSC without duplicates.
# Scores of shape (n, K, L) are passed as a dense (n, K * L) matrix of probabilities.
Matrix: TypeAlias = NDArray[np.floating] | sparray | spmatrix
Label: TypeAlias = int | float | bool | str

class TooLargeError(MemoryError, ValueError): ...

class LinearProgram:
    """Minimise cost @ x over the column and row bounds; the matrix is in CSC form."""

    cost: Floats
    col_lower: Floats
    col_upper: Floats
    row_lower: Floats
    row_upper: Floats
    starts: NDArray[np.int32]
    indices: NDArray[np.int32]
    values: Floats

# (program, starting basis or None, should_stop) -> (column values, row duals), or None if unsolved.
Backend: TypeAlias = Callable[
    [LinearProgram, tuple[list[int], list[int]] | None, Callable[[], bool]],
    tuple[ArrayLike, ArrayLike] | None,
]

class Control:
    def __init__(
        self,
        *,
        n_threads: int,
        max_time: float | None,
        progress: Callable[[str, float], None] | None,
        log: Callable[[str], None] | None = None,
        backend: Backend,
    ) -> None: ...

class DensityOptions:
    def __init__(
        self,
        *,
        bandwidth: Literal["auto", "pooled", "normal", "diffusion"] | Floats,
        kernel: Literal["gaussian", "epanechnikov", "box", "triangle"],
        shrinkage: float | None,  # None is "auto"
        leave_one_out: bool | None,
        exact: bool,
        ranks: bool | None = None,
        hold: bool | None = None,
        centre: bool | None = None,
        categorical: Sequence[int] = (),
    ) -> None: ...

class FusionOptions:
    def __init__(
        self,
        *,
        path: Sequence[tuple[float | None, float | None]],  # (nu, max_deviation); None is "auto"
        link: Literal["auto", "linear", "log"],
        solver: Literal["highs", "highs-vertex", "highs-full", "interior-point"],
        tol: float,
        class_weight: ArrayLike | None,  # one factor per class, on the slack costs and the shares
        vertex: bool = True,  # whether "highs" finishes a refined point that is already certified
        signed_weights: bool | None = None,
    ) -> None: ...

class Densities:
    """Pickled as a call of this class, by this name, on the bytes of the model format."""

    bandwidths: Floats  # (L, K)
    n_fallbacks: int  # (class, feature) cells in which the diffusion rule found no root
    on_ranks: bool
    def __init__(self, saved: bytes) -> None: ...
    def transform(self, X: Matrix, control: Control) -> Floats: ...  # (n, K, L)

report_fields: tuple[str, ...]  # the attributes of Model.report

class Model:
    """Pickled as a call of this class, by this name, on the bytes of the model format."""

    weights: Floats  # (L, K)
    importances: Floats  # one for each column of the input, or none
    log_priors: Floats  # (L,), log(L * share)
    intercept: Floats  # (L,), the temperature times the sum of log(L * share) and the offset
    source_weights: list[float]  # a blend's; otherwise empty
    outputs: list[tuple[str, int]]  # each of a blend's sources: its kind and its number of columns
    temperature: float
    margin: float
    nu: float
    max_deviation: float
    link: str
    report: SimpleNamespace
    densities: Densities | None
    def __init__(self, saved: bytes) -> None: ...
    def scores(self, X: Matrix, control: Control) -> Floats: ...  # (n, L), with the intercept
    def probabilities(self, X: Matrix, control: Control) -> Floats: ...  # (n, L)
    def log_likelihood_ratios(self, X: Matrix, control: Control) -> Floats: ...  # (n,)
    def contributions(self, X: Matrix, control: Control) -> Floats: ...  # (n, K, L), without it
    def calibrated(
        self, scores: Floats, labels: ArrayLike, weights: ArrayLike | None
    ) -> Model: ...  # a copy whose temperature fits held-out scores, given without priors

class Pool:
    """Pickled as a call of this class, by this name, on the bytes of the model format."""

    members: list[tuple[int, str, float]]  # each one's view (-1 if joint), kernel and temperature
    joint_weights: Floats  # (views,)
    def __init__(self, saved: bytes) -> None: ...
    def evaluate(
        self, X: Matrix, control: Control, joint_terms: bool = False
    ) -> Floats: ...  # (n, members, L) probabilities, or (n, joint members, views, L) logits
    def importances(self, factors: Floats) -> Floats: ...  # from one per member, to one per column

def fit_pool(
    X: Matrix,
    labels: ArrayLike,
    n_classes: int,
    sample_weight: ArrayLike | None,
    *,
    views: list[np.ndarray],
    categorical: ArrayLike,
    groups: ArrayLike,  # a number per row, or none
    splits: list[tuple[np.ndarray, np.ndarray]],  # or none, to leave out each row or group
    max_centres: int = 0,  # 0 is automatic
    control: Control,
) -> tuple[Pool, Floats]: ...  # with the (n, members, L) held-out probabilities
def fit_densities(
    X: Matrix,
    labels: ArrayLike,
    n_classes: int,
    sample_weight: ArrayLike | None,
    options: DensityOptions,
    control: Control,
    *,
    posteriors: bool,  # also return the training rows' (n, K, L) posteriors
) -> tuple[Densities, Floats | None]: ...
def fit_features(
    X: Matrix,
    labels: ArrayLike,
    n_classes: int,
    sample_weight: ArrayLike | None,
    density: DensityOptions,
    fusion: FusionOptions,
    control: Control,
) -> list[Model]: ...  # one model per point of the path, each warm-started from the last
def fit_scores(
    scores: Matrix,
    labels: ArrayLike,
    n_classes: int,
    sample_weight: ArrayLike | None,
    fusion: FusionOptions,
    control: Control,
    source_priors: Literal["equal", "fit"] = "equal",
) -> list[Model]: ...
def fit_outputs(
    X: Matrix,
    labels: ArrayLike,
    n_classes: int,
    sample_weight: ArrayLike | None,
    sources: list[tuple[str, int, float | None]],  # kind, number of columns, pinned weight
    only_class: int,  # of two: the one that a source of one column scores
    fusion: FusionOptions,
    control: Control,
) -> list[Model]: ...
def fit_temperature(
    scores: Floats, labels: ArrayLike, weights: ArrayLike | None
) -> float: ...  # for (n, L) logits, by log loss
def assemble(
    scores: Matrix,
    labels: ArrayLike,
    n_classes: int,
    sample_weight: ArrayLike | None,
    nu: float,
    max_deviation: float,
) -> LinearProgram: ...
def assemble_boosting(
    scores: Floats,  # (J, K, L), centred
    labels: ArrayLike,
    costs: ArrayLike,  # (J,), of the slacks
    budget: float,  # the margin's reward
    rows: NDArray[np.bool],  # (J, L): the rivals that each sample faces
    weights: NDArray[np.bool],  # (L, K), or (1, K) if the classes share them: those in the LP
    control: Control,
) -> LinearProgram: ...
def squared_distance_correlations(
    columns: Floats,  # (features, samples)
    widths: Sequence[int],
    bias_corrected: bool,
    control: Control,
) -> Floats: ...  # (views, views)
def save(
    path: str,
    model: Model,
    n_columns: int,  # of X, with those in no view; for LCDM, the number of sources
    labels: list[Label],
    unsigned: bool,
    sources: list[str],
    views: Sequence[tuple[str, Sequence[int]]],
    metadata: dict[str, str],
    levels: dict[int, list[str]],
    pool: Pool | None = None,  # if there is one, the model is its combiner
) -> None: ...
def load(
    path: str,
) -> tuple[
    Model,
    int,
    list[Label],
    list[str],
    list[tuple[str, list[int]]],
    dict[str, str],
    dict[int, list[str]],
    Pool | None,
]: ...  # as given to save
def cgroup_cpus() -> float: ...  # the tightest quota of the process's group and its ancestors
def use_blas(capsules: dict[str, object], limit_worker: Callable[[], object] | None) -> None: ...
def instruction_sets() -> list[str]: ...  # those this processor has, the best last
def use_instruction_set(name: str) -> None: ...
