"""Formats that hold a matrix, each read by its own library, with what they say of the samples."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.io
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from lindep._cli.delimited import read_delimited
from lindep._cli.flags import Flags
from lindep._cli.matrix import Matrix
from lindep._cli.paths import blamed, companions, unpacked
from lindep._cli.sheet import Sheet

OWN_LABELS = "libsvm label"  # the name of the column that holds them


def _described(
    matrix: Matrix, about: dict[str, Any], is_upright: bool = True
) -> tuple[Sheet, Matrix]:
    """With a sheet of what the file says of its samples. Their IDs have no heading."""
    values = matrix.values
    if len(values.shape) != 2 or 0 in values.shape or values.dtype.kind not in "biuf":
        raise ValueError(
            f"{matrix.path} must be a matrix of numbers: {values.dtype}, {values.shape}."
        )
    columns = [pa.array(cells, from_pandas=True) for cells in about.values()]
    columns = [x.cast(pa.string()) if x.type == pa.large_string() else x for x in columns]
    sheet = Sheet.of(matrix.path, [*about], columns, values.shape[0])
    return replace(sheet, must_turn=False if is_upright else None, annotations=[*about]), matrix


def _read_npy(path: str, flags: Flags) -> tuple[Sheet, Matrix]:
    with blamed(path, ".npy"):
        values = np.lib.format.open_memmap(path, mode="r")
    return _described(Matrix(path, values), {}, is_upright=False)


def _read_npz(path: str, flags: Flags) -> tuple[Sheet, Matrix]:
    with blamed(path, "scipy.sparse.save_npz"):
        values = sparse.load_npz(path)
        if values.format in ("csr", "csc", "bsr"):  # SciPy would trust their indices.
            values.check_format(full_check=True)
    return _described(Matrix(path, sparse.csr_array(values)), {}, is_upright=False)


def _read_matrix_market(path: str, flags: Flags) -> tuple[Sheet, Matrix]:
    with blamed(path, "Matrix Market"), unpacked(path) as file:
        values = scipy.io.mmread(file)
    values = sparse.csr_array(values) if sparse.issparse(values) else values
    if not (beside := companions(path)):
        return _described(Matrix(path, values), {}, is_upright=False)
    if len(beside) == 1:
        raise ValueError(f"{path} has {beside[0].name} beside it, but needs features and barcodes.")
    lists = Flags({"header": "0", "delimiter": "tab"})
    features, barcodes = (read_delimited(str(place), replace(lists, found={})) for place in beside)
    features, barcodes = (each.only_rows(~each.empty_rows()) for each in (features, barcodes))
    if values.shape != (listed := (len(features.row_numbers), len(barcodes.row_numbers))):
        raise ValueError(
            f"{path} has the shape {values.shape}, but {beside[0].name} and {beside[1].name} "
            f"list {listed[0]} features for its rows and {listed[1]} barcodes for its columns."
        )
    names = features.text(min(len(features.names) - 1, 1)).to_pylist()  # The symbol follows the ID.
    return _described(Matrix(path, values.T, names), {"": barcodes.text(0)})


def _read_libsvm(path: str, flags: Flags) -> tuple[Sheet, Matrix]:
    with blamed(path, "libsvm"), unpacked(path) as file:
        values, labels, queries = load_svmlight_file(file, zero_based=True, query_id=True)
    has_zero = bool(values.nnz) and values.indices.min() == 0
    if (base := flags["base"]) is None:
        if flags.headings is not None and not has_zero:
            raise ValueError(
                f"{path} does not show whether its indices begin at 0 or at 1, and the model was "
                "not fitted on a libsvm file. Add --base 0 or --base 1."
            )
        base = flags.found["base"] = int(not has_zero)
    if int(base):
        if has_zero:
            warnings.warn(f"{path}: left out the index 0, as the base is 1.", stacklevel=1)
        values.resize((values.shape[0], max(values.shape[1], 2)))
        values = values[:, 1:]
    about = {OWN_LABELS: labels} | ({"qid": queries} if len(queries) == len(labels) else {})
    return _described(Matrix(path, sparse.csr_array(values), has_width=False), about)


def _read_anndata(path: str, flags: Flags) -> tuple[Sheet, Matrix]:
    import anndata

    Path(path).stat()
    with blamed(path, "AnnData"), warnings.catch_warnings(action="ignore"):  # about repeated names
        data = anndata.read_h5ad(path, backed="r")
        if "X" not in data.file:
            raise ValueError("it has no matrix X.")
        values = data.X
    about = {"": data.obs_names.tolist()} | {str(x): cells.array for x, cells in data.obs.items()}
    return _described(Matrix(path, values, list(map(str, data.var_names))), about)


@dataclass(frozen=True)
class _Genotypes:
    """A .bed file as an array, of which only the blocks that are asked for are read."""

    bed: Any
    shape: tuple[int, int]
    dtype = np.dtype("f4")

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        return self.bed.read(key, self.dtype, num_threads=1)


def _read_plink(path: str, flags: Flags) -> tuple[Sheet, Matrix]:
    from bed_reader import open_bed

    with blamed(path, "PLINK 1"):
        bed = open_bed(Path(path))
        own = {name: cells.tolist() for name, cells in bed.properties.items()}
        values = _Genotypes(bed, bed.shape)
        values[:1, :1]  # Reading checks the file's size.
    places = zip(own["sid"], own["chromosome"], own["bp_position"], strict=True)
    names = [f"{chromosome}:{at}" if name == "." else name for name, chromosome, at in places]
    alleles = [f"{a} {b}".upper() for a, b in zip(own["allele_1"], own["allele_2"], strict=True)]
    # The format marks an unknown sex by 0, and an unknown status by 0 or -9.
    about = {"": own["iid"], "FID": own["fid"], "sex": [x or None for x in own["sex"]]}
    about["FID_IID"] = list(map("{}_{}".format, own["fid"], own["iid"]))
    gaps = {"-9", "NA"} | ({"0"} if set(own["pheno"]) <= {"-9", "NA", "0", "1", "2"} else set())
    about["phenotype"] = pa.array([None if x in gaps else x for x in own["pheno"]], pa.string())
    return _described(Matrix(path, values, names, alleles), about)


READERS: dict[str, Callable[[str, Flags], tuple[Sheet, Matrix]]] = {
    "npy": _read_npy,
    "npz": _read_npz,
    "mtx": _read_matrix_market,
    "libsvm": _read_libsvm,
    "h5ad": _read_anndata,
    "bed": _read_plink,
}
