/* The MPI functions that the recorder stands in for. Their arguments are a0, a1 and so on, in the standard's order. */
#include "recorder.h"

#define LIST1(type) type a0
#define LIST2(type) LIST1(type), type a1
#define LIST3(type) LIST2(type), type a2
#define LIST4(type) LIST3(type), type a3
#define LIST5(type) LIST4(type), type a4
#define LIST6(type) LIST5(type), type a5
#define LIST7(type) LIST6(type), type a6
#define LIST8(type) LIST7(type), type a7
#define LIST9(type) LIST8(type), type a8
#define LIST10(type) LIST9(type), type a9
#define LIST11(type) LIST10(type), type a10
#define LIST12(type) LIST11(type), type a11
#define LIST13(type) LIST12(type), type a12

/* Set during a call, so that what it calls in turn, such as its PMPI_ form, is not taken for the application's. */
static __thread int inside __attribute__((tls_model("initial-exec")));

/* The function has a name of its own in C, since mpi.h declares the real one with other types. */
#define DEFINE(symbol, arguments, is_wanted, before, after) \
    __attribute__((visibility("default"))) int wrapped_##symbol(LIST##arguments(word)) __asm__(#symbol); \
    int wrapped_##symbol(LIST##arguments(word)) \
    { \
        static int (*next)(LIST##arguments(word)); \
        struct caller caller = {__builtin_return_address(0), __builtin_frame_address(0)}; \
        if (!next) \
            next = next_function(#symbol, caller.address); \
        if (inside || !(is_wanted)) \
            return next(LIST##arguments()); \
        inside = 1; \
        before; \
        int status = next(LIST##arguments()); \
        after; \
        inside = 0; \
        return status; \
    }

/* Some Fortran bindings call the PMPI_ names, so both are wrapped. */
#define WRAP_IF(is_wanted, name, arguments, before, after) \
    DEFINE(MPI_##name, arguments, is_wanted, before, after) DEFINE(PMPI_##name, arguments, is_wanted, before, after)
#define WRAP(name, arguments, before, after) WRAP_IF(recording, name, arguments, before, after)

#define WIN(argument) ((MPI_Win)argument)
#define START_IF_DONE if (status == MPI_SUCCESS) start_recording(caller.address)

WRAP_IF(1, Init, 2, , START_IF_DONE)
WRAP_IF(1, Init_thread, 4, , START_IF_DONE)
WRAP(Barrier, 1, note_barrier(), )
WRAP(Type_free, 1, if (a0) forget_datatype(*(MPI_Datatype *)a0), )

/* Windows. */

#define MAKES(name, arguments, kind, size, unit, info, comm, handle) \
    WRAP_IF((start_recording(caller.address), recording), name, arguments, \
            struct window *window = note_window(caller, kind, size, unit, (MPI_Info)info, (MPI_Comm)comm), \
            keep_window(window, status, (MPI_Win *)handle))
#define WINDOWS(suffix, number) \
    MAKES(Win_create##suffix, 6, "create", a1, (number)a2, a3, a4, a5) \
    MAKES(Win_allocate##suffix, 6, "allocate", a0, (number)a1, a2, a3, a5) \
    MAKES(Win_allocate_shared##suffix, 6, "shared", a0, (number)a1, a2, a3, a5) \
    WRAP(Win_shared_query##suffix, 5, note_other(caller, "Win_shared_query"), )

WINDOWS(, int)
MAKES(Win_create_dynamic, 3, "dynamic", 0, 1, a0, a1, a2)
WRAP(Win_free, 1, forget_window((MPI_Win *)a0), )
WRAP(Win_set_info, 2, note_other(caller, "Win_set_info"), )

/* Epochs. */

#define OPENS(name, arguments, window, epoch, assertions, target, group) \
    WRAP(name, arguments, note_opening(caller, WIN(window), epoch, assertions, target, group), \
         if (status != MPI_SUCCESS) note_refused_opening(WIN(window), epoch))

OPENS(Win_fence, 2, a1, FENCE, a0, ALL_RANKS, NULL)
OPENS(Win_post, 3, a2, POST, a1, ALL_RANKS, &(MPI_Group){(MPI_Group)a0})
OPENS(Win_start, 3, a2, START, a1, ALL_RANKS, &(MPI_Group){(MPI_Group)a0})
OPENS(Win_lock, 4, a3, ((int)a0 == MPI_LOCK_EXCLUSIVE ? LOCK | EXCLUSIVE : LOCK), a2, a1, NULL)
OPENS(Win_lock_all, 2, a1, LOCK_ALL, a0, ALL_RANKS, NULL)
WRAP(Win_unlock, 2, note_completion(WIN(a1), BY_UNLOCK, a0), )
WRAP(Win_unlock_all, 1, note_completion(WIN(a0), BY_UNLOCK_ALL, ALL_RANKS), )
WRAP(Win_complete, 1, note_completion(WIN(a0), BY_COMPLETE, ALL_RANKS), )
WRAP(Win_flush, 2, note_completion(WIN(a1), BY_FLUSH, a0), )
WRAP(Win_flush_local, 2, note_completion(WIN(a1), BY_FLUSH_LOCAL, a0), )
WRAP(Win_flush_all, 1, note_completion(WIN(a0), BY_FLUSH_ALL, ALL_RANKS), )
WRAP(Win_flush_local_all, 1, note_completion(WIN(a0), BY_FLUSH_LOCAL_ALL, ALL_RANKS), )
WRAP(Win_wait, 1, , note_end_of_exposure(WIN(a0), 0))
WRAP(Win_test, 2, , if (status == MPI_SUCCESS && *(int *)a1) note_end_of_exposure(WIN(a0), 1))

/* Calls. */

#define BUFFER(number, count, type) {(number)count, (MPI_Datatype)type}
#define ONE(type) BUFFER(int, 1, type)
/* A call is noted before it is made, since it may be the one that crashes. */
#define NOTE(...) ({ \
    struct use *repeated = note_repeated_call(caller, (struct arguments){__VA_ARGS__}); \
    repeated ? repeated : note_new_call(caller, &(struct arguments){__VA_ARGS__}); })
#define WITH_REQUEST(name, request_name, suffix, arguments, more_arguments, request, call, ...) \
    WRAP(name##suffix, arguments, NOTE(call, __VA_ARGS__), ) \
    WRAP(request_name##suffix, more_arguments, struct use *use = NOTE(R##call, __VA_ARGS__), \
         note_request(use, status, (MPI_Request *)request))
#define CALLS(suffix, number) \
    WITH_REQUEST(Put, Rput, suffix, 8, 9, a8, PUT, WIN(a7), a3, a4, BUFFER(number, a5, a6), \
                 .origin = BUFFER(number, a1, a2)) \
    WITH_REQUEST(Get, Rget, suffix, 8, 9, a8, GET, WIN(a7), a3, a4, BUFFER(number, a5, a6), \
                 .result = BUFFER(number, a1, a2)) \
    WITH_REQUEST(Accumulate, Raccumulate, suffix, 9, 10, a9, ACCUMULATE, WIN(a8), a3, a4, BUFFER(number, a5, a6), \
                 .origin = BUFFER(number, a1, a2), .op = (MPI_Op)a7) \
    WITH_REQUEST(Get_accumulate, Rget_accumulate, suffix, 12, 13, a12, GET_ACCUMULATE, WIN(a11), a6, a7, \
                 BUFFER(number, a8, a9), BUFFER(number, a1, a2), BUFFER(number, a4, a5), (MPI_Op)a10)

CALLS(, int)
WRAP(Fetch_and_op, 7, NOTE(FETCH_AND_OP, WIN(a6), a3, a4, ONE(a2), ONE(a2), ONE(a2), (MPI_Op)a5), )
WRAP(Compare_and_swap, 7, NOTE(COMPARE_AND_SWAP, WIN(a6), a4, a5, ONE(a3), ONE(a3), ONE(a3)), )

#if MPI_VERSION >= 4
WINDOWS(_c, MPI_Aint)
CALLS(_c, MPI_Count)
#endif

/* Requests. */

WRAP(Wait, 2, note_wait(BY_WAIT, 1, (MPI_Request *)a0), )
WRAP(Waitall, 3, note_wait(BY_WAITALL, a0, (MPI_Request *)a1), )
WRAP(Waitany, 4, note_wait(BY_WAITANY, a0, (MPI_Request *)a1), )
WRAP(Waitsome, 5, note_wait(BY_WAITSOME, a0, (MPI_Request *)a1), )
WRAP(Test, 3, note_wait(BY_TEST, 1, (MPI_Request *)a0), )
WRAP(Testall, 4, note_wait(BY_TESTALL, a0, (MPI_Request *)a1), )
WRAP(Testany, 5, note_wait(BY_TESTANY, a0, (MPI_Request *)a1), )
WRAP(Testsome, 5, note_wait(BY_TESTSOME, a0, (MPI_Request *)a1), )
