/* Faults that a user's short program must catch. In most, each fetch by itself gives a value that
 * some order allows. oracle_faults.yaml describes them, in the same order. */
#include "injector.h"

#include <string.h>
#include <unistd.h>

enum { MICROSECONDS_STALE = 200 };

static int read_and_linger(const struct call *call)
{
    int error = PMPI_Fetch_and_op(call->origin.address, (void *)call->result.address,
                                  call->target.type, call->rank, call->disp, MPI_NO_OP, call->win);
    PMPI_Win_flush(call->rank, call->win);
    usleep(MICROSECONDS_STALE);
    return error;
}

static int update(const struct call *call)
{
    return PMPI_Accumulate(call->origin.address, 1, call->target.type, call->rank, call->disp, 1,
                           call->target.type, call->op, call->win);
}

static int fetch_before_updating(const struct call *call)
{
    int error = read_and_linger(call);
    return error == MPI_SUCCESS ? update(call) : error;
}

static int compare_at_origin(const struct call *call)
{
    int size, error = read_and_linger(call);
    PMPI_Type_size(call->target.type, &size);
    bool wins = error == MPI_SUCCESS && memcmp(call->result.address, call->compare, size) == 0;
    return wins ? update(call) : error;
}

const struct fault oracle_faults[] = {
    {.name = "stale_fetch",
     .when = {.calls = FETCH_AND_OP, .epochs = PASSIVE, .updates_only = true},
     .instead = fetch_before_updating},
    {.name = "swaps_all_win",
     .when = {.calls = COMPARE_AND_SWAP, .epochs = PASSIVE},
     .instead = compare_at_origin},
    {.name = "no_lock_excludes", .shares_exclusive_locks = true},
    {.name = "query_gives_own_memory", .stage = RANK_IN_SHARED_QUERY},
};

const size_t oracle_fault_count = LENGTH(oracle_faults);
