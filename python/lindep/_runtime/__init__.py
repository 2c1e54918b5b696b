"""Running the compiled core: its threads, its BLAS and HiGHS."""
