"""The standard, cases, plans and judgement. Plain Python and NumPy: nothing here needs MPI."""
