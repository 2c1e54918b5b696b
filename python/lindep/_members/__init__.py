"""The user's own classifiers, as members."""
