"""What runs under mpiexec. With the generated suites, the only code that imports mpi4py.MPI."""

import os
import sys

# mpi4py refers to calls that rmacheck never makes and a build may lack, as MPICH without ROMIO lacks MPI_File_open.
sys.setdlopenflags(os.RTLD_LAZY)
