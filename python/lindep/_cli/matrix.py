"""A file's matrix of numbers, with a row for each sample, and a choice of its cells."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lindep._cli.sheet import Sheet
from lindep._input.stored import Stored

MOST_GAPS = 1 << 27  # A sparse matrix pays for each missing cell.
_UNSEEN = "0", "."  # PLINK's marks for an allele that no individual of the file has


@dataclass(frozen=True)
class Matrix:
    path: str
    values: Any  # a sparse matrix, or an array that may stay in its file
    names: list[str] | None = None
    alleles: list[str] | None = None  # each variant's two, as in "A G"; the values count the first
    has_width: bool = True  # libsvm states none, as all the columns that a row omits are zero
    columns: np.ndarray | None = None  # those that are chosen, with -1 for a missing one
    swapped: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # places among those

    def only(self, columns: np.ndarray) -> "Matrix":
        def chosen(texts: list[str] | None) -> list[str] | None:
            return texts and [texts[j] if j >= 0 else "" for j in columns.tolist()]

        is_all = len(columns) == self.values.shape[1] and _is_identity(columns)
        texts: Any = {"names": chosen(self.names), "alleles": chosen(self.alleles)}
        return self if is_all else replace(self, columns=columns, **texts)

    def counting(self, fitted: list[str | None]) -> "Matrix":
        """With each variant's count made that of the allele which fit counted."""
        swapped = []
        for j, (pair, theirs) in enumerate(zip(self.alleles or [], fitted, strict=True)):
            if not pair or pair == theirs:
                continue
            if theirs is None:
                raise ValueError(
                    f"{self.path}: the model was not fitted on a .bed file, so it does not tell "
                    "which allele it counts. Give the counts as a table."
                )
            kept, turned = (_agreement(pair.split()[::step], theirs.split()) for step in (1, -1))
            if max(kept, turned) < 0:
                raise ValueError(
                    f"{self.path}: the variant {(self.names or [])[j]!r} has the alleles {pair}, "
                    f"but in fit it had {theirs}. Flip its strand, or remove it and add "
                    "--allow-missing-columns."
                )
            swapped += [j] * (turned > kept)
        if swapped:
            message = f"{self.path}: {len(swapped)} variants list their alleles the other way round"
            warnings.warn(f"{message}, and are counted as in fit.", stacklevel=1)
        return replace(self, swapped=np.array(swapped, int))

    def take(self, rows: np.ndarray) -> Any:
        """The chosen columns of some rows, as the library takes them. Row -1 is missing."""
        values, columns = self.values, self.columns
        is_whole = len(rows) == values.shape[0] and _is_identity(rows)
        if is_whole and columns is None and not len(self.swapped):
            return values
        if sparse.issparse(values):
            return self._take_sparse(rows)
        columns = np.arange(values.shape[1]) if columns is None else columns
        whole = Stored.of(values, self.path)
        stored = whole[rows.clip(0), columns.clip(0)]
        is_plain = min(rows.min(), columns.min()) >= 0 and not len(self.swapped)
        if whole.is_sparse and not is_plain:
            return replace(self, values=whole.load()).take(rows)
        signs = np.where(columns < 0, np.nan, 1)
        signs[self.swapped] = -1
        chosen = stored if is_plain else _Patched(stored, rows < 0, signs)
        return chosen[:, :] if type(values) is np.ndarray and not is_plain else chosen

    def _take_sparse(self, rows: np.ndarray) -> sparse.csr_array:
        """In no time or memory for the columns that are not chosen."""
        cells = sparse.coo_array(self.values.tocsr()[rows.clip(0)])
        keep, places, width = rows[cells.row] >= 0, cells.col, cells.shape[1]
        lacking = np.empty(0, int)
        if (columns := self.columns) is not None:
            order, width, lacking = columns.argsort(), len(columns), np.flatnonzero(columns < 0)
            places = order[np.searchsorted(columns, cells.col, sorter=order).clip(max=width - 1)]
            keep &= columns[places] == cells.col
        absent, present = np.flatnonzero(rows < 0), np.flatnonzero(rows >= 0)
        if (n_gaps := len(absent) * width + len(present) * len(lacking)) > MOST_GAPS:
            raise ValueError(
                f"{self.path} lacks {len(absent)} samples and {len(lacking)} features, which is "
                "too much to mark as missing in a sparse matrix. Leave them out of the other files."
            )
        every = np.arange(width if len(absent) else 0)
        i = np.r_[cells.row[keep], absent.repeat(width), present.repeat(len(lacking))]
        j = np.r_[places[keep], np.tile(every, len(absent)), np.tile(lacking, len(present))]
        data = np.r_[cells.data[keep], np.full(n_gaps, np.nan, np.float32)]
        return sparse.csr_array((data, (i, j)), (len(rows), width))


@dataclass(frozen=True)
class _Patched:
    """An array that gets its missing rows and columns, and its swapped alleles, as it is read."""

    stored: Stored
    is_absent: np.ndarray  # by row
    signs: np.ndarray  # by column: 1, NaN for a missing one, and -1 to count the other allele

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.shape

    @property
    def dtype(self) -> np.dtype:
        return np.dtype("f4" if self.stored.dtype == "f4" else "f8")

    @property
    def chunks(self) -> tuple[int, int] | None:
        return (self.stored.storage.chunk[0], self.shape[1]) if self.stored.is_by_rows else None

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        signs = self.signs[key[1]].astype(self.dtype)
        block = np.asarray(self.stored[key]) * signs + (1 - signs)
        block[self.is_absent[key[0]]] = np.nan
        return block


def _agreement(ours: list[str], theirs: list[str]) -> int:
    """How many alleles are known to be the same, or -1 if one is known to differ."""
    known = [a == b for a, b in zip(ours, theirs, strict=True) if {a, b}.isdisjoint(_UNSEEN)]
    return len(known) if all(known) else -1


def holds_vectors(cells: pa.Array) -> bool:
    return isinstance(cells, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)


def vectors(sheet: Sheet, j: int, width: int = 0) -> Matrix:
    """A column of equally long lists. `width` serves if it has none but missing ones."""
    cells = sheet.columns[j]
    if cells.null_count == len(cells) and width:
        return Matrix(sheet.place(j), np.full((len(cells), width), np.nan))
    if not holds_vectors(cells):
        raise ValueError(f"{sheet.place(j)}: it holds no lists, as it did in fit.")
    lengths, flat = pc.list_value_length(cells).drop_null().unique().to_pylist(), cells.flatten()
    (width, *others), kind = lengths or [0], flat.type
    is_numeric = str(kind).startswith(("int", "uint", "halffloat", "float", "double", "bool"))
    if others or not width or not is_numeric:
        raise ValueError(
            f"{sheet.place(j)}: a view needs equally long lists of numbers, but these hold {kind} "
            f"and have the lengths {sorted(lengths)[:5]}. Leave it out with --ignore."
        )
    dtype = "f4" if kind in (pa.float16(), pa.float32()) else "f8"
    values = np.full((len(cells), width), np.nan, dtype)
    values[~sheet.is_empty(j)] = flat.cast(dtype, False).to_numpy(False).reshape(-1, width)
    return Matrix(sheet.place(j), values)


def _is_identity(positions: np.ndarray) -> bool:
    return np.array_equal(positions, np.arange(len(positions)))
