"""The compiled core. Labels are class indices, and NaN is a missing value."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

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
        warn: Callable[[str], None] | None = None,
    ) -> None: ...

class Layout:
    """A model's names. `columns` are those of the `n_inputs` that it reads."""

    n_inputs: int
    columns: NDArray[np.int32]
    labels: list[Label]
    inputs: list[str]
    sources: list[str]
    views: dict[str, range | NDArray[np.int32]]
    levels: dict[int, list[str]]
    times: dict[int, str]
    def __init__(
        self,
        n_inputs: int,
        columns: ArrayLike,
        labels: list[Label],
        unsigned: bool,
        inputs: Sequence[str],
        sources: Sequence[str],
        views: dict[str, range | np.ndarray],
        levels: dict[int, list[str]],
        times: dict[int, str],
    ) -> None: ...

# (X, the logits of the user's members or None, control). X has all the columns, or those read.
Prediction: TypeAlias = Callable[[Matrix, Floats | None, Control], Any]

class Model:
    layout: Layout
    metadata: dict[str, str]
    methods: tuple[str, str]  # what the sources are and, for members, what fuses them
    outputs: list[tuple[str, int]]  # a combiner's sources: the kind and the number of columns
    members: list[tuple[int, float]]  # the view, or -1 for all, and the temperature
    n_sources: int
    has_votes: bool
    dense_columns: NDArray[np.int32]  # those that a model with votes reads in another way
    weights: Floats
    source_weights: list[float]
    intercept: Floats
    importances: tuple[int, Any, Floats]  # the columns of X; those that count; their shares
    link: str
    temperature: float
    margin: float
    nu: float
    max_deviation: float
    report: dict[str, Any]
    bandwidths: Floats
    on_ranks: bool
    n_fallbacks: int
    scores: Prediction
    probabilities: Prediction
    labels: Prediction
    log_likelihood_ratios: Prediction
    novelty: Prediction
    def prediction_sets(
        self, X: Matrix, outside: Floats | None, control: Control, coverage: float, /
    ) -> NDArray[np.uint8]: ...
    source_probabilities: Prediction
    explain: Prediction  # the terms by source, and by view
    explain_columns: Prediction  # by source, and by each column that is read
    contributions: Prediction  # by view
    def explain_cells(self, X: Any, control: Control) -> tuple[np.ndarray, np.ndarray, Floats]: ...
    def favoured_classes(self, place: int) -> list[int]: ...
    def __init__(self, saved: bytes) -> None: ...
    @staticmethod
    def load(path: str) -> Model: ...
    def save(self, path: str, metadata: dict[str, str]) -> None: ...
    def to_bytes(self, metadata: dict[str, str]) -> bytes: ...
    def combiner(self) -> Model: ...

Splits: TypeAlias = Sequence[tuple[np.ndarray, np.ndarray]]

class Job:
    """The data and the settings of one fit. None is "auto"."""

    def __init__(
        self, X: Matrix, layout: Layout, labels: ArrayLike, weights: ArrayLike | None, /
    ) -> None: ...
    def set_fusion(
        self,
        *,
        path: Sequence[tuple[float | None, float | None]],
        link: str,
        solver: str,
        tol: float | None,
        class_weight: ArrayLike | None,
        balanced: bool,
        calibrate: bool,
        make_folds: Callable[[], Splits],  # It is called if the settings need folds.
    ) -> None: ...
    def set_densities(
        self,
        *,
        bandwidth: str | Floats,
        kernel: Literal["gaussian", "epanechnikov", "box", "triangle"],
        shrinkage: float | None,
        leave_one_out: bool | None,
        exact: bool,
        ranks: bool | None,
        hold: bool | None,
        centre: bool | None,
        signed_weights: bool | None,
    ) -> None: ...
    def set_members(
        self,
        *,
        outside_views: Sequence[int],
        pooled_views: Sequence[int],
        splits: Splits,
        combiner: str,
        max_centres: int = 0,
    ) -> None: ...
    def set_outside(self, logits: Floats, column_shares: Sequence[Floats], /) -> None: ...
    def set_outputs(
        self, sources: Sequence[tuple[str, int, float | None]], only_class: int, max_sources: int, /
    ) -> None: ...
    def set_selection(self, *, max_features: int | None, groups: ArrayLike) -> None: ...
    def set_sums(self, n_rows: int, /) -> None: ...
    def set_priors(self, priors: str, /) -> None: ...
    def check(self, control: Control, /) -> None: ...
    def check_outputs(self, control: Control, /) -> None: ...
    def fit(
        self, control: Control, /
    ) -> tuple[Model, list[tuple[float, float, float]], str, Floats]:
        """Also each setting's accuracy, deviation and log loss; the folds' status; and any held-out
        probabilities."""
    def fit_path(self, control: Control, vertex: bool, /) -> list[Model]: ...
    def fit_posteriors(self, control: Control, wants_posteriors: bool, /) -> tuple[Model, Any]: ...
    def fit_members(self, control: Control, /) -> tuple[Model, Floats]: ...
    def assemble(self, nu: float, max_deviation: float, control: Control, /) -> LinearProgram: ...

all_features: int
sparse_fill: float

def measure(block: Matrix, *screen: Any) -> NDArray[np.float32]: ...  # (columns, 4)

report_fields: tuple[str, ...]

def usual_spelling(text: bytes, /) -> bytes: ...
def replace_file(path: str, data: bytes, /) -> None: ...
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

# For older pickles.
def named(model: Model, layout: Layout, /) -> Model: ...
def join_members(layout: Layout, *parts: Any) -> Model: ...
def join_steps(members: Model, combiner: Model, priors: Any, importances: Any, /) -> Model: ...
def cell_mass(weights: Floats, lengths: NDArray[np.int32], /) -> Floats: ...
def require_memory(n_bytes: float, work: str, remedy: str, /) -> None: ...
def cgroup_cpus() -> float: ...  # the tightest quota of the process's group and its ancestors
def use_blas(capsules: dict[str, object], limit_worker: Callable[[], object] | None) -> None: ...
def instruction_sets() -> list[str]: ...  # those this processor has, the best last
def use_instruction_set(name: str) -> None: ...
