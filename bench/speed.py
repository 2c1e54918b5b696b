"""Measure each speed and memory target, as a ratio within one run."""

import sys
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from KDEpy import FFTKDE
from scipy import sparse
from tqdm import tqdm

from bench import _measure, _report, datasets
from bench._measure import GIB, MIB, Measurement, fastest, isolated, lfdm
from bench._path import fit_path
from bench._report import figure
from lindep import KDEPosteriors, LFDMClassifier, combiners

ROWS_PER_CLASS = {
    "digit": 20,
    "msrc": 25,
    "flowers17_words": 40,
    "bbc": 60,
    "leaves100": 8,
    "scene15": 200,
}


@dataclass(frozen=True)
class Row:
    """One line of the table. `value` is None if a measurement failed."""

    work: str
    ours: Measurement | None = None
    other: Measurement | None = None
    value: float | None = None
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def verdict(self) -> str:
        if not all(side.converged for side in (self.ours, self.other) if side):
            return "not certified"
        if self.at_least is None and self.at_most is None:
            return ""
        if self.value is None:
            return "not measured"
        return "met" if (self.at_least or 0) <= self.value <= (self.at_most or np.inf) else "missed"

    def cells(self) -> dict[str, str]:
        def show(side: Measurement | None) -> str:
            if side is None or side.failure:
                return side.failure if side else ""
            memory = f", {figure(side.peak_bytes / MIB)} MiB" if side.peak_bytes else ""
            return f"{figure(side.seconds)} s{memory}"

        bounds = {"at least": self.at_least, "at most": self.at_most}
        return {
            "Work": self.work,
            "lindep": show(self.ours),
            "Against": show(self.other),
            "Gap": "" if self.ours is None or self.ours.gap is None else f"{self.ours.gap:.0e}",
            "Result": "" if self.value is None else f"{figure(self.value)} {self.unit}",
            "Target": "".join(f"{words} {bound}" for words, bound in bounds.items() if bound),
            "Verdict": self.verdict,
        }


def quotient(top: float | None, bottom: float | None) -> float | None:
    return None if top is None or bottom is None else top / bottom


def speed_up(work: str, ours: Measurement, other: Measurement, at_least=None) -> Row:
    ratio = quotient(other.seconds, ours.seconds)
    return Row(work, ours, other, ratio, "times faster", at_least=at_least)


def cost(work: str, ours: Measurement, other: Measurement, at_most=None) -> Row:
    ratio = quotient(ours.seconds, other.seconds)
    return Row(work, ours, other, ratio, "times the time", at_most=at_most)


@dataclass(frozen=True)
class Workload:
    """The data of a run, at full size or cut down for a quick one."""

    folder: Path | None
    quick: bool

    @property
    def budget(self) -> float:
        return 0 if self.quick else 1.5

    def size(self, full: int) -> int:
        return full // 100 if self.quick else full

    def present(self, *names: str) -> list[str]:
        return [name for name in names if name in datasets.available(self.folder)]

    def split(self, name: str):
        """Training features, their labels, and the features of all other rows."""
        data = datasets.load(name, self.folder)
        train, test = datasets.split(data.y, ROWS_PER_CLASS[name], max_test=None)
        if self.quick:
            train = train[::4]
        columns = slice(None, None, 50 if self.quick else 1)
        X, others = (np.ascontiguousarray(data.matrix(rows)[:, columns]) for rows in (train, test))
        return X, data.y[train], others


def label(name: str) -> str:
    return f"`{name}` ({ROWS_PER_CLASS[name]})"


def posteriors_by_kdepy(X, y, bandwidths):
    """Posteriors (n, K, L) at the training rows, from one FFTKDE per feature and class."""
    densities = np.empty((*X.shape, len(bandwidths)))
    for (class_, feature), bandwidth in np.ndenumerate(bandwidths):
        column = X[:, feature] / bandwidth  # KDEpy finds no support for a large bandwidth
        grid, values = FFTKDE(bw=1).fit(column[y == class_]).evaluate()
        densities[:, feature, class_] = np.interp(column, grid, values, left=0, right=0) / bandwidth
    return densities / densities.sum(axis=2, keepdims=True)


def predict_by_numpy(X, y, bandwidths, weights, queries):
    """LFDM's labels from exact Gaussian densities, in blocks of rows that stay in the cache."""
    labels = []
    for block in np.array_split(queries, max(len(queries) // 32, 1)):
        densities = np.zeros((len(bandwidths), *block.shape))
        for row, class_ in zip(X, y, strict=True):
            densities[class_] += np.exp(-0.5 * np.square((block - row) / bandwidths[class_]))
        densities = densities / (np.bincount(y)[:, None] * bandwidths)[:, None] + 1e-300
        centred = densities / densities.sum(axis=0) - 1 / len(bandwidths)
        labels.append(np.einsum("ljk,lk->jl", centred, weights).argmax(axis=1))
    return np.concatenate(labels)


def posteriors(work: Workload):
    X, y, _ = work.split("digit")
    model = KDEPosteriors(n_threads=1)
    ours = fastest(lambda: model.fit_transform(X, y), work.budget)
    loop = fastest(lambda: posteriors_by_kdepy(X, y, model.bandwidths_), work.budget)
    yield speed_up(f"Posteriors of {label('digit')}, against KDEpy's FFTKDE", ours, loop, 200)


def whole_lp(work: Workload):
    X, y, _ = work.split("digit")
    for nu, target in (0.5, 30), (0.1, 150):
        ours = lfdm(X, y, work.budget, nu=nu)
        highs = isolated(_measure.whole_lp, X, y, ours.setting, 120)
        title = f"Fit on {label('digit')} at nu = {nu}, against HiGHS on the whole LP"
        yield speed_up(title, ours, replace(highs, peak_bytes=None), target)


def against_logistic(work: Workload, name: str) -> Row:
    X, y, _ = work.split(name)
    title = f"Fit on {label(name)}, against logistic regression"
    return cost(title, lfdm(X, y, work.budget), _measure.logistic(X, y, work.budget))


def logistic(work: Workload):
    names = ("digit", "msrc", "flowers17_words", "bbc")
    rows = [against_logistic(work, name) for name in work.present(*names)]
    yield from rows
    if len(rows) == len(names):
        mean = geometric_mean(row.value for row in rows)
        yield Row("The geometric mean of those four", value=mean, unit=rows[0].unit, at_most=1.5)


def extremes(work: Workload):
    for name in work.present("leaves100", "scene15"):
        yield against_logistic(work, name)
    if work.present("bssr1_scores"):
        data = datasets.load("bssr1_scores", work.folder)
        X = data.matrix(slice(work.size(len(data.y))))
        ours = isolated(partial(lfdm, class_weight="balanced"), X, data.y[: len(X)], work.budget)
        yield Row(f"Fit on `bssr1_scores`, {len(X):,} pairs with balanced classes", ours)
    scores, y = datasets.make_scores(work.size(1_000_000))
    ours = isolated(_measure.fit, combiners.LCDM(n_threads=1), scores, y, work.budget)
    yield Row(f"LCDM on {len(y):,} rows of ten two-class classifiers", ours)


def features(work: Workload):
    few, many, n_samples = work.size(10_000), work.size(100_000), 50 if work.quick else 1000
    small = isolated(lfdm, *datasets.make_large(few, n_samples), work.budget)
    data = (*datasets.make_large(many, n_samples), work.budget)
    large = isolated(lfdm, *data)
    yield cost(f"Fit at K = {many:,}, against K = {few:,}", large, small, 12)
    yield cost(
        "The same, against logistic regression", large, isolated(_measure.logistic, *data), 1.3
    )
    peak = None if large.failure else large.peak_bytes / GIB
    yield Row(f"Peak memory of the process at K = {many:,}", value=peak, unit="GiB", at_most=1.7)
    vertex = isolated(partial(lfdm, solver="highs-vertex"), *data)
    two = isolated(partial(lfdm, n_threads=2), *data)
    yield cost(f'`solver="highs-vertex"` at K = {many:,}, against the default', vertex, large)
    yield speed_up(f"Two threads at K = {many:,}, against one", two, large, 1.7)


def rows(work: Workload):
    K, few = work.size(1000), 30 if work.quick else 1000
    small, large = (lfdm(*datasets.make_large(K, n), work.budget) for n in (few, 10 * few))
    yield cost(f"Fit at n = {10 * few:,}, against n = {few:,} (K = {K:,})", large, small, 15)


def classes(work: Workload):
    K, n = work.size(10_000), 200 if work.quick else 1000
    few, many = (lfdm(*datasets.make_large(K, n, count), work.budget) for count in (10, 100))
    yield cost(f"Fit of 100 classes, against 10 (K = {K:,})", many, few, 15)


def sparse_input(work: Workload):
    for name in work.present("bbc"):
        X, y, _ = work.split(name)
        csr = sparse.csr_array(X)
        ours, dense = (isolated(lfdm, data, y, work.budget) for data in (csr, X))
        yield cost(f"Fit on {label(name)} as CSR, against dense", ours, dense, 1)
        memory = quotient(ours.peak_bytes, dense.peak_bytes)
        yield Row("The same, in peak memory", value=memory, unit="times the memory", at_most=1)
        shifts = {
            "the new ones empty": 0,
            "each column's non-zeros spread over ten": np.arange(csr.nnz, dtype=np.int32) % 10,
        }
        for words, shift in shifts.items():
            shape = (len(X), 10 * X.shape[1])
            wide = sparse.csr_array((csr.data, 10 * csr.indices + shift, csr.indptr), shape)
            title = f"Ten times the CSR columns, {words}"
            yield cost(title, isolated(lfdm, wide, y, work.budget), ours, 3)


def nu_path(work: Workload):
    def fit(X, y, paths, vertex):
        return [
            model.report_ for path in paths for model in fit_path("features", X, y, path, vertex)
        ]

    points = [(step / 20, None) for step in range(1, 20)]
    for name in work.present("digit", "msrc"):
        X, y, _ = work.split(name)
        as_in_folds, finished, cold = (
            fastest(
                partial(fit, X, y, *how), work.budget, lambda all_: _measure.from_reports(*all_)
            )
            for how in (([points], False), ([points], True), ([[point] for point in points], True))
        )
        title = f"19 values of nu on {label(name)}, against 19 cold fits"
        yield speed_up(title, as_in_folds, cold, 3)
        yield speed_up("The same, if HiGHS finishes every value too", finished, cold)


def prediction(work: Workload):
    X, y, queries = work.split("digit")
    model = LFDMClassifier(n_threads=1).fit(X, y)
    bandwidths = KDEPosteriors().fit(X, y).bandwidths_
    ours = fastest(lambda: model.predict(queries), work.budget)
    plain = fastest(
        lambda: predict_by_numpy(X, y, bandwidths, model.weights_, queries), work.budget
    )
    title = f"Predicting {len(queries):,} rows of `digit`, against exact densities in NumPy"
    yield speed_up(title, ours, plain, 200)


def threads(work: Workload):
    if work.present("flowers17_words"):
        name, (X, y, _) = label("flowers17_words"), work.split("flowers17_words")
    else:
        X, y = datasets.make_large(work.size(5000), 50 if work.quick else 1000)
        name = f"K = {X.shape[1]:,}"
    two, one = (lfdm(X, y, 2 * work.budget, n_threads=count) for count in (2, 1))
    yield speed_up(f"Two threads on {name}, against one", two, one, 1.6)


BENCHMARKS = {
    "posteriors": posteriors,
    "whole-lp": whole_lp,
    "logistic": logistic,
    "extremes": extremes,
    "features": features,
    "rows": rows,
    "classes": classes,
    "sparse": sparse_input,
    "path": nu_path,
    "prediction": prediction,
    "threads": threads,
}


def main(argv=None) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    arguments = parser.parse_args(argv)
    work, results = Workload(arguments.data, arguments.quick), []
    for name in (progress := tqdm(arguments.only, unit="benchmark", leave=False)):
        progress.set_description(name)
        for row in BENCHMARKS[name](work):
            results.append(row)
            progress.write("; ".join(filter(None, row.cells().values())), sys.stderr)
    if not results:
        parser.error("this selection needs a set that the --data folder does not hold")
    records = [asdict(row) | {"verdict": row.verdict} for row in results]
    text = _report.table([row.cells() for row in results])
    _report.publish("speed", text, {"rows": records}, arguments)


if __name__ == "__main__":
    main()
