"""Bundled data."""

from importlib.resources import files

import numpy as np
from sklearn.utils import Bunch

from lindep._input.features import stack_views

__all__ = ["load_digit_views"]


def load_digit_views() -> Bunch:
    """Load 2000 handwritten digits, each described by six feature sets.

    This is R. Duin's Multiple Features set (UCI Machine Learning Repository,
    doi:10.24432/C5HC70, CC BY 4.0), which the paper calls Digit.

    Returns
    -------
    Bunch
        ``data`` of shape (2000, 649), ``target`` of shape (2000,), and ``views``, a dict from each
        view's name to its slice of the columns.

    Examples
    --------
    >>> digit = load_digit_views()
    >>> list(digit.views)
    ['fou', 'fac', 'kar', 'pix', 'zer', 'mor']
    >>> digit.data[:, digit.views["mor"]].shape
    (2000, 6)
    """
    with (files(__name__) / "digit.npz").open("rb") as stream, np.load(stream) as file:
        data, views = stack_views(
            {name: file[f"view_{i}"] for i, name in enumerate(file["view_names"])}
        )
        return Bunch(data=data, target=file["y"], views=views)
