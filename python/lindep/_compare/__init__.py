"""Comparing ways of fusion by cross-validation."""
