"""Rank 0 adds four bytes to rank 1 through a derived datatype. Usage: layouts.py vector STRIDE | struct MEMBERS"""

import sys

import numpy as np
from mpi4py import MPI

constructor, number = sys.argv[1], int(sys.argv[2])
if constructor == "vector":
    datatype = MPI.INT8_T.Create_vector(4, 1, number).Commit()
else:  # with two members, the first is empty
    members = [(1, 0, MPI.INT8_T.Create_contiguous(0)), (4, 0, MPI.INT8_T)][-number:]
    datatype = MPI.Datatype.Create_struct(*zip(*members)).Commit()
win = MPI.Win.Create(MPI.Alloc_mem(64), comm=MPI.COMM_WORLD)
win.Fence()
if MPI.COMM_WORLD.rank == 0:
    try:
        win.Accumulate([np.ones(4, np.int8), MPI.INT8_T], 1, (32, 1, datatype), MPI.SUM)  # marked
    except MPI.Exception as error:
        print(error)
win.Fence()
win.Free()
