"""A member of ViewScores as release 0.1.0 scored it."""

import numpy as np

from lindep._estimators.member import Member


class FirstMember(Member):
    """A class that it has not seen ties for last."""

    def _unseen(self, own: np.ndarray) -> np.ndarray:
        return own.min(axis=1)
