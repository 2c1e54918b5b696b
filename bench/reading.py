"""Time the command's CSV reader beside pandas.read_csv, on a wide table in four forms."""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import polars as pl

from bench import _report
from lindep._cli.inputs import read_training
from lindep._cli.main import parse


def seconds(work) -> float:
    start = process_time()
    work()
    return process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--columns", type=int, default=20_000)
    size = parser.parse_args()
    rng = np.random.default_rng(0)
    X = rng.normal(size=(size.rows, size.columns)).round(4)
    gappy = np.where(rng.random(X.shape) < 0.02, np.nan, X)
    by_number = [str(i) for i in range(size.rows)]
    german = {"separator": ";", "decimal_comma": True}
    forms = {  # the table, and the options of its writer, of pandas and of the command
        "Plain": (pl.from_numpy(X), {}, {}, []),
        "2% NA": (pl.from_numpy(gappy).fill_nan(None), {"null_value": "NA"}, {}, []),
        "Decimal commas": (pl.from_numpy(X), german, {"sep": ";", "decimal": ","}, []),
        "Features in rows": (pl.from_numpy(X.T, by_number, orient="row"), {}, {}, ["--transpose"]),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path, labels = Path(folder, "table.csv"), Path(folder, "labels.csv")
        pl.DataFrame({"id": by_number, "y": np.arange(size.rows) % 2}).write_csv(labels)
        command = ["compare", str(path), "--labels", str(labels), "--id", "id", "--target", "y"]
        for name, (table, writing, reading, flags) in forms.items():
            table.with_row_index("id").write_csv(path, **writing)
            theirs = seconds(partial(pd.read_csv, path, **reading))
            ours = seconds(partial(read_training, parse([*command, *flags, "-q"])))
            figures = {"pandas, s": theirs, "lindep, s": ours, "Ratio": ours / theirs}
            rows.append({"File": name} | {key: f"{x:.2f}" for key, x in figures.items()})
    print(_report.table(rows))


if __name__ == "__main__":
    main()
