"""Blending saved outputs: `Blend` against averaging, greedy selection and stacking.

A set holds probabilities: `scores` of shape (rows, sources, classes) or one view per source, and y.
"""

import sys
from functools import partial

import numpy as np
from scipy.special import expit, softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from bench import _measure, _report, datasets
from lindep.combiners import LCDM, Blend

SETS = ("cifar10_scores", "bank", "civilcomments", "distress", "multinli", "ucmerced_votes")
FLOOR = 1e-6


def average(train, y, test):
    return test.mean(axis=1)


def greedy_selection(train, y, test, n_rounds=40):
    """Add the source that lowers the mean's log loss most, with replacement; keep the best size."""
    likelihoods, picks, losses = train[np.arange(len(y)), :, y], [], []
    for size in range(1, n_rounds + 1):
        means = (likelihoods[:, picks].sum(axis=1, keepdims=True) + likelihoods) / size
        by_source = -np.log(means + FLOOR).mean(axis=0)
        picks.append(by_source.argmin())
        losses.append(by_source.min())
    return test[:, picks[: np.argmin(losses) + 1]].mean(axis=1)


def stacking(train, y, test):
    def columns(scores):
        return scores[:, :, 1] if scores.shape[2] == 2 else scores.reshape(len(scores), -1)

    return LogisticRegression(max_iter=300).fit(columns(train), y).predict_proba(columns(test))


def ridge_stacking(train, y, test):
    """Logistic regression on the sources' log odds, with its penalty chosen on folds."""

    def columns(scores):
        return np.diff(np.log(scores + FLOOR), axis=2).reshape(len(scores), -1)

    grid = {"C": [0.001, 0.01, 0.1, 1]}
    search = GridSearchCV(LogisticRegression(max_iter=300), grid, scoring="neg_log_loss")
    return search.fit(columns(train), y).predict_proba(columns(test))


def combined(model, train, y, test):
    return model.fit(train, y, classes=np.arange(train.shape[2])).predict_proba(test)


METHODS = {
    "Average": average,
    "Greedy selection": greedy_selection,
    "Logistic stacking": stacking,
    "Ridge stacking": ridge_stacking,
    "LCDM()": partial(combined, LCDM()),
    "Blend()": partial(combined, Blend()),
}


def both_classes(probabilities):
    return np.stack([1 - probabilities, probabilities], axis=2)


def load_outputs(name, folder):
    with np.load(datasets.available(folder)[name]) as file:
        if "scores" in file:
            scores = file["scores"].astype(float)
            scores = scores if scores.ndim == 3 else both_classes(scores)
            return scores, np.unique(file["y"], return_inverse=True)[1]
    data = datasets.load(name, folder)
    return np.stack(list(data.views.values()), axis=1), data.y


def view_outputs(name, folder):
    """The probabilities of a linear discriminant on each view, fitted to a fifth of the rows."""
    data = datasets.load(name, folder)
    seen, rest = np.split(np.random.default_rng(0).permutation(len(data.y)), [len(data.y) // 5])
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1)
    outputs = [model.fit(x[seen], data.y[seen]).predict_proba(x[rest]) for x in data.views.values()]
    return np.stack(outputs, axis=1), data.y[rest]


def specialists():
    """Three sources, each of which is good at two of the six classes."""
    y = np.arange(12_000) % 6
    gaps = np.where(np.arange(6) % 3 == np.arange(3)[:, None], 2.5, 0.5)
    return np.random.default_rng(0).normal(np.eye(6)[y][:, None] * gaps), y


def judge(method, scores, y, sizes, n_seeds):
    """The mean accuracy in percent, and the geometric mean of the log loss."""
    accuracies, losses = [], []
    for size in sizes:
        for seed in range(n_seeds):
            order = np.random.default_rng(seed).permutation(len(y))
            train, test = np.split(order, [min(size, len(y) // 2)])
            test = test[:5000]
            p = method(scores[train], y[train], scores[test])
            accuracies.append(100 * np.mean(p.argmax(axis=1) == y[test]))
            losses.append(-np.log(p[np.arange(len(test)), y[test]].clip(FLOOR)).mean())
    return np.mean(accuracies), np.exp(np.log(losses).mean())


def peers(folder, quick):
    """Each method after 300 and after 1500 rows, on two splits."""
    sets = {name: load_outputs(name, folder) for name in SETS if name in datasets.available(folder)}
    sets = sets or {"digit's views": view_outputs("digit", folder)}
    rows = []
    for name, method in tqdm(METHODS.items(), disable=None, leave=False):
        results = [
            judge(method, *each, [300] if quick else [300, 1500], 2) for each in sets.values()
        ]
        accuracies, losses = np.transpose(results)
        by_set = {name: f"{value:.1f}" for name, value in zip(sets, accuracies, strict=True)}
        means = {
            "mean": f"{accuracies.mean():.2f}",
            "log loss": f"{np.exp(np.log(losses).mean()):.3f}",
        }
        rows.append({"Method": name} | by_set | means)
    return rows


def shared_errors(n_rows, n_sources):
    """Two-class probabilities whose errors come mostly from five common factors."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    errors = rng.normal(size=(n_rows, 5)) @ rng.uniform(0, 0.7, (5, n_sources))
    errors += 0.5 * rng.normal(size=errors.shape) + rng.normal(size=(n_rows, 1))
    return expit(np.outer(2 * y - 1, rng.uniform(0.9, 1.2, n_sources)) + errors), y


def correlated(folder, quick):
    """Eighty models of one task, after 500 and after 7000 rows, on two splits."""
    if "rentals_outputs" in datasets.available(folder):
        scores, y = load_outputs("rentals_outputs", folder)
    else:
        scores, y = shared_errors(12_000, 80)
        scores = both_classes(scores)
    rows = []
    for name, method in (
        METHODS | {"Blend(max_sources=15)": partial(combined, Blend(max_sources=15))}
    ).items():
        sizes = [500] if quick else [500, 7000]
        accuracies, losses = np.transpose([judge(method, scores, y, [n], 2) for n in sizes])
        row = {"Method": name, "Accuracy": f"{accuracies.mean():.2f}"}
        row |= {f"Log loss, {n} rows": f"{v:.4f}" for n, v in zip(sizes, losses, strict=True)}
        rows.append(row | {"Log loss": f"{np.exp(np.log(losses).mean()):.4f}"})
    return rows


def many_sources(_, quick):
    """The fit's time against logistic regression's on the same probabilities. One thread."""
    rows = []
    for shape in [(2000, 20)] if quick else [(100_000, 200), (300, 3000)]:
        X, y = shared_errors(*shape)
        with threadpool_limits(1):
            ours, peer = (
                _measure.fastest(partial(model.fit, X, y), 0 if quick else 3).seconds
                for model in (Blend(n_threads=1), LogisticRegression(max_iter=300))
            )
        row = {"Rows": f"{shape[0]:,}", "Sources": f"{shape[1]:,}", "Fit, s": _report.figure(ours)}
        rows.append(row | {"Against logistic regression": _report.figure(ours / peer)})
    return rows


def lp_gain(folder, quick):
    """Accuracy with the source weights alone, and then with the LP, over three splits."""
    at_hand, sets = datasets.available(folder), {"Specialists (synthetic)": specialists()}
    sets |= {f"{s}'s views": view_outputs(s, folder) for s in ("digit", "scene15") if s in at_hand}
    sets |= {s: load_outputs(s, folder) for s in ("cifar10_scores", "multinli") if s in at_hand}
    rows = []
    for name, (scores, y) in sets.items():
        row = {"Outputs": name}
        for per_class in [20] if quick else [20, 80, 400]:
            if 2 * (size := per_class * scores.shape[2]) <= len(y):
                methods = [partial(combined, Blend(max_deviation=room)) for room in (0, "auto")]
                without, with_lp = (judge(each, scores, y, [size], 3)[0] for each in methods)
                row[f"{per_class} rows per class"] = f"{without:.1f} → {with_lp:.1f}"
        rows.append(row)
    return rows


def many_classes(_, quick):
    """Five sources' logits on their own scales, whose best weights are known. One thread."""
    n_classes, rows = 50 if quick else 1000, []
    gaps, scales = np.float32([2.5, 2, 1.5, 1, 0]), np.float32([1, 3, 0.3, 2, 1])

    def draw(n, seed):
        y = np.arange(n) % n_classes
        logits = np.random.default_rng(seed).standard_normal((n, 5, n_classes), np.float32)
        logits[np.arange(n), :, y] += gaps
        return logits * scales[:, None], y

    test, y_test = draw(5000, seed=1)
    best = np.mean((gaps / scales @ test).argmax(axis=1) == y_test)
    for n in 5 * n_classes, 10 * n_classes:
        (logits, y), model = draw(n, seed=0), Blend(n_threads=1)
        seconds = _measure.fastest(partial(model.fit, logits, y), 0).seconds
        unit = _measure.fastest(partial(softmax, logits, axis=2), 0 if quick else 1).seconds
        rows.append(
            {
                "Rows": f"{n:,}",
                "Fit, s": _report.figure(seconds),
                "Against one softmax": _report.figure(seconds / unit),
                "Accuracy": f"{100 * model.score(test, y_test):.1f}",
                "With the best weights": f"{100 * best:.1f}",
            }
        )
    return rows


TABLES = {
    "peers": peers,
    "correlated": correlated,
    "sources": many_sources,
    "lp": lp_gain,
    "classes": many_classes,
}


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--table", choices=TABLES, default="peers")
    arguments = parser.parse_args(argv)
    rows = TABLES[arguments.table](arguments.data, arguments.quick)
    _report.publish(f"blend-{arguments.table}", _report.table(rows), {"rows": rows}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
