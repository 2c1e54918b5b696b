"""The large-K benchmark: LFDM and its peers, by held-out accuracy, time and peak memory."""

from lindep._benchmark.data import Counts, Data, Given, Planted, Synthetic
from lindep._benchmark.methods import DEFAULT_METHODS, METHODS
from lindep._benchmark.trials import Result, run, table

__all__ = [
    "DEFAULT_METHODS",
    "METHODS",
    "Counts",
    "Data",
    "Given",
    "Planted",
    "Result",
    "Synthetic",
    "run",
    "table",
]
