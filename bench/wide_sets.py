"""Real sets of very many features, and the peers that their fields fit first.

A set is a file NAME.npz with the labels ``y`` and the mask ``train``. Its rows are either ``text``,
as UTF-8 bytes with a zero byte between two rows, or the ``data``, ``indices``, ``indptr`` and
``shape`` of a CSR matrix, or a matrix of ``series`` or of ``genotypes``.
"""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifierCV
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import LinearSVC


def _texts(file) -> np.ndarray:
    return np.array(bytes(file["text"]).decode().split("\0"), object)


def ngrams(make, analyzer: str, sizes: tuple[int, int], file):
    """The vocabulary is that of the training rows."""
    texts, vectorizer = _texts(file), make(analyzer=analyzer, ngram_range=sizes, dtype=np.float32)
    return vectorizer.fit(texts[file["train"]]).transform(texts)


def kmers(k: int, file):
    """A column for each of the 4^k words of DNA."""
    digits = np.full(256, np.nan)
    digits[list(b"ACGT")] = np.arange(4)
    # A window over any other letter, or over the end of a row, is NaN.
    words = np.convolve(digits[file["text"]], 4.0 ** np.arange(k), "valid")
    starts = np.flatnonzero(~np.isnan(words))
    rows = np.searchsorted(np.flatnonzero(file["text"] == 0), starts)
    places = rows.astype(np.int32), words[starts].astype(np.int32)
    return sparse.csr_array((np.ones(len(starts), np.float32), places), (len(file["y"]), 4**k))


def stored(file):
    parts = file["data"].astype(np.float32), *(file[x].astype("i4") for x in ("indices", "indptr"))
    return sparse.csr_array(parts, tuple(file["shape"]))


def convolutions(file, n_filters: int = 2500, n_levels: int = 20):
    """As in MiniROCKET: the share of each random, dilated filter's output above some levels."""
    rng, series = np.random.default_rng(0), file["series"].astype(np.float32)
    columns, quantiles = [], np.linspace(0.05, 0.95, n_levels)
    for dilation in np.geomspace(1, (series.shape[1] - 1) / 9, n_filters).astype(int):
        windows = sliding_window_view(series, 8 * dilation + 1, axis=1)[..., ::dilation]
        output = windows @ np.where(rng.permutation(9) < 3, 2, -1).astype(np.float32)
        levels = np.quantile(output[rng.choice(np.flatnonzero(file["train"]))], quantiles)
        columns += [np.mean(output > level, axis=1, dtype=np.float32) for level in levels]
    return np.column_stack(columns)


def genotypes(file):
    """A negative count of alleles is a missing call."""
    return np.where(file["genotypes"] >= 0, file["genotypes"], np.float32("nan"))


def tfidf_svm():
    return make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC())


def log_counts_svm():
    """The usual scaling of single cells: the logarithm of the counts per 10,000."""
    logarithm = FunctionTransformer(lambda shares: (shares * 10_000).log1p())
    return make_pipeline(Normalizer("l1"), logarithm, Normalizer(), LinearSVC(C=10))


def complement_bayes():
    return make_pipeline(TfidfTransformer(sublinear_tf=True), ComplementNB(alpha=0.3))


def presence_bayes():
    return make_pipeline(Binarizer(), MultinomialNB(alpha=0.01))


def series_ridge():
    return make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-3, 3, 10)))


def genotype_ridge():
    ridge = RidgeClassifierCV(np.logspace(0, 5, 11))
    return make_pipeline(SimpleImputer(), StandardScaler(), ridge)


def genotype_lasso():
    lasso = LinearSVC(penalty="l1", C=0.05, tol=0.01)
    return make_pipeline(SimpleImputer(), StandardScaler(with_std=False), lasso)


_hashing = partial(HashingVectorizer, alternate_sign=False, norm=None)
_TEXT_PEERS = tfidf_svm, complement_bayes

# How each set's matrix is made, then its field's usual peer, and any second one.
SETS = {
    "news20": (partial(ngrams, CountVectorizer, "word", (1, 2)), *_TEXT_PEERS),
    "authors50": (partial(ngrams, CountVectorizer, "char", (2, 5)), *_TEXT_PEERS),
    "languages": (partial(ngrams, CountVectorizer, "char", (1, 4)), *_TEXT_PEERS),
    "polarity": (partial(ngrams, _hashing, "word", (1, 2)), *_TEXT_PEERS),
    "gene_family": (partial(kmers, 11), tfidf_svm, presence_bayes),
    "pancreas": (stored, log_counts_svm),
    "bbbp": (stored, tfidf_svm),
}
DENSE = {
    "adiac": (convolutions, series_ridge),
    "pigcvp": (convolutions, series_ridge),
    "mice_coat": (genotypes, genotype_ridge, genotype_lasso),
}


def available(folder, names=SETS) -> dict[str, Path]:
    """The files that are in the folder, or in its subfolder raw."""
    places = [Path(folder, part) for part in ("raw", "")] if folder else []
    paths = ((name, place / f"{name}.npz") for name in names for place in places)
    return {name: path for name, path in paths if path.is_file()}


def load(path: Path):
    """The training rows and their labels, then the test rows and theirs."""
    with np.load(path) as archive:
        file = dict(archive)
    X, y, train = (SETS | DENSE)[path.stem][0](file), file["y"], file["train"]
    return X[train], y[train], X[~train], y[~train]
