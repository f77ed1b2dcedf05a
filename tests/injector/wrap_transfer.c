/* Put, Get, Rput and Rget. Each macro defines a call's int form or its large-count form. */
#include "injector.h"

#define PARAMETERS(Count)                                                                      \
    Count count, MPI_Datatype type, int rank, MPI_Aint disp, Count target_count,               \
        MPI_Datatype target_type, MPI_Win win
#define ARGUMENTS buffer, count, type, rank, disp, target_count, target_type, win
#define PUTS .origin = {buffer, count, type}, .op = MPI_REPLACE
#define GETS .result = {buffer, count, type}, .op = MPI_NO_OP

#define CALL(...)                                                                              \
    (struct call){.target = {NULL, target_count, target_type}, .rank = rank, .disp = disp,     \
                  .win = win, __VA_ARGS__}

#define WRAP(name, Buffer, Count, ...)                                                         \
    int name(Buffer *buffer, PARAMETERS(Count))                                                \
    {                                                                                          \
        struct call call = CALL(__VA_ARGS__);                                                  \
        int error;                                                                             \
        return intercept(&call, &error) ? error : P##name(ARGUMENTS);                          \
    }

#define WRAP_WITH_REQUEST(name, Buffer, Count, ...)                                            \
    int name(Buffer *buffer, PARAMETERS(Count), MPI_Request *request)                          \
    {                                                                                          \
        struct call call = CALL(.request = request, __VA_ARGS__);                              \
        int error;                                                                             \
        return intercept(&call, &error) ? error : P##name(ARGUMENTS, request);                 \
    }

WRAP(MPI_Put, const void, int, .kind = PUT, .entry = INT_ENTRY, PUTS)
WRAP(MPI_Get, void, int, .kind = GET, .entry = INT_ENTRY, GETS)
WRAP_WITH_REQUEST(MPI_Rput, const void, int, .kind = RPUT, .entry = INT_ENTRY, PUTS)
WRAP_WITH_REQUEST(MPI_Rget, void, int, .kind = RGET, .entry = INT_ENTRY, GETS)
#if HAS_LARGE_COUNT
WRAP(MPI_Put_c, const void, MPI_Count, .kind = PUT, .entry = LARGE_COUNT_ENTRY, PUTS)
WRAP(MPI_Get_c, void, MPI_Count, .kind = GET, .entry = LARGE_COUNT_ENTRY, GETS)
WRAP_WITH_REQUEST(MPI_Rput_c, const void, MPI_Count, .kind = RPUT, .entry = LARGE_COUNT_ENTRY, PUTS)
WRAP_WITH_REQUEST(MPI_Rget_c, void, MPI_Count, .kind = RGET, .entry = LARGE_COUNT_ENTRY, GETS)
#endif
