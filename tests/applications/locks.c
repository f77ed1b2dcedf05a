/* Rank 0 updates rank 1 in two epochs. Usage: locks FIRST
 *
 * FIRST is `nocheck` if the first lock asserts MPI_MODE_NOCHECK, or else `plain`.
 */
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, *value, one = 1;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(16, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &value, &win);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, strcmp(argv[1], "nocheck") ? 0 : MPI_MODE_NOCHECK, win);
        MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
        MPI_Win_unlock(1, win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win); /* marked */
        MPI_Put(&one, 1, MPI_INT, 1, 1, 1, MPI_INT, win);
        MPI_Win_unlock(1, win);
    }
    /* A library that has kept the lock would wait for ever in MPI_Win_free. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Abort(MPI_COMM_WORLD, 0);
}
