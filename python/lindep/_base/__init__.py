"""What the estimators and the combiners share."""
