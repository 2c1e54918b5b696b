"""What every experiment is given: where its data and output are, and how large to run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from joblib import Memory

T = TypeVar("T")


class MissingDataError(ValueError):
    """An experiment's files are not in the data folder."""


@dataclass(frozen=True)
class Context:
    data: Path | None
    output: Path
    quick: bool
    reduced: bool = False

    def size(self, *, full: T, quick: T, reduced: T | None = None) -> T:
        if self.quick:
            return quick
        return reduced if self.reduced and reduced is not None else full

    def find(self, name: str) -> Path | None:
        """The file of this name at any depth in the data folder."""
        return min(self.data.rglob(name), default=None) if self.data else None

    def cached(self, function: Callable[..., T]) -> Callable[..., T]:
        """The function, with its results kept on disk by the content of its arguments."""
        return Memory(self.output / "cache", verbose=0).cache(function)
