"""Time lindep.dependence against a loop over dcor, on one thread: python -m bench.dependence."""

import time
from itertools import combinations

import dcor
import numpy as np
from threadpoolctl import threadpool_limits

from bench import datasets
from lindep import dependence


def loop_over_dcor(views, y):
    """The same mean over classes and pairs. dcor has its own fast route for vectors."""
    views = [view[:, 0] if view.shape[1] == 1 else view for view in views]
    return np.mean(
        [
            dcor.distance_correlation(a[y == label], b[y == label])
            for label in np.unique(y)
            for a, b in combinations(views, 2)
        ]
    )


def workloads():
    digit = datasets.load("digit")
    yield "Digit, 6 views", list(digit.views.values()), digit.y
    rng = np.random.default_rng(0)
    for n_rows, n_views, width in [(1_000, 40, 1), (50_000, 6, 1), (4_000, 2, 20)]:
        views = rng.normal(size=(n_rows, width)) + rng.normal(size=(n_views, n_rows, width))
        yield f"{n_views} views of width {width}", list(views), np.arange(n_rows) % 2


def fastest(function, *arguments, **options):
    """The result, and the least processor time of three runs: dcor compiles in its first."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = function(*arguments, **options)
        times.append(time.process_time() - start)
    return result, min(times)


def main():
    print(f"{'Data':22}{'Rows':>7}{'lindep, s':>11}{'dcor, s':>9}{'Ratio':>7}{'Difference':>12}")
    for name, views, y in workloads():
        ours, our_time = fastest(dependence, views, y, n_threads=1)
        with threadpool_limits(1):
            theirs, their_time = fastest(loop_over_dcor, views, y)
        print(
            f"{name:22}{len(y):7}{our_time:11.3f}{their_time:9.2f}{their_time / our_time:7.1f}"
            f"{abs(ours.overall - theirs):12.0e}"
        )


if __name__ == "__main__":
    main()
