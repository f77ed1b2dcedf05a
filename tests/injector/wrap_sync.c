/* The synchronization calls that open an access epoch or complete its operations. */
#include "injector.h"

static void open_epoch(MPI_Win win, enum epoch epoch)
{
    struct window *window = find_window(win);
    if (window)
        window->epoch = epoch;
}

/* Scratch is detached beforehand, since what other threads add meanwhile may stay pending. */
static struct scratch *before_completion(MPI_Win win, int target, enum completion completion)
{
    struct window *window = find_window(win);
    if (!window)
        return NULL;
    release_on_completion(window, target, completion);
    return detach_scratch(window, target);
}

static int after_completion(int error, struct scratch *scratch)
{
    free_scratch(scratch);
    return error;
}

int MPI_Win_fence(int assertion, MPI_Win win)
{
    struct scratch *scratch = before_completion(win, EVERY_TARGET, BY_EPOCH_END);
    open_epoch(win, FENCE);
    return after_completion(PMPI_Win_fence(assertion, win), scratch);
}

int MPI_Win_start(MPI_Group group, int assertion, MPI_Win win)
{
    open_epoch(win, PSCW);
    return PMPI_Win_start(group, assertion, win);
}

int MPI_Win_complete(MPI_Win win)
{
    struct scratch *scratch = before_completion(win, EVERY_TARGET, BY_EPOCH_END);
    return after_completion(PMPI_Win_complete(win), scratch);
}

int MPI_Win_lock(int lock_type, int rank, int assertion, MPI_Win win)
{
    open_epoch(win, LOCK);
    struct window *window = find_window(win);
    if (window && lock_type == MPI_LOCK_EXCLUSIVE && exclusive_locks_are_shared(window))
        lock_type = MPI_LOCK_SHARED;
    return PMPI_Win_lock(lock_type, rank, assertion, win);
}

int MPI_Win_unlock(int rank, MPI_Win win)
{
    struct scratch *scratch = before_completion(win, rank, BY_EPOCH_END);
    return after_completion(PMPI_Win_unlock(rank, win), scratch);
}

int MPI_Win_lock_all(int assertion, MPI_Win win)
{
    open_epoch(win, LOCK_ALL);
    return PMPI_Win_lock_all(assertion, win);
}

int MPI_Win_unlock_all(MPI_Win win)
{
    struct scratch *scratch = before_completion(win, EVERY_TARGET, BY_EPOCH_END);
    return after_completion(PMPI_Win_unlock_all(win), scratch);
}

int MPI_Win_flush(int rank, MPI_Win win)
{
    struct scratch *scratch = before_completion(win, rank, BY_FLUSH);
    return after_completion(PMPI_Win_flush(rank, win), scratch);
}

int MPI_Win_flush_all(MPI_Win win)
{
    struct scratch *scratch = before_completion(win, EVERY_TARGET, BY_FLUSH_ALL);
    return after_completion(PMPI_Win_flush_all(win), scratch);
}

int MPI_Win_flush_local(int rank, MPI_Win win)
{
    struct scratch *scratch = before_completion(win, rank, BY_FLUSH_LOCAL);
    return after_completion(PMPI_Win_flush_local(rank, win), scratch);
}

int MPI_Win_flush_local_all(MPI_Win win)
{
    struct scratch *scratch = before_completion(win, EVERY_TARGET, BY_FLUSH_LOCAL);
    return after_completion(PMPI_Win_flush_local_all(win), scratch);
}
