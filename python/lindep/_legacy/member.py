"""A member of ViewScores as release 0.1.0 scored it."""

import numpy as np

from lindep._input.features import Features
from lindep._input.tables import Table, as_matrix
from lindep._members.member import Member


class FirstMember(Member):
    """A class that it has not seen ties for last."""

    def _unseen(self, own: np.ndarray) -> np.ndarray:
        return own.min(axis=1)


class FirstPoolMember(FirstMember):
    """One of that release's default members. It reads numbers: its view's, or those of all."""

    def table(self, features: Features) -> Table:
        if self.view is None:
            return features.matrix().astype(float, copy=False)
        return as_matrix(features.view(self.view), f"view {self.view!r}").astype(float, copy=False)
