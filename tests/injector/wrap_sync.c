/* The synchronization calls that open an access epoch or complete its operations. */
#include "injector.h"

static void open_epoch(MPI_Win win, enum epoch epoch)
{
    struct window *window = find_window(win);
    if (window)
        note_epoch(window, epoch);
}

static void count_locks(MPI_Win win, int change)
{
    struct window *window = find_window(win);
    if (window)
        note_locks(window, change);
}

static void note_group(MPI_Win win, MPI_Group group)
{
    struct window *window = find_window(win);
    if (!window)
        return;
    MPI_Group whole;
    int size;
    PMPI_Win_get_group(win, &whole);
    PMPI_Group_size(group, &size);
    window->history.previous_group = window->history.group;
    window->history.group = 0;
    for (int member = 0, rank; member < size; member++) {
        PMPI_Group_translate_ranks(group, 1, &member, whole, &rank);
        window->history.group |= 1u << rank % 32;
    }
    PMPI_Group_free(&whole);
}

/* Scratch is detached beforehand, since what other threads add meanwhile may stay pending. */
static struct scratch *before_completion(MPI_Win win, int target, enum completion completion)
{
    struct window *window = find_window(win);
    if (!window)
        return NULL;
    release_on_completion(window, target, completion);
    if (completion & (BY_FLUSH | BY_FLUSH_ALL)) {
        window->history.latest.flushed = true;
        if (!window->history.thread_flushed)
            window->history.flusher = pthread_self();
        window->history.thread_flushed = true;
    }
    window->history.flushed_local_all |= completion == BY_FLUSH_LOCAL && target == EVERY_TARGET;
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
    note_group(win, group);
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
    count_locks(win, 1);
    struct window *window = find_window(win);
    if (window) {
        bool nocheck = assertion & MPI_MODE_NOCHECK;
        window->history.nocheck_after_plain = nocheck && window->history.plainly_locked;
        window->history.plainly_locked = !nocheck && rank != window->rank;
    }
    if (window && lock_type == MPI_LOCK_EXCLUSIVE && exclusive_locks_are_shared(window))
        lock_type = MPI_LOCK_SHARED;
    return PMPI_Win_lock(lock_type, rank, assertion, win);
}

int MPI_Win_unlock(int rank, MPI_Win win)
{
    struct scratch *scratch = before_completion(win, rank, BY_EPOCH_END);
    count_locks(win, -1);
    return after_completion(PMPI_Win_unlock(rank, win), scratch);
}

int MPI_Win_lock_all(int assertion, MPI_Win win)
{
    open_epoch(win, LOCK_ALL);
    count_locks(win, 1);
    return PMPI_Win_lock_all(assertion, win);
}

int MPI_Win_unlock_all(MPI_Win win)
{
    struct scratch *scratch = before_completion(win, EVERY_TARGET, BY_EPOCH_END);
    count_locks(win, -1);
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
