/* The six accumulate calls. Each macro defines a call's int form or its large-count form. */
#include "injector.h"

#define ORIGIN_PARAMETERS(Count) const void *origin, Count origin_count, MPI_Datatype origin_type
#define RESULT_PARAMETERS(Count) void *result, Count result_count, MPI_Datatype result_type
#define TARGET_PARAMETERS(Count)                                                               \
    int rank, MPI_Aint disp, Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win

#define ORIGIN origin, origin_count, origin_type
#define RESULT result, result_count, result_type
#define TARGET rank, disp, target_count, target_type, op, win

#define ARRAY_CALL(...)                                                                        \
    (struct call){.origin = {ORIGIN}, .target = {NULL, target_count, target_type},             \
                  .rank = rank, .disp = disp, .op = op, .win = win, __VA_ARGS__}

#define WRAP_ACCUMULATE(name, Count, form)                                                     \
    int name(ORIGIN_PARAMETERS(Count), TARGET_PARAMETERS(Count))                               \
    {                                                                                          \
        struct call call = ARRAY_CALL(.kind = ACCUMULATE, .entry = form);                      \
        int error;                                                                             \
        return intercept(&call, &error) ? error : P##name(ORIGIN, TARGET);                     \
    }

#define WRAP_RACCUMULATE(name, Count, form)                                                    \
    int name(ORIGIN_PARAMETERS(Count), TARGET_PARAMETERS(Count), MPI_Request *request)         \
    {                                                                                          \
        struct call call =                                                                     \
            ARRAY_CALL(.kind = RACCUMULATE, .entry = form, .request = request);                \
        int error;                                                                             \
        return intercept(&call, &error) ? error : P##name(ORIGIN, TARGET, request);            \
    }

#define WRAP_GET_ACCUMULATE(name, Count, form)                                                 \
    int name(ORIGIN_PARAMETERS(Count), RESULT_PARAMETERS(Count), TARGET_PARAMETERS(Count))     \
    {                                                                                          \
        struct call call =                                                                     \
            ARRAY_CALL(.kind = GET_ACCUMULATE, .entry = form, .result = {RESULT});             \
        int error;                                                                             \
        return intercept(&call, &error) ? error : P##name(ORIGIN, RESULT, TARGET);             \
    }

#define WRAP_RGET_ACCUMULATE(name, Count, form)                                                \
    int name(ORIGIN_PARAMETERS(Count), RESULT_PARAMETERS(Count), TARGET_PARAMETERS(Count),     \
             MPI_Request *request)                                                             \
    {                                                                                          \
        struct call call = ARRAY_CALL(.kind = RGET_ACCUMULATE, .entry = form,                  \
                                      .result = {RESULT}, .request = request);                 \
        int error;                                                                             \
        return intercept(&call, &error) ? error : P##name(ORIGIN, RESULT, TARGET, request);    \
    }

WRAP_ACCUMULATE(MPI_Accumulate, int, INT_ENTRY)
WRAP_RACCUMULATE(MPI_Raccumulate, int, INT_ENTRY)
WRAP_GET_ACCUMULATE(MPI_Get_accumulate, int, INT_ENTRY)
WRAP_RGET_ACCUMULATE(MPI_Rget_accumulate, int, INT_ENTRY)

#if HAS_LARGE_COUNT
WRAP_ACCUMULATE(MPI_Accumulate_c, MPI_Count, LARGE_COUNT_ENTRY)
WRAP_RACCUMULATE(MPI_Raccumulate_c, MPI_Count, LARGE_COUNT_ENTRY)
WRAP_GET_ACCUMULATE(MPI_Get_accumulate_c, MPI_Count, LARGE_COUNT_ENTRY)
WRAP_RGET_ACCUMULATE(MPI_Rget_accumulate_c, MPI_Count, LARGE_COUNT_ENTRY)
#endif

static struct call one_element_call(enum call_kind kind, const void *origin, void *result,
                                    MPI_Datatype type, int rank, MPI_Aint disp, MPI_Op op,
                                    MPI_Win win)
{
    return (struct call){
        .kind = kind,
        .entry = INT_ENTRY,
        .origin = {origin, 1, type},
        .result = {result, 1, type},
        .target = {NULL, 1, type},
        .rank = rank,
        .disp = disp,
        .op = op,
        .win = win,
    };
}

int MPI_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint disp,
                     MPI_Op op, MPI_Win win)
{
    struct call call = one_element_call(FETCH_AND_OP, origin, result, type, rank, disp, op, win);
    int error;
    if (intercept(&call, &error))
        return error;
    return PMPI_Fetch_and_op(origin, result, type, rank, disp, op, win);
}

int MPI_Compare_and_swap(const void *origin, const void *compare, void *result, MPI_Datatype type,
                         int rank, MPI_Aint disp, MPI_Win win)
{
    struct call call =
        one_element_call(COMPARE_AND_SWAP, origin, result, type, rank, disp, MPI_REPLACE, win);
    call.compare = compare;
    int error;
    if (intercept(&call, &error))
        return error;
    return PMPI_Compare_and_swap(origin, compare, result, type, rank, disp, win);
}
