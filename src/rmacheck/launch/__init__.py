"""Starts, watches and restarts the ranks. Nothing here initialises MPI."""
