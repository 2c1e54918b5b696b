"""Print the microseconds per row that the default model takes on all of Digit, as one batch.

Any release can run it: ``python batch.py MODEL [STEP]``. Given a step, it first fits to one row in
so many, and saves that model.
"""

import sys
import timeit

import lindep

if __name__ == "__main__":
    digit, path = lindep.datasets.load_digit_views(), sys.argv[1]
    X = digit.data.astype(float)
    for step in map(int, sys.argv[2:]):
        model = lindep.LCDMClassifier(views=digit.views)
        lindep.save(model.fit(X[::step], digit.target[::step]), path)
    model = lindep.load(path).set_params(n_threads=1)
    print(1e6 * min(timeit.repeat(lambda: model.predict_proba(X), number=1, repeat=15)) / len(X))
