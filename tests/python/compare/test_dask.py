"""Folds and views scale out on a Dask cluster of worker processes."""

import os

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

from lindep import LCDMClassifier, LFDMClassifier, compare

Y = np.arange(90) % 3
X = np.random.default_rng(0).normal(np.tile(np.eye(3), 2)[Y])


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


def here_and_on_cluster(work, client):
    with get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        remote = work(n_jobs=-1)
    assert stream.data, "no task reached the cluster"
    return work(n_jobs=1), remote


def test_compare(client):
    def work(n_jobs):
        comparison = compare(X, Y, views=[3, 3], estimators=GaussianNB(), cv=3, n_jobs=n_jobs)
        return [result.fold_scores for result in comparison.results.values()]

    assert_array_equal(*here_and_on_cluster(work, client))


def test_views_are_fitted_in_the_workers(client):
    class Traced(GaussianNB):
        def fit(self, X, y):
            self.process_ = os.getpid()
            return super().fit(X, y)

    def work(n_jobs):
        return LCDMClassifier(estimators=Traced(), views=[3, 3], n_jobs=n_jobs).fit(X, Y)

    here, remote = here_and_on_cluster(work, client)
    assert_array_equal(here.weights_, remote.weights_)
    workers = set(client.run(os.getpid).values()) - {os.getpid()}
    assert {member.process_ for member in remote.view_scores_.estimators_} <= workers


def test_search(client):
    def work(n_jobs):
        search = GridSearchCV(LFDMClassifier(), {"nu": [0.3, 0.8]}, cv=3, n_jobs=n_jobs)
        return search.fit(X, Y).cv_results_["mean_test_score"]

    assert_array_equal(*here_and_on_cluster(work, client))
