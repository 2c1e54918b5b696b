"""GCT's expression tables, whose second line says which cells are the matrix."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._cli.paths import blamed
from lindep._cli.sheet import Sheet


def from_gct(sheet: Sheet, sizes: list[str]) -> Sheet:
    """`sizes` count the features, the samples and, from version 1.3, the annotations of each."""
    with blamed(sheet.path, "GCT"):
        n_features, n_samples, of_features, of_samples = [*map(int, sizes), 1, 0][:4]
        stated = of_samples + n_features, 1 + of_features + n_samples
        shape = int(np.sum(~sheet.empty_rows())), 1 + sum(map(bool, sheet.names[1:]))
        if stated != shape:
            raise ValueError(f"line 2 calls for {stated} rows and columns, but it has {shape}.")
    describes = pa.array(np.arange(len(sheet.row_numbers)) < of_samples)
    gaps = (pc.and_(describes, pc.equal(cells, "-666")) for cells in sheet.columns)  # cmapPy's
    columns = [pc.if_else(gap, "", x) for gap, x in zip(gaps, sheet.columns, strict=True)]
    annotations = sheet.text(0)[:of_samples].to_pylist()
    sheet = replace(sheet, columns=columns, must_turn=True, annotations=annotations)
    return sheet.without(range(1, 1 + of_features))
