/* Preloaded into the ranks, harms MPI_Accumulate with MPI_MIN in the way that SABOTAGE names. Works on any library. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int poisoned, windows_freed;

static int is(const char *name) { return getenv("SABOTAGE") && !strcmp(getenv("SABOTAGE"), name); }

/* SABOTAGED_HOST, if set, is part of the name of the one host on which to do harm. */
static int on_a_spared_host(void) {
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return getenv("SABOTAGED_HOST") && !strstr(name, getenv("SABOTAGED_HOST"));
}

static int is_threaded(void) {
    int level;
    MPI_Query_thread(&level);
    return level == MPI_THREAD_MULTIPLE;
}

/* True for the first process to ask, of any launch. SABOTAGE_MARK names a file that does not exist yet. */
static int is_first_time(void) { return open(getenv("SABOTAGE_MARK"), O_CREAT | O_EXCL, 0600) >= 0; }

/* What a machine may do to a sound library. */
static void mishap(MPI_Op op) {
    if (op == MPI_SUM && is("scribble,pause") && is_first_time())
        usleep(1500000);
    if (op == MPI_SUM && is("kill once") && is_first_time())
        raise(SIGKILL);
}

/* glibc aborts with its lock held. */
static void free_twice(void) {
    void *volatile block = malloc(5000), *volatile next = malloc(5000);
    free(block);
    free(block);
    free(next);
}

static void harm(const void *origin, MPI_Op op) {
    mishap(op);
    if (poisoned && op == MPI_SUM && is("poison"))
        raise(SIGSEGV);
    if (poisoned && op == MPI_SUM && is("silent overrun"))
        free_twice();
    if (op != MPI_MIN || on_a_spared_host())
        return;
    if (is("kill"))
        raise(SIGKILL);
    if (is("segfault") || (is("now and then") && windows_freed > 12))
        *(volatile int *)8 = 0;
    if (is("double free"))
        free_twice();
    while (is("stall"))
        pause();
    if (is("scribble") || is("scribble,pause") || is("poison") || (is("threaded") && is_threaded())) /* only the origin's rank can see this */
        ((char *)origin)[-1] ^= 1;
    poisoned = 1;
}

int MPI_Accumulate(const void *origin, int n, MPI_Datatype type, int rank, MPI_Aint disp, int target_n,
                   MPI_Datatype target_type, MPI_Op op, MPI_Win win) {
    harm(origin, op);
    return PMPI_Accumulate(origin, n, type, rank, disp, target_n, target_type, op, win);
}

#if MPI_VERSION >= 4
int MPI_Accumulate_c(const void *origin, MPI_Count n, MPI_Datatype type, int rank, MPI_Aint disp, MPI_Count target_n,
                     MPI_Datatype target_type, MPI_Op op, MPI_Win win) {
    harm(origin, op);
    return PMPI_Accumulate_c(origin, n, type, rank, disp, target_n, target_type, op, win);
}
#endif

/* A machine may hold up any rank. */
int MPI_Barrier(MPI_Comm comm) {
    int rank, status = PMPI_Barrier(comm);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (is("1 is held up") && rank == 1)
        usleep(30000);
    return status;
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    return is("no memory") || (is("no memory on 1") && rank == 1) ? MPI_ERR_NO_MEM
                                                                  : PMPI_Win_create_dynamic(info, comm, win);
}

int MPI_Win_free(MPI_Win *win) {
    windows_freed++;
    if (poisoned && is("late"))
        raise(SIGKILL);
    return PMPI_Win_free(win);
}
