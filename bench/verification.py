"""Fuse biometric match scores, split by subject, against each matcher alone.

The set needs one column per matcher, y = 1 for genuine pairs, and the two subjects of each pair in
``groups`` and ``column_subject``.
"""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from tqdm import trange

from bench import _report, datasets
from lindep import LFDMClassifier, PairKFold, combiners, metrics, plot

FARS = (1e-3, 1e-4)

SUBJECTS = ("groups", "column_subject")


def split_by_subject(probe, enrolled, seed: int):
    """Masks of the pairs within each of two random halves of the subjects; others are unused."""
    pairs = np.column_stack([probe, enrolled])
    halves = next(PairKFold(random_state=seed).split(pairs, groups=pairs))
    return [np.isin(np.arange(len(pairs)), half) for half in halves]


def systems(data: datasets.Dataset, train, test, missing: float) -> dict[str, np.ndarray]:
    """The test pairs' scores from each matcher and each fusion."""
    scores = {f"{name} alone": view[:, 0] for name, view in data.take(test).items()}
    X, pairs = (np.where(part == missing, np.nan, part) for part in map(data.matrix, (train, test)))
    y, balanced = data.y[train], {"class_weight": "balanced"}

    # Under balanced weights, a logistic regression's scores are log likelihood ratios.
    total = FunctionTransformer(lambda z: z.sum(axis=1, keepdims=True))
    for name, steps in {"Calibrated sum of z-scores": [total], "Logistic regression": []}.items():
        model = make_pipeline(
            SimpleImputer(), StandardScaler(), *steps, LogisticRegression(**balanced)
        )
        scores[name] = model.fit(X, y).decision_function(pairs)
    lfdm = LFDMClassifier(**balanced).fit(X, y)
    scores["LFDM"] = lfdm.decision_function(pairs) / lfdm.temperature_
    scores["Blend"] = combiners.Blend().fit(X, y).log_likelihood_ratio(pairs)
    return scores


def main(argv=None) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--set", default="bssr1_scores", help="its name (default: %(default)s)")
    parser.add_argument("--missing", type=float, default=np.nan, help="a failed match's score")
    arguments = parser.parse_args(argv)
    try:
        data = datasets.load(arguments.set, arguments.data)
    except ValueError as error:
        parser.error(f"{error} Name its folder with --data.")
    if not data.extras.keys() >= set(SUBJECTS) or data.matrix([0]).size != len(data.views):
        parser.error(f"the set needs one column per view, and the arrays {' and '.join(SUBJECTS)}")

    rates, costs = defaultdict(list), defaultdict(list)
    for seed in trange(1 if arguments.quick else 10, unit="split", leave=False):
        train, test = split_by_subject(*(data.extras[key] for key in SUBJECTS), seed)
        y, scores = data.y[test], systems(data, train, test, arguments.missing)
        for name, score in scores.items():
            accepted = [metrics.true_accept_rate(y, score, far=far) for far in FARS]
            rates[name].append([metrics.equal_error_rate(y, score), *accepted])
            if not name.endswith(" alone"):
                costs[name].append([metrics.cllr(y, score), metrics.min_cllr(y, score)])

    header = ["EER, %", *(f"TAR at {100 * far:g}% FAR, %" for far in FARS)]
    rows = []
    for name, splits in rates.items():
        columns = zip(header, 100 * np.transpose(splits), strict=True)
        rows.append({"System": name} | {h: f"{c.mean():.2f} ± {c.std():.2f}" for h, c in columns})
        if name in costs:
            rows[-1]["Cllr (its minimum)"] = "{:.4f} ({:.4f})".format(*np.mean(costs[name], axis=0))
    _report.publish(
        "verification",
        _report.table(rows),
        {"columns": header, "rates": rates, "costs": costs},
        arguments,
    )
    picture = Figure(figsize=(7, 5.5), layout="constrained")
    plot.det(y, scores, ax=picture.subplots())
    picture.savefig(arguments.out / "verification.png", dpi=110)


if __name__ == "__main__":
    main()
