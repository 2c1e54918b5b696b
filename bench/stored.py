"""Fit a Dask array of up to ten million features, which is never whole, on a local cluster."""

import sys
from time import perf_counter

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from bench import _report
from lindep import LCDMClassifier, LFDMClassifier
from lindep._platform import peak_bytes

N_CLASSES, N_INFORMATIVE, CHUNK = 10, 100, 4000
CLASSIFIERS = {"lfdm": LFDMClassifier, "lcdm": LCDMClassifier}


def planted(n_rows: int, n_features: int, seed: int) -> tuple[da.Array, np.ndarray, np.ndarray]:
    """Normal noise, its labels, and the columns whose class means are 0.8 apart.

    A chunk is drawn whenever it is read. Another seed gives other rows of the same problem.
    """
    rng, y = np.random.default_rng(0), np.arange(n_rows) % N_CLASSES
    informative = rng.choice(n_features, N_INFORMATIVE, replace=False)
    means = rng.choice([-0.4, 0.4], (N_CLASSES, N_INFORMATIVE))

    def draw(block_info):
        first, end = block_info[None]["array-location"][1]
        block = np.random.default_rng([seed, first]).standard_normal((n_rows, end - first), "f4")
        here = (first <= informative) & (informative < end)
        block[:, informative[here] - first] += means[:, here][y]
        return block

    chunks = da.core.normalize_chunks((-1, CHUNK), (n_rows, n_features))
    return da.map_blocks(draw, chunks=chunks, meta=np.empty((0, 0), "f4")), y, informative


def measure(client: Client, method: str, n_rows: int, n_features: int) -> dict:
    X, y, informative = planted(n_rows, n_features, seed=1)
    start = perf_counter()
    model = CLASSIFIERS[method]().fit(X, y)
    seconds, kept = perf_counter() - start, model.get_support(indices=True)
    return {
        "method": method,
        "features": n_features,
        "seconds": seconds,
        "kept": len(kept),
        "found": int(np.isin(kept, informative).sum()),
        "accuracy": model.score(*planted(n_rows // 2, n_features, seed=2)[:2]),
        "client_bytes": peak_bytes(),
        "worker_bytes": list(client.run(peak_bytes).values()),
    }


def cells(run: dict) -> dict[str, str]:
    return {
        "Method": run["method"].upper(),
        "Features": f"{run['features']:,}",
        "Fit, s": _report.figure(run["seconds"]),
        "Per million, s": _report.figure(1e6 * run["seconds"] / run["features"]),
        "Kept (informative)": f"{run['kept']:,} ({run['found']})",
        "Accuracy": f"{run['accuracy']:.1%}",
        "Client, GiB": f"{run['client_bytes'] / 2**30:.2f}",
        "Workers, GiB": ", ".join(f"{size / 2**30:.2f}" for size in run["worker_bytes"]),
    }


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--features", type=int, nargs="+", default=[10**5, 10**6, 10**7])
    parser.add_argument("--methods", choices=CLASSIFIERS, nargs="+", default=list(CLASSIFIERS))
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args(argv)
    n_rows, widths = (300, [5000]) if arguments.quick else (1000, sorted(arguments.features))
    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "4GiB"}
    with (
        LocalCluster(n_workers=arguments.workers, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        runs = [measure(client, name, n_rows, k) for k in widths for name in arguments.methods]
    text = (
        f"{_report.table(list(map(cells, runs)))}\n\n{n_rows} rows of {N_CLASSES} classes, with "
        f"{N_INFORMATIVE} informative features. The time includes drawing the data. Memory is each "
        "process's peak so far, and the client's includes the scheduler."
    )
    _report.publish("stored", text, {"runs": runs}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
