"""The experiments of Ma, Yuen and Lai: run `python -m bench.paper --help`."""
