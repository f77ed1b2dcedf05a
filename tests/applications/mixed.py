"""Rank 0 makes calls from two threads, waits for requests, and ends with a call outside any epoch."""

from contextlib import suppress
from threading import Barrier, Thread

import numpy as np
from mpi4py import MPI

win, ones, together = MPI.Win.Allocate(64, 8, comm=MPI.COMM_WORLD), np.ones(1, np.int64), Barrier(2)


def put(place):
    together.wait()
    for _ in range(100):
        win.Put(ones, 1, place)
        win.Flush(1)
    together.wait()


if MPI.COMM_WORLD.rank == 0:
    win.Lock_all()
    threads = [Thread(target=put, args=(place,)) for place in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    MPI.Request.Waitall([win.Raccumulate(ones, 1, 2) for _ in range(3)])
    win.Unlock_all()
    with suppress(MPI.Exception):
        win.Put(ones, 1, 3)  # marked
MPI.COMM_WORLD.Barrier()
win.Free()
