"""The ``lindep`` command."""
