"""A conformance suite for MPI's one-sided accumulate calls."""

__version__ = "0.1.0"
