"""Carries a program out through mpi4py. It sees the program only, never a case."""
