"""A Parquet file, or a folder of its parts, as a sheet. Arrow does the parsing."""

import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from lindep._cli.flags import Flags
from lindep._cli.names import match_names
from lindep._cli.paths import blamed
from lindep._cli.sheet import Sheet

_UNNAMED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")
_SETTINGS = {
    "thrift_string_size_limit": 2**31 - 1,
    "thrift_container_size_limit": 2**31 - 1,
    "coerce_int96_timestamp_unit": "us",  # Spark's 9999-12-31 would overflow as nanoseconds.
}


def read_parquet(path: str, flags: Flags) -> Sheet:
    place = Path(path).resolve(strict=True)
    with blamed(path, "Parquet"):
        table = _folder(place) if place.is_dir() else parquet.ParquetFile(place, **_SETTINGS).read()
    pandas = table.schema.pandas_metadata or {}
    # Parquet itself keeps only text categorical.
    described = pandas.get("columns", [])
    coded = {each.get("field_name") for each in described if each["pandas_type"] == "categorical"}
    named = [
        (name, cells.dictionary_encode() if name in coded else cells)
        for name, cells in zip(table.column_names, (c.combine_chunks() for c in table), strict=True)
    ]
    # pandas stores its index last, or a range only in the metadata. In its CSV files it is first.
    for index in pandas.get("index_columns", [])[::-1]:
        if isinstance(index, str):
            named.sort(key=lambda pair: pair[0] != index)
        elif index["name"] and (name := str(index["name"])) not in table.column_names:
            steps = np.arange(index["start"], index["stop"], index["step"])
            is_asked = match_names([flags["id"] or "", *flags.all("words")], [name])
            named[:0] = [(name if is_asked else "", pa.array(steps))] * (len(steps) == len(table))
    named[1:] = [pair for pair in named[1:] if not _UNNAMED_INDEX.fullmatch(pair[0])]
    names = [_UNNAMED_INDEX.sub("", name.strip()) for name, _ in named]
    texts = pa.string_view(), pa.large_string()
    columns = [cells.cast(pa.string()) if cells.type in texts else cells for _, cells in named]
    return Sheet.of(path, names, columns, len(table))


def _folder(place: Path) -> pa.Table:
    """The parts in the order of their numbers, with a column for each folder named KEY=VALUE."""

    def rank(part: Path) -> list[int | str]:
        return [int(x) if i % 2 else x for i, x in enumerate(re.split(r"(\d+)", str(part)))]

    tables = []
    for part in sorted((x.relative_to(place) for x in place.rglob("*") if x.is_file()), key=rank):
        if any(name.startswith(("_", ".")) and "=" not in name for name in part.parts):
            continue  # Spark and Dask keep their own records under such names.
        table = parquet.ParquetFile(place / part, **_SETTINGS).read()
        for key, _, value in (map(unquote, name.partition("=")) for name in part.parts[:-1]):
            if value and key not in table.column_names:
                cell = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, "string")
                table = table.append_column(key, pa.repeat(cell, len(table)))
        tables.append(table)
    return pa.concat_tables(tables, promote_options="permissive")
