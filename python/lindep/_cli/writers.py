"""Writing results. A file is replaced whole or not at all."""

import csv
import gzip
import io
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lindep import _core
from lindep._input.levels import is_number
from lindep._platform import is_stream

_PARQUET_SUFFIXES = ".parquet", ".pq", ".parquet.gzip"
_FORMULA = re.compile(r"'*[=+\-@].", re.DOTALL)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and guarded(text[1:]) == text else text


def check_suffix(path: str) -> None:
    """Refuse a name that promises another format than `write_table` would give it."""
    name = Path(path).name.lower()
    is_text = Path(name.removesuffix(".gz")).suffix in ("", ".csv", ".tsv", ".txt")
    if not (is_text or name.endswith((".xlsx", *_PARQUET_SUFFIXES)) or is_stream(path)):
        raise ValueError(
            f"Cannot write {path}: a table's suffix is .csv or .tsv, also with .gz, or .parquet or "
            ".xlsx."
        )


def write_table(columns: Mapping[str, Sequence[Any]], path: str | None) -> None:
    """Write in the format that the suffix names, by default CSV; without a path, print."""
    name = (path or "").lower()
    if name.endswith(_PARQUET_SUFFIXES):
        data = _parquet(columns)
    elif name.endswith(".xlsx"):
        data = _workbook(columns)
    else:
        data = _delimited(columns, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",").encode()
    write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data, path)


def write_bytes(data: bytes, path: str | Path | None) -> None:
    sys.stdout.flush()
    if path is None:
        sys.stdout.buffer.write(data)
    elif is_stream(path):
        with open(path, "ab") as file:  # The shell may have opened a file to add to it.
            file.write(data)
    else:
        _core.replace_file(os.fspath(path), data)


def _rows(columns: Mapping[str, Sequence[Any]]) -> list[Sequence[Any]]:
    return [list(columns), *zip(*columns.values(), strict=True)]


def _delimited(columns: Mapping[str, Sequence[Any]], delimiter: str) -> str:
    # The csv module quotes a carriage return only if its own lines end in one.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)
    writer.writerows([guarded(x) if isinstance(x, str) else x for x in r] for r in _rows(columns))
    return "".join(line[:-2] + "\n" for line in lines)


def _parquet(columns: Mapping[str, Sequence[Any]]) -> bytes:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(dict(columns)), data := io.BytesIO())
    return data.getvalue()


def _workbook(columns: Mapping[str, Sequence[Any]]) -> bytes:
    import openpyxl

    rows, book = _rows(columns), openpyxl.Workbook()
    if len(rows) > 1 << 20:
        raise ValueError(f"A spreadsheet cannot hold {len(rows)} rows. Write CSV or Parquet.")
    for i, row in enumerate(rows, 1):
        for j, value in enumerate(row, 1):
            if isinstance(value, str) and _NOT_IN_XML.search(value):
                raise ValueError(
                    f"A workbook cannot hold the control character in {value!r}. Write CSV or "
                    "Parquet."
                )
            cell = book.active.cell(i, j, value)
            if isinstance(value, str):
                cell.value = value.replace("\r", "_x000D_")  # XML would make it a line feed.
                cell.data_type = "s"  # and not a formula
    book.save(data := io.BytesIO())
    return data.getvalue()
