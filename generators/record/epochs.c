/* Follows each window's epochs, and notes which came after which. */
#include "recorder.h"

#define MOST_OTHERS 3 /* that an epoch's number tells */

static uint64_t barriers;

void note_barrier(void)
{
    __atomic_fetch_add(&barriers, 1, __ATOMIC_RELAXED);
}

static uint32_t assertions_of(int given)
{
    return (given & MPI_MODE_NOCHECK ? NOCHECK : 0) | (given & MPI_MODE_NOSTORE ? NOSTORE : 0) |
           (given & MPI_MODE_NOPUT ? NOPUT : 0) | (given & MPI_MODE_NOPRECEDE ? NOPRECEDE : 0) |
           (given & MPI_MODE_NOSUCCEED ? NOSUCCEED : 0);
}

static uint32_t peers_in(MPI_Group group, uint64_t *hash)
{
    int size = 0, rank = MPI_UNDEFINED;
    if (group && group != MPI_GROUP_NULL) {
        REAL(Group_size)(group, &size);
        REAL(Group_rank)(group, &rank);
        *hash = hash_of_group(group, size);
    }
    int others = size - (rank != MPI_UNDEFINED);
    return (rank != MPI_UNDEFINED ? SELF : 0) | (others < MOST_OTHERS ? others : MOST_OTHERS) * ONE_OTHER;
}

static void note_sequence(uint32_t site, struct window *window, struct past_epoch first, uint32_t then, uint64_t peers)
{
    int same = first.peers == peers, barrier = first.barriers != barriers;
    if (!first.epoch)
        return;
    struct known *use = known(SEQUENCE, site, window->id, first.epoch, then << 2 | same << 1 | barrier, sizeof *use);
    if (use && !use->entry)
        use->entry = write_entry("{\"is\":\"sequence\",\"site\":%u,\"window\":%u,\"first\":%u,\"then\":%u,"
                                 "\"same\":%d,\"barrier\":%d}",
                                 site, window->id, first.epoch, then, same, barrier);
    if (use && use->entry)
        use->entry->times++;
}

/* Comes before the call that opens the epoch, since that may be the one that never returns. */
void note_opening(struct caller caller, MPI_Win handle, uint32_t epoch, int assertions, int target,
                  const MPI_Group *group)
{
    uint64_t peers = target;
    uint32_t opening = epoch & OPENING;
    epoch |= assertions_of(assertions) | (group ? peers_in(*group, &peers) : 0);
    lock_tables();
    uint32_t site = site_of(caller);
    struct window *window = window_of(handle);
    if (!window || (opening == LOCK && (target < 0 || target >= window->ranks))) {
        unlock_tables();
        return;
    }
    struct past_epoch *last = opening == POST ? &window->last_exposure : &window->last_access;
    if (opening == LOCK) {
        epoch |= target == window->rank ? SELF : ONE_OTHER;
        /* A lock may leave state at its target, so the last one there counts too, whatever came between. */
        struct past_epoch there = {window->last_locks[target], peers, last->barriers};
        if (last->peers != peers)
            note_sequence(site, window, there, epoch, peers);
    }
    epoch |= opening == START && window->exposure ? EXPOSED : 0;
    note_sequence(site, window, *last, epoch, peers);
    *last = (struct past_epoch){opening == POST ? epoch : epoch | EMPTY, peers, barriers};
    if (opening == FENCE)
        complete_calls(window, BY_FENCE + (epoch / NOSTORE & 15), ALL_RANKS);
    if (opening == POST) {
        window->exposure = epoch;
    } else if (opening == LOCK) {
        window->locks[target] = window->last_locks[target] = epoch;
        window->access = (window->access & OPENING) == FENCE ? NO_EPOCH : window->access;
    } else {
        window->access = epoch;
    }
    unlock_tables();
}

void note_refused_opening(MPI_Win handle, uint32_t opening)
{
    lock_tables();
    struct window *window = window_of(handle);
    if (window)
        (opening == POST ? &window->last_exposure : &window->last_access)->epoch = NO_EPOCH;
    unlock_tables();
}

ALWAYS_INLINE void note_completion(MPI_Win handle, enum way way, int target)
{
    lock_tables();
    struct window *window = window_of(handle);
    if (window) {
        complete_calls(window, way, target);
        if (way == BY_UNLOCK && target >= 0 && target < window->ranks)
            window->locks[target] = NO_EPOCH;
        if (way == BY_UNLOCK_ALL || way == BY_COMPLETE)
            window->access = NO_EPOCH;
        if (way >= BY_UNLOCK)
            window->last_access.barriers = barriers;
    }
    unlock_tables();
}

void note_end_of_exposure(MPI_Win handle, int tested)
{
    lock_tables();
    struct window *window = window_of(handle);
    if (window && window->exposure) {
        window->last_exposure.epoch = window->exposure | (tested ? TESTED : 0);
        window->last_exposure.barriers = barriers;
        window->exposure = NO_EPOCH;
    }
    unlock_tables();
}
