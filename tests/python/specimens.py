"""One small object of every kind that a user can pickle, and how to question it."""

from functools import cache
from operator import attrgetter

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import lindep
from blobs import VIEWS, blobs, posteriors, split
from lindep import KDEPosteriors, LCDMClassifier, LFDMClassifier, MKLClassifier, ViewScores
from lindep.combiners import LCDM, Blend

# Inputs are kept as arrays, since pandas' and SciPy's own pickles may not outlast a release.
FORMS = {
    "array": np.asarray,
    "sparse": sparse.csr_array,
    "views": split,
    "frame": lambda X: pd.DataFrame(X, columns=list("pqrstuvwx")),
    "sources": lambda X: dict(zip("abcd", X.transpose(1, 0, 2), strict=True)),
    "levels": lambda X: FORMS["frame"](X).assign(q=np.where(X[:, 1] > 0, "high", "low")),
    "texts": lambda X: {"note": [f"{x > 0} {x > 1}" for x in X[:, 0]], "rest": X[:, 1:]},
    "outputs": lambda X: {"p": X[:, 0], "logits": 3 * np.log(X[:, 1]), "votes": X[:, 2].argmax(1)},
    "orders": lambda X: FORMS["frame"](X).assign(
        p=np.where(X[:, 0] > 2, -999, X[:, 0]),
        q=[f"shop {x:.1f}" for x in X[:, 1]],
        r=pd.to_datetime(np.round(30 * X[:, 2]), unit="D"),
    ),
    "matches": lambda X: pd.DataFrame({"face": 40 * X[:, 0], "voice": X[:, 3]}),
}


def answer(specimen, question):
    """The value of an attribute, or of a method at the specimen's input."""
    if question.endswith("()"):
        return getattr(specimen["object"], question[:-2])()
    name, call, rest = question.partition("(X)")
    value = attrgetter(name)(specimen["object"])
    if call:
        value = value(FORMS[specimen["form"]](specimen["X"]))
    return attrgetter(rest[1:])(value) if rest else value


@cache
def specimens():
    """By name: the object and, for a fitted estimator, new rows `X` and the `form` they take."""
    fitted = {
        name: {"object": model.fit(FORMS[form](X), y), "form": form, "X": new}
        for name, (model, form, (X, new), y) in _fits().items()
    }
    kinds = {type(each["object"]) for each in fitted.values()}
    others = {f"unfitted-{kind.__name__}": kind() for kind in kinds} | _results(fitted)
    return fitted | {name: {"object": other} for name, other in others.items()}


def _fits():
    (X, y), (new, _) = blobs(24), blobs(6, seed=1)
    rng, names = np.random.default_rng(0), np.array(["z", "b", "a"])[y]
    dense, scores = (X, new), (posteriors(24)[0], posteriors(6, seed=1)[0])
    gappy = [np.where(rng.random(part.shape) < 0.1, np.nan, part) for part in dense]
    words = [np.c_[part[:, :2], rng.poisson(0.15, (len(part), 24))] for part in dense]
    kernels = [np.c_[part[:, :4] @ X[:, :4].T, part[:, 4:] @ X[:, 4:].T] for part in dense]
    members = {"a": GaussianNB(), "b": [LogisticRegression(), LFDMClassifier()], "c": GaussianNB()}
    mixed = {"a": ["auto", GaussianNB()], "b": LogisticRegression(), "c": "auto"}
    texts = {"note": make_pipeline(CountVectorizer(), MultinomialNB()), "rest": "auto"}
    some = {"a": ["r", "q", "p"], "b": ["u", "t"], "c": ["x", "r"]}  # They overlap, and leave gaps.
    unequal = np.where(np.arange(24) < 9, 0, y)
    (many, y_many), counts = blobs(120), [rng.poisson(0.05, (len(x), 60)) for x in dense]
    noisy = [np.c_[part, rng.normal(size=(len(part), 200))] for part in dense]
    fits = {
        "lfdm": (LFDMClassifier(views=VIEWS), "array", gappy, y),
        "lfdm-cv": (LFDMClassifier(nu=[0.3, 0.8], cv=2, calibrate=True), "views", dense, y),
        "lfdm-frame": (LFDMClassifier(views={"a": ["p", "r"], "b": ["x"]}), "frame", dense, names),
        "posteriors": (KDEPosteriors(), "frame", gappy, y),
        "posteriors-exact": (KDEPosteriors(exact=True, kernel="triangle"), "array", dense, y),
        "mkl": (MKLClassifier(views=VIEWS), "array", gappy, y),
        "mkl-precomputed": (
            MKLClassifier(views=[24, 24], kernel="precomputed"),
            "array",
            kernels,
            y,
        ),
        "combiner-named": (LCDM(nu=[0.3, 0.8], cv=2), "sources", scores, names),
        "combiner-priors": (LCDM(source_priors="fit", link="log"), "array", scores, unequal),
        "blend-kinds": (Blend(calibrate=True, cv=2), "outputs", scores, y),
        "blend-matches": (Blend(pos_label=False), "matches", dense, y > 0),
        "lfdm-levels": (LFDMClassifier(views=some), "levels", dense, names),
        "lfdm-wide": (LFDMClassifier(), "array", [np.c_[x, x**2, x**3] for x in dense], y),
        "posteriors-levels": (KDEPosteriors(), "levels", dense, y),
        "lcdm-levels": (LCDMClassifier(views=some), "levels", gappy, names),
        "lcdm-cv": (LCDMClassifier(nu=[0.3, 1], cv=2, calibrate=True), "views", dense, unequal),
        "lcdm-linear": (LCDMClassifier(link="linear"), "views", gappy, unequal),
        "lcdm-deviation": (LCDMClassifier(max_deviation=0.5), "array", dense, y),
        "lcdm-texts": (LCDMClassifier(estimators=texts, cv=2), "texts", dense, names),
        "lfdm-sparse": (LFDMClassifier(), "sparse", counts, y),
        "lfdm-orders": (LFDMClassifier(), "orders", (many, new), y_many),
        "lcdm-orders": (LCDMClassifier(), "orders", (many, new), y_many),
        "lfdm-selected": (LFDMClassifier(), "array", noisy, y),
        "lcdm-selected": (LCDMClassifier(), "array", noisy, y),
        "lfdm-signature": (LFDMClassifier(max_features=3), "frame", dense, y),
        "lcdm-signature": (LCDMClassifier(max_features=3), "frame", dense, y),
        "blend-few": (Blend(max_sources=2), "sources", scores, y),
    }
    for name, model in {"lcdm": LCDMClassifier(cv=2), "view-scores": ViewScores(cv=2)}.items():
        fits |= {
            name: (clone(model), "views", dense, names),
            f"{name}-sparse": (clone(model).set_params(views=[2, 24]), "sparse", words, y),
            f"{name}-missing": (clone(model).set_params(views=VIEWS), "array", gappy, y),
            f"{name}-mixed": (
                clone(model).set_params(views=some, estimators=mixed),
                "frame",
                dense,
                unequal,
            ),
            f"{name}-members": (
                clone(model).set_params(views=VIEWS, estimators=members),
                "array",
                dense,
                y,
            ),
        }
    for name in lindep.combiners.__all__:
        kind = getattr(lindep.combiners, name)
        fits[f"combiner-{name}"] = (kind(), "array", scores, y)
    return fits


def _results(fitted):
    (X, y), (scores, _) = blobs(24), posteriors(24)
    lfdm = fitted["lfdm"]["object"]
    return {
        "report": lfdm.report_,
        "explanation": lfdm.explain(X[:3]),
        "comparison": lindep.compare(scores, y, cv=2, verbose=False),
        "dependence": lindep.dependence(X, y, VIEWS),
        "error-factors": lindep.error_factors(np.ones((3, 4)), scores[:3], scores[3:6]),
        "linear-program": lindep.lp.assemble(scores, y, nu=0.5),
        "functions": [
            lindep.compare,
            lindep.dependence,
            lindep.error_factors,
            lindep.load,
            lindep.save,
            lindep.stack_views,
        ],
    }
