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
from sklearn.preprocessing import StandardScaler
from tqdm import trange

from bench import _report, datasets
from lindep import LCDMClassifier, LFDMClassifier, metrics, plot

FARS = (1e-3, 1e-4)
NUS = (0.01, 0.03, 0.1, 0.3)
SUBJECTS = ("groups", "column_subject")


def split_by_subject(probe, enrolled, seed: int):
    """Masks of the pairs within each of two random halves of the subjects; others are unused."""
    subjects = np.random.default_rng(seed).permutation(np.union1d(probe, enrolled))
    return [np.isin(probe, half) & np.isin(enrolled, half) for half in np.array_split(subjects, 2)]


def systems(data: datasets.Dataset, train, test, missing: float) -> dict[str, np.ndarray]:
    """The test pairs' scores from each matcher and each fusion."""
    scores = {f"{name} alone": view[:, 0] for name, view in data.take(test).items()}
    X, pairs = (np.where(part == missing, np.nan, part) for part in map(data.matrix, (train, test)))
    y, views, balanced = data.y[train], [1] * len(data.views), {"class_weight": "balanced"}

    z_scores = make_pipeline(SimpleImputer(), StandardScaler()).fit(X)
    scores["Sum of z-scores"] = z_scores.transform(pairs).sum(axis=1)
    logistic = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(**balanced))
    scores["Logistic regression"] = logistic.fit(X, y).decision_function(pairs)
    for name, model in {
        "LFDM": LFDMClassifier(),
        "LFDM, log link, nu chosen": LFDMClassifier(link="log", nu=NUS),
        "LCDM on logistic regressions": LCDMClassifier(estimators=logistic, views=views),
    }.items():
        model.set_params(cv=3, **balanced).fit(X, y, groups=data.extras["groups"][train])
        scores[name] = model.decision_function(pairs)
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

    rates = defaultdict(list)
    for seed in trange(1 if arguments.quick else 10, unit="split", leave=False):
        train, test = split_by_subject(*(data.extras[key] for key in SUBJECTS), seed)
        y, scores = data.y[test], systems(data, train, test, arguments.missing)
        for name, score in scores.items():
            accepted = [metrics.true_accept_rate(y, score, far=far) for far in FARS]
            rates[name].append([metrics.equal_error_rate(y, score), *accepted])

    header = ["EER, %", *(f"TAR at {100 * far:g}% FAR, %" for far in FARS)]
    rows = []
    for name, splits in rates.items():
        columns = zip(header, 100 * np.transpose(splits), strict=True)
        rows.append({"System": name} | {h: f"{c.mean():.2f} ± {c.std():.2f}" for h, c in columns})
    _report.publish(
        "verification", _report.table(rows), {"columns": header, "rates": rates}, arguments
    )
    picture = Figure(figsize=(7, 5.5), layout="constrained")
    plot.det(y, scores, ax=picture.subplots())
    picture.savefig(arguments.out / "verification.png", dpi=110)


if __name__ == "__main__":
    main()
