"""The one form that every test takes, and what can be worked out from it without MPI."""
