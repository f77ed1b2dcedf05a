"""A conformance suite for MPI's one-sided calls."""

__version__ = "0.1.0"
