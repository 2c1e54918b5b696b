"""What serves only the pickles of earlier releases. Nothing else in the package depends on it."""

from lindep._legacy import modules, states

__all__ = ["modules", "states"]
