"""What runs under mpiexec. With the generated suites, the only code that imports mpi4py.MPI."""
