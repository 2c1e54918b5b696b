"""Benchmarks of speed, scale and accuracy. Run them from the root of a checkout."""
