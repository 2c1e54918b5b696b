"""Few labels, with a pretrained encoder's vectors beside TF-IDF and a table.

A set is a file NAME_encoded.npz with the labels ``y``, where "oos" is no class. It may
have ``text``, the matrices ``emb_*`` and ``other_*``, and a table's ``num_*`` and ``cat_*``.
"""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from bench import datasets

# The training rows per class.
SIZES = {"agnews": (20, 100), "clothing": (20, 100), "cifar10": (20, 100), "clinc150": (5,)}
GRAMS = {"words": ("word", (1, 2)), "chars": ("char_wb", (3, 5))}


def split(path, per_class: int, seed: int):
    """The training views and their labels, then the test views and theirs."""
    with np.load(path) as archive:
        known = archive["y"] != "oos"
        file = {
            key: archive[key][known] for key in archive if archive[key].shape[:1] == known.shape
        }
    y = np.unique(file["y"], return_inverse=True)[1]
    train, test = datasets.split(y, per_class, seed, 1200)
    views = {key: x.astype("f4") for key, x in file.items() if key.startswith(("emb_", "other_"))}
    for name, (analyzer, sizes) in GRAMS.items() if "text" in file else ():
        tfidf = TfidfVectorizer(analyzer=analyzer, ngram_range=sizes, sublinear_tf=True)
        views[name] = tfidf.fit(file["text"][train]).transform(file["text"])
    table = pd.DataFrame({key: x for key, x in file.items() if key.startswith(("num_", "cat_"))})

    def take(rows):
        tables = {"table": table.iloc[rows]} if table.size else {}
        return {name: x[rows] for name, x in views.items()} | tables, y[rows]

    return *take(train), *take(test)
