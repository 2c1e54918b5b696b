"""What a path says: its format, its compression, and the files that belong with it."""

import bz2
import gzip
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_PACKERS: dict[str, Any] = {".gz": gzip, ".bgz": gzip, ".bz2": bz2, ".xz": lzma}
_ALIASES = {"pq": "parquet", "svm": "libsvm", "svmlight": "libsvm"}


def file_of(path: str) -> str:
    """A path without the sheet that it may name, as in book.xlsx#Sheet."""
    book, _, _ = path.lower().partition(".xlsx#")
    return path if path.lower().endswith(".xlsx") else path[: len(book) + len(".xlsx")]


def format_of(path: str) -> str:
    """The suffix in front of any that tells the compression, without its dot."""
    name = re.sub(r"\.(gz|gzip|bgz|bz2|xz)$", "", Path(file_of(path)).name.lower())
    return _ALIASES.get(suffix := Path(name).suffix[1:], suffix)


def companions(path: str) -> list[Path]:
    """The files that name a matrix's features and its samples, in that order."""
    place = Path(path)
    if format_of(path) == "bed":
        return [place.with_suffix(".bim"), place.with_suffix(".fam")]
    prefix, is_10x, _ = place.name.partition("matrix.mtx")
    found = []
    for kinds in [("features", "genes"), ("barcodes",)] if is_10x else []:
        names = [f"{prefix}{kind}.tsv{packed}" for kind in kinds for packed in ("", ".gz")]
        found += [x for x in map(place.with_name, names) if x.exists()][:1]
    return found


def unpacked(path: str) -> Any:
    """The file, open for reading bytes."""
    packer = _PACKERS.get(Path(path).suffix.lower())
    return packer.open(path) if packer else open(path, "rb")


@contextmanager
def blamed(path: str, kind: str) -> Iterator[None]:
    """Name the file in whatever a format's library raises."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ImportError | MemoryError) or getattr(error, "filename", None):
            raise
        raise ValueError(f"{path} is not a whole {kind} file: {error}") from error
