"""What the MPI standard fixes: its tables, datatypes, layouts and operators."""
