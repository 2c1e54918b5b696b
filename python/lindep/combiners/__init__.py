"""Classifiers on the score tensor (samples, sources, classes)."""

__all__: list[str] = []
