/* A PMPI layer that makes a sound MPI library faulty in named ways; the YAML files beside
 * this one list them.
 *
 *     mpicc -shared -fPIC -O1 -Wall -Wextra -Werror *.c -o libinjector.so
 *     mpiexec -n 2 env LD_PRELOAD=$PWD/libinjector.so RMACHECK_FAULT=name[,name] PROGRAM
 *
 * A wrapper describes its arguments as a `call`. A call that triggers no fault goes to the
 * library as it came. Otherwise it is flattened into a `transfer`, which the fault distorts
 * or holds back. If a call triggers two faults, the one named first acts.
 */
#ifndef INJECTOR_H
#define INJECTOR_H

#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define HAS_LARGE_COUNT (MPI_VERSION >= 4)
#define HAS_MPI_4_1 (MPI_VERSION * 10 + MPI_SUBVERSION >= 41)
#define LENGTH(array) (sizeof(array) / sizeof(array)[0])

/* A preloaded library would otherwise replace the program's symbols of the same names. */
#pragma GCC visibility push(hidden)

/* support.c */

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate_zeroed(size_t count, size_t size);
void *duplicate(const void *bytes, size_t size);

/* datatype.c */

enum constructor {
    VECTOR = 1 << 0,
    HVECTOR = 1 << 1,
    INDEXED = 1 << 2,
    HINDEXED = 1 << 3,
    STRUCT = 1 << 4,
    SUBARRAY = 1 << 5,
    DARRAY = 1 << 6,
    RESIZED = 1 << 7,
    OTHER_CONSTRUCTOR = 1 << 8,
    ANY_CONSTRUCTOR = (1 << 9) - 1,
};

/* A predefined type. Pairs can have a hole (size < span) and a padded end (span < extent). */
struct element {
    MPI_Datatype type;
    MPI_Aint size, span, extent;
};

struct anatomy {
    MPI_Datatype element_type;
    unsigned constructors; /* at any depth; none for a predefined type */
};

struct anatomy dissect(MPI_Datatype type);
struct element describe_element(MPI_Datatype type);
MPI_Count data_bytes(MPI_Count count, MPI_Datatype type);
/* Each element's byte offset in type map order, or NULL if the type is too sparse to probe. */
MPI_Aint *element_offsets(MPI_Count count, MPI_Datatype type, const struct element *element);
MPI_Aint lowest_offset(const MPI_Aint *offsets, size_t count);
MPI_Aint highest_offset(const MPI_Aint *offsets, size_t count);
void copy_element(void *to, const void *from, const struct element *element);

/* window.c */

enum window_kind { CREATE = 1 << 0, ALLOCATE = 1 << 1, SHARED = 1 << 2, DYNAMIC = 1 << 3 };
enum epoch { FENCE = 1 << 0, PSCW = 1 << 1, LOCK = 1 << 2, LOCK_ALL = 1 << 3 };
enum { PASSIVE = LOCK | LOCK_ALL, EVERY_TARGET = INT_MIN };

struct segment {
    MPI_Aint size, disp_unit;
};

/* What this process has done with a window. history.c keeps it. */
struct history {
    unsigned previous_epoch;
    int locks;                /* held now */
    unsigned group, previous_group; /* of Win_start, a bit for each rank */
    bool plainly_locked, nocheck_after_plain;
    bool reordered; /* its communicator lists the ranks against their order in COMM_WORLD */
    /* In the present epoch: */
    _Atomic unsigned targets;
    atomic_long calls;
    bool has_put, flushed_local_all, thread_flushed;
    pthread_t flusher; /* the first thread to flush */
    struct {
        unsigned kind;
        MPI_Op op;
        MPI_Aint disp;
        bool flushed;
    } latest;
};

struct window {
    struct history history;
    MPI_Win handle;
    enum window_kind kind;
    _Atomic unsigned epoch; /* the kind opened last */
    bool ordering_is_subset;
    int rank, ranks;
    struct segment *segments; /* by rank */
    struct scratch *scratch;  /* buffers that pending operations still read */
    MPI_Win lock_window;      /* holds `lock`; both exist for shared windows only */
    atomic_flag *lock;        /* common to all ranks */
};

void track_window(MPI_Win handle, enum window_kind kind, struct segment own, MPI_Info info,
                  MPI_Comm comm);
void note_ordering(struct window *window, MPI_Info info);
/* NULL while no fault is on. */
struct window *find_window(MPI_Win handle);
/* NULL unless loads and stores can reach the target's memory. */
char *segment_address(const struct window *window, int target);
void keep_scratch(struct window *window, int target, void *bytes);
struct scratch *detach_scratch(struct window *window, int target);
void free_scratch(struct scratch *list);

/* The arguments of any RMA call. */

enum call_kind {
    ACCUMULATE = 1 << 0,
    GET_ACCUMULATE = 1 << 1,
    FETCH_AND_OP = 1 << 2,
    COMPARE_AND_SWAP = 1 << 3,
    RACCUMULATE = 1 << 4,
    RGET_ACCUMULATE = 1 << 5,
    PUT = 1 << 6,
    GET = 1 << 7,
    RPUT = 1 << 8,
    RGET = 1 << 9,
};
enum {
    NON_FETCHING = ACCUMULATE | RACCUMULATE,
    FETCHING_ARRAYS = GET_ACCUMULATE | RGET_ACCUMULATE,
    FETCHING_WITH_OP = FETCHING_ARRAYS | FETCH_AND_OP,
    WITH_OP = NON_FETCHING | FETCHING_WITH_OP,
    ATOMIC = WITH_OP | COMPARE_AND_SWAP,
};
enum entry { INT_ENTRY = 1, LARGE_COUNT_ENTRY };

struct argument {
    const void *address; /* unused for the target */
    MPI_Count count;
    MPI_Datatype type;
};

struct call {
    enum call_kind kind;
    enum entry entry;
    struct argument origin, result, target;
    const void *compare;
    int rank;
    MPI_Aint disp;
    MPI_Op op; /* REPLACE for Compare_and_swap and Put, NO_OP for Get */
    MPI_Win win;
    MPI_Request *request;
};

/* history.c */

void note_epoch(struct window *window, enum epoch epoch);
void note_call(struct window *window, const struct call *call);
void note_locks(struct window *window, int change);
/* The kinds of window on which this process holds a lock. */
unsigned locked_kinds(void);

/* transfer.c: a call as a list of elements. */

struct buffer {
    char *address;
    MPI_Aint *offsets; /* NULL if the call has no such buffer */
};

struct transfer {
    const struct fault *fault;
    struct window *window;
    int rank;
    MPI_Aint disp;
    MPI_Op op;
    struct element element;
    size_t count;
    struct buffer origin, result;
    MPI_Aint *target_offsets;
    char *operands; /* a dense copy of the origin's elements; zeros for NO_OP */
    const char *compare;
};

/* NULL if the call's buffers do not list the same number of elements. */
struct transfer *flatten(const struct call *call, struct window *window, const struct fault *fault);
void free_transfer(struct transfer *transfer);
char *element_at(struct buffer buffer, size_t index);
char *operand_at(const struct transfer *transfer, size_t index);
void gather(char *dense, struct buffer from, const struct transfer *transfer);
void scatter(struct buffer to, const char *dense, const struct transfer *transfer);
/* A view that shares the transfer's memory. */
struct transfer slice(const struct transfer *transfer, size_t first, size_t count);
bool fits_in_window(const struct transfer *transfer);
/* Hands the transfer to the library. Only the result buffer has to outlive this call. */
int issue(const struct transfer *transfer);

/* deferred.c */

enum completion {
    BY_REQUEST = 1 << 0,
    BY_FLUSH_LOCAL = 1 << 1,
    BY_FLUSH = 1 << 2,
    BY_FLUSH_ALL = 1 << 3,
    BY_EPOCH_END = 1 << 4,
};

/* A held transfer is issued at the next completion, or ahead of the next call to its target.
 * That alone is legal; the members are the ways to get it wrong. */
struct deferral {
    unsigned missed_by; /* completions */
    bool (*overtaken_by)(const struct call *later);
    bool reads_origin_late;
    bool lost_with_target_type;
};

/* Takes over the transfer. */
void hold(struct transfer *transfer, const struct call *call);
/* Returns whether `later` overtakes a held transfer. */
bool release_ahead_of(const struct call *later);
void release_on_completion(const struct window *window, int target, enum completion completion);
void release_for_requests(int count, const MPI_Request requests[]);
void drop_users_of_type(MPI_Datatype type);
MPI_Request completed_request(void);

/* The tables of faults, and selection.c */

enum target_kind { OWN_RANK = 1, OTHER_RANK, NULL_RANK };
enum { UNBOUNDED = 0 };

/* A member left at zero matches anything, except that Compare_and_swap, PROC_NULL and empty
 * calls match only where they are asked for. */
struct trigger {
    unsigned calls, windows, epochs;
    enum entry entry;
    enum target_kind target;
    MPI_Op op;
    bool updates_only;
    MPI_Datatype types[4];
    unsigned origin_layout, result_layout, target_layout; /* constructors */
    struct {
        MPI_Count least, most;
    } elements;
    bool empty;
    bool null_origin;
    bool ordering_subset;
    bool (*after)(const struct history *history, const struct call *call);
    long after_calls; /* accumulate calls that this process has made */
};

/* Where a fault strikes. Outside the accumulate calls, `instead` gets no call. */
enum stage {
    ACCUMULATE_CALL,
    INIT,
    THREADED_INIT,
    WIN_CREATE,
    WIN_FREE,
    SIZE_OF_DOUBLE,
    EXTENT_OF_DOUBLE_INT,
    FINALIZE_ON_RANK_1,
    FINALIZED_ON_RANK_1,
    /* These need no `instead`: see has_fault_at. */
    IMPROBE,
    SECOND_ATTACH,
    WAIT_IN_WIN_FREE,
    RANK_IN_SHARED_QUERY,
};

struct fault {
    const char *name;
    enum stage stage;
    struct trigger when;

    /* Exactly one of these four says what goes wrong. */
    int (*effect)(struct transfer *transfer);
    const struct deferral *deferral;
    int (*instead)(const struct call *call);
    bool shares_exclusive_locks;

    /* Parameters of effects. */
    MPI_Op wrong_op;
    MPI_Datatype fields[2];
    size_t limit;
};

extern const struct fault all_faults[], gate_faults[], sequence_faults[], oracle_faults[];
extern const size_t fault_count, gate_fault_count, sequence_fault_count, oracle_fault_count;

/* The first use reads RMACHECK_FAULT, and ends the process if it holds an unknown name. */
bool any_fault_on(void);
const struct fault *triggered_fault(const struct call *call, const struct window *window);
/* Lets a fault of this stage strike, and returns its error code. */
int pass_stage(enum stage stage);
bool has_fault_at(enum stage stage);
bool exclusive_locks_are_shared(const struct window *window);

/* dispatch.c */

/* Returns false if the call is the library's to make; otherwise sets its error code. */
bool intercept(const struct call *call, int *error);

#pragma GCC visibility pop

#endif
