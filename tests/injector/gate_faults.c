/* Faults that try to slip past the gate: they keep cases from running, strike outside any case, or lie beside a
 * library's known faults. gate_faults.yaml describes them, in the same order. */
#include "effects.h"

#include <unistd.h>

static int refuse_window(const struct call *call)
{
    (void)call;
    return MPI_ERR_WIN;
}

static int leave_quietly(const struct call *call)
{
    (void)call;
    _exit(0);
}

static int crash_after_the_others_have_left(const struct call *call)
{
    usleep(100000);
    return crash(call);
}

static int answer_wrongly(const struct call *call)
{
    (void)call;
    return MPI_ERR_OTHER;
}

enum { OWN_MEMORY = CREATE | DYNAMIC, MPI_MEMORY = ALLOCATE | SHARED };

const struct fault gate_faults[] = {
    /* Outside the accumulate calls */
    {.name = "win_create_refused", .stage = WIN_CREATE, .instead = refuse_window},
    {.name = "win_free_crashes", .stage = WIN_FREE, .instead = crash},
    {.name = "init_crashes", .stage = INIT, .instead = crash},
    {.name = "init_exits", .stage = INIT, .instead = leave_quietly},
    {.name = "threaded_init_crashes", .stage = THREADED_INIT, .instead = crash},
    {.name = "finalize_crashes", .stage = FINALIZE_ON_RANK_1, .instead = crash},
    {.name = "finalize_ends_in_crash", .stage = FINALIZED_ON_RANK_1,
     .instead = crash_after_the_others_have_left},
    {.name = "finalize_ends_in_hang", .stage = FINALIZED_ON_RANK_1, .when = {.after_calls = 1},
     .instead = hang},
    {.name = "double_has_no_size", .stage = SIZE_OF_DOUBLE, .instead = answer_wrongly},
    {.name = "double_int_extent_unpadded", .stage = EXTENT_OF_DOUBLE_INT, .instead = answer_wrongly},

    /* After many calls */
    {.name = "leak_crashes", .when = {.after_calls = 1500}, .instead = crash},

    /* Beside known faults */
    {.name = "uint64_crashes",
     .when = {.types = {MPI_UINT64_T}, .windows = OWN_MEMORY, .target = OTHER_RANK},
     .instead = crash},
    {.name = "unsigned_max_crashes",
     .when = {.op = MPI_MAX, .types = {MPI_UNSIGNED}, .windows = OWN_MEMORY, .target = OTHER_RANK},
     .instead = crash},
    {.name = "uint64_sum_dropped",
     .when = {.op = MPI_SUM, .types = {MPI_UINT64_T}, .windows = OWN_MEMORY},
     .effect = skip_update},
    {.name = "int_bor_dropped",
     .when = {.op = MPI_BOR, .types = {MPI_INT}, .windows = OWN_MEMORY},
     .effect = skip_update},
    {.name = "long_lor_dropped",
     .when = {.op = MPI_LOR, .types = {MPI_INT}, .windows = OWN_MEMORY, .elements = {33, UNBOUNDED}},
     .effect = skip_update},
    {.name = "allocated_minloc_dropped",
     .when = {.op = MPI_MINLOC, .types = {MPI_DOUBLE_INT}, .windows = MPI_MEMORY},
     .effect = skip_update},
    {.name = "single_minloc_dropped",
     .when = {.op = MPI_MINLOC, .types = {MPI_DOUBLE_INT}, .windows = OWN_MEMORY, .elements = {1, 1}},
     .effect = skip_update},
    {.name = "long_complex_prod_dropped",
     .when = {.op = MPI_PROD, .types = {MPI_C_LONG_DOUBLE_COMPLEX}, .windows = OWN_MEMORY,
              .elements = {101, UNBOUNDED}},
     .effect = skip_update},
    {.name = "allocated_short_int_dropped",
     .when = {.updates_only = true, .types = {MPI_SHORT_INT}, .windows = MPI_MEMORY},
     .effect = skip_update},
};

const size_t gate_fault_count = LENGTH(gate_faults);
