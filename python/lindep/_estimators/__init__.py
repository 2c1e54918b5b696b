"""The estimators that take features or views."""
