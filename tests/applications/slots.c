/* Each rank adds to the tally of the next. Usage: slots OP TURNS [ENDING]
 *
 * OP is `lor` or `sum`. ENDING is how rank 0 ends before the last unlock: `abort`, `crash`, `kill` or `stall`.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, ranks, *tally, one = 1;
    const char *ending = argc > 3 ? argv[3] : "";
    MPI_Op op = strcmp(argv[1], "lor") ? MPI_SUM : MPI_LOR;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Alloc_mem(16, MPI_INFO_NULL, &tally);
    *tally = 0;
    MPI_Win_create(tally, 16, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(0, win);
    for (int turn = atoi(argv[2]); turn--;) {
        MPI_Accumulate(&one, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, op, win); /* marked */
        MPI_Win_flush((rank + 1) % ranks, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (!rank && !strcmp(ending, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (!rank && (!strcmp(ending, "crash") || !strcmp(ending, "kill")))
        raise(*ending == 'c' ? SIGSEGV : SIGKILL);
    if (!rank && !strcmp(ending, "stall")) {
        puts("stalling");
        fflush(stdout);
        sleep(100);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    if (!rank)
        printf("tally %d\n", *tally);
    MPI_Finalize();
    return 0;
}
