/* Calls that are carried out too late, or never. */
#include "effects.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { SMALL_CALL_BYTES = 256 };

static bool only_reads(const struct call *call)
{
    return call->op == MPI_NO_OP;
}

static bool only_writes(const struct call *call)
{
    return call->kind & NON_FETCHING;
}

static bool is_small(const struct call *call)
{
    return data_bytes(call->target.count, call->target.type) <= SMALL_CALL_BYTES;
}

static bool has_predefined_target(const struct call *call)
{
    return call->target.type != MPI_DATATYPE_NULL && !dissect(call->target.type).constructors;
}

const struct deferral passed_by_reads = {.overtaken_by = only_reads};
const struct deferral passed_by_writes = {.overtaken_by = only_writes};
const struct deferral passed_by_small_calls = {.overtaken_by = is_small};
const struct deferral passed_by_predefined_types = {.overtaken_by = has_predefined_target};

const struct deferral origin_read_after_request = {.missed_by = BY_REQUEST,
                                                   .reads_origin_late = true};
const struct deferral result_written_after_request = {.missed_by = BY_REQUEST};
const struct deferral origin_read_after_flush_local = {.missed_by = BY_FLUSH_LOCAL,
                                                       .reads_origin_late = true};
const struct deferral result_written_after_flush_local = {.missed_by = BY_FLUSH_LOCAL};

/* These calls fetch nothing and their operands are copied, so local completion still holds. */
const struct deferral pending_after_flush = {.missed_by = BY_REQUEST | BY_FLUSH_LOCAL | BY_FLUSH};
const struct deferral pending_after_flush_all = {.missed_by =
                                                     BY_REQUEST | BY_FLUSH_LOCAL | BY_FLUSH_ALL};

const struct deferral lost_when_type_is_freed = {.lost_with_target_type = true};

int do_nothing(const struct call *call)
{
    if (call->request)
        *call->request = completed_request();
    return MPI_SUCCESS;
}

static int refuse(const struct call *call, int error)
{
    if (call->request)
        *call->request = MPI_REQUEST_NULL;
    PMPI_Win_call_errhandler(call->win, error);
    return error;
}

int refuse_type(const struct call *call)
{
    return refuse(call, MPI_ERR_TYPE);
}

int refuse_rank(const struct call *call)
{
    return refuse(call, MPI_ERR_RANK);
}

int crash(const struct call *call)
{
    (void)call;
    raise(SIGSEGV);
    abort(); /* a handler may return, and a raised signal does not recur as a real one would */
}

int hang(const struct call *call)
{
    (void)call;
    for (;;)
        pause();
    return MPI_SUCCESS;
}
