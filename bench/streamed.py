"""Fit LFDM to a sparse Dask array of a million rows by a million columns, on a local cluster."""

import sys
from time import perf_counter

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from scipy import sparse

from bench import _report
from lindep import LFDMClassifier
from lindep._platform import peak_bytes

N_CLASSES, N_WORDS, CHUNK = 10, 125, 10_000


def words(n_rows: int, n_features: int, seed: int) -> tuple[da.Array, np.ndarray]:
    """Counts under Zipf's law, with about 100 filled cells a row, and their labels.

    One word in thirty is moved by a step that depends on the class. A chunk is drawn when read.
    """

    def draw(block_info):
        rows = np.arange(*block_info[None]["array-location"][0])
        rng, shape = np.random.default_rng([seed, rows[0]]), (len(rows), N_WORDS)
        ranks = (n_features ** rng.random(shape)).astype(np.int32)
        ranks += (rng.random(shape) < 1 / 30) * (37 * (rows[:, None] % N_CLASSES + 1))
        cells = np.ones(ranks.size, "f4"), ranks.ravel() % n_features
        starts = N_WORDS * np.arange(len(rows) + 1)
        (block := sparse.csr_matrix((*cells, starts), (len(rows), n_features))).sum_duplicates()
        return block

    chunks = da.core.normalize_chunks((CHUNK, -1), (n_rows, n_features))
    meta = sparse.csr_matrix((0, 0), dtype="f4")
    return da.map_blocks(draw, chunks=chunks, meta=meta), np.arange(n_rows) % N_CLASSES


def measure(client: Client, n_rows: int, n_features: int) -> dict:
    X, y = words(n_rows, n_features, seed=1)
    start = perf_counter()
    model = LFDMClassifier().fit(X, y)
    return {
        "rows": n_rows,
        "seconds": perf_counter() - start,
        "in_lp": n_rows - model.report_.n_summed,
        "accuracy": model.score(*words(min(n_rows, 20_000), n_features, seed=2)),
        "client_bytes": peak_bytes(),
        "worker_bytes": list(client.run(peak_bytes).values()),
    }


def cells(run: dict) -> dict[str, str]:
    return {
        "Rows": f"{run['rows']:,}",
        "Rows in the LP": f"{run['in_lp']:,}",
        "Fit, s": _report.figure(run["seconds"]),
        "Accuracy": f"{run['accuracy']:.1%}",
        "Client, GiB": f"{run['client_bytes'] / 2**30:.2f}",
        "Workers, GiB": ", ".join(f"{size / 2**30:.2f}" for size in run["worker_bytes"]),
    }


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[40_000, 250_000, 500_000, 10**6])
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args(argv)
    heights, width = ([2000], 3000) if arguments.quick else (sorted(arguments.rows), 10**6)
    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "2GiB"}
    with (
        LocalCluster(n_workers=arguments.workers, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        runs = [measure(client, n_rows, width) for n_rows in heights]
    _report.publish("streamed", _report.table([*map(cells, runs)]), {"runs": runs}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
