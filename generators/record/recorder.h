/* The recorder: a library that is preloaded into an application, and notes how it uses MPI's one-sided calls.
 *
 * It is not linked against MPI, so that it does nothing in a shell or a launcher, and harms no application of another
 * MPI. It never communicates, and reads no buffer. rmacheck/record/tables.py reads what it writes.
 * The C files here are compiled as one unit, in the order of their names.
 */
#pragma once
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(hidden)

/* Any argument of an MPI call. Passing words on works for every ABI, and they are read only under our own. */
typedef intptr_t word;

/* For what each call of a tight loop goes through. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* library.c */

extern int recording; /* a library with our ABI was initialised, and the table is open */
extern uint64_t frees; /* counts freed windows and datatypes, whose handles may come to mean others */
void *next_function(const char *name, void *caller);
void *library_symbol(const char *name);
void start_recording(void *caller);
void lock_tables(void);
void unlock_tables(void);

/* Calls the library's own PMPI_<name>. */
#define REAL(name) ({ \
    static __typeof__(PMPI_##name) *real; \
    real ? real : (real = library_symbol("PMPI_" #name)); })

/* Open MPI's predefined handles are the addresses of its variables, which must be looked up too. */
#ifdef OMPI_PREDEFINED_GLOBAL
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, variable) ({ \
    static void *address; \
    (type)(address ? address : (address = library_symbol(#variable))); })
#endif

/* table.c */

/* Something distinct that was seen. Entries lie in a mapped file, so they outlive a crash or a kill. */
struct entry {
    uint32_t size;    /* in bytes, with the text */
    uint32_t id;      /* by which the texts of others refer to it */
    uint64_t times;
    uint64_t ways;    /* of a call: a bit for each way in which it was completed */
    uint64_t pending; /* of a call: the most that were pending at once */
    uint64_t targets; /* of a call: a bit for each target rank, modulo 64 */
    uint64_t threads; /* of a call: whether several threads made it */
    int64_t lowest, highest; /* of a call: its displacements */
    char text[];      /* JSON */
};

/* What a process keeps in its own memory about an entry. Each kind of entry extends it. */
struct known {
    uint64_t key[4];
    struct entry *entry; /* NULL until it has been written */
};

enum kind { CALLER, SITE, GROUP, WINDOW, SIZE, CALL, SEQUENCE, OTHER };

int open_table(void);
struct entry *add_entry(size_t room);
struct entry *write_entry(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_string(FILE *out, const char *text);
void note_overflow(void);
void *add_known(size_t slot, const uint64_t key[4], size_t size);
uint64_t hash_of_text(const char *text);

#define SLOTS (1 << 16)
extern struct known *slots[SLOTS];

static inline uint64_t mixed(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

/* Finds the record with this key, or makes a zeroed one of `size` bytes. Returns NULL once the table is full. */
static inline void *known(enum kind kind, uint64_t a, uint64_t b, uint64_t c, uint64_t d, size_t size)
{
    a = a << 3 | kind;
    for (size_t slot = mixed(a + 31 * b, c + 31 * d) % SLOTS;; slot = (slot + 1) % SLOTS) {
        struct known *found = slots[slot];
        if (!found)
            return size ? add_known(slot, (uint64_t[]){a, b, c, d}, size) : NULL;
        if (found->key[0] == a && found->key[1] == b && found->key[2] == c && found->key[3] == d)
            return found;
    }
}

/* sites.c */

struct caller {
    void *address; /* to which the wrapper returns */
    void **frame;  /* the wrapper's */
};

/* The id of the place in the application that made this call, or 0. It may let go of the tables for a while. */
uint32_t site_of(struct caller caller);
/* Which word of the stack, beside the caller's address, tells that site: 0 if none is needed, and -1 if none does. */
ptrdiff_t slot_of_site(struct caller caller);

/* datatypes.c */

struct datatype {
    MPI_Datatype handle;
    struct datatype *next;
    uint64_t family; /* is the same for datatypes that differ only in their lengths and distances */
    int64_t size;
};

extern const struct datatype no_datatype;
const struct datatype *datatype_of(MPI_Datatype handle);
void write_datatype(FILE *out, const struct datatype *type);
void forget_datatype(MPI_Datatype handle);

/* windows.c */

/* An epoch as one number: how it was opened, with a bit for each of the rest. */
enum epoch {
    NO_EPOCH, FENCE, POST, START, LOCK, LOCK_ALL, OPENING = 7,
    EXCLUSIVE = 1 << 3, NOCHECK = 1 << 4, NOSTORE = 1 << 5, NOPUT = 1 << 6, NOPRECEDE = 1 << 7, NOSUCCEED = 1 << 8,
    SELF = 1 << 9,     /* the rank is among its own peers */
    EXPOSED = 1 << 10, /* a start inside the rank's own exposure epoch */
    EMPTY = 1 << 11,   /* it had no call */
    TESTED = 1 << 12,  /* Win_test ended it */
    ONE_OTHER = 1 << 13, PEERS = SELF | 3 * ONE_OTHER,
};

/* The ways to complete a call. A fence takes BY_FENCE plus its four assertions. */
enum way {
    BY_FLUSH, BY_FLUSH_ALL, BY_FLUSH_LOCAL, BY_FLUSH_LOCAL_ALL, BY_UNLOCK, BY_UNLOCK_ALL, BY_COMPLETE,
    BY_WAIT, BY_WAITALL, BY_WAITANY, BY_WAITSOME, BY_TEST, BY_TESTALL, BY_TESTANY, BY_TESTSOME, BY_FENCE = 16,
};

#define ALL_RANKS INT32_MIN

struct past_epoch {
    uint32_t epoch;
    uint64_t peers;    /* a hash of them */
    uint64_t barriers; /* how many the process had passed at its end */
};

struct window {
    MPI_Win handle;
    struct window *next;
    uint32_t id; /* of its entry, which all windows share that differ only in size */
    int rank, ranks;
    uint32_t access, exposure; /* the open epochs, apart from those of Win_lock */
    uint16_t *locks, *last_locks; /* by target: the open epoch of Win_lock, and the one before */
    struct past_epoch last_access, last_exposure;
    struct pending *pending;
    int pending_uses, pending_room;
};

static inline struct window *window_of(MPI_Win handle);
struct window *note_window(struct caller caller, const char *kind, MPI_Aint size, MPI_Aint unit, MPI_Info info,
                           MPI_Comm comm);
void keep_window(struct window *window, int status, const MPI_Win *handle);
void forget_window(const MPI_Win *handle);
void note_other(struct caller caller, const char *function);
uint64_t hash_of_group(MPI_Group group, int size);

/* epochs.c */

void note_opening(struct caller caller, MPI_Win handle, uint32_t epoch, int assertions, int target,
                  const MPI_Group *group);
void note_refused_opening(MPI_Win handle, uint32_t opening);
void note_end_of_exposure(MPI_Win handle, int tested);
void note_barrier(void);

/* calls.c */

enum call {
    PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP, RPUT, RGET, RACCUMULATE, RGET_ACCUMULATE,
};

struct buffer {
    int64_t count;
    MPI_Datatype type;
};

struct arguments {
    enum call call;
    MPI_Win window;
    int rank;
    MPI_Aint displacement;
    struct buffer target, origin, result; /* of the last two, only those that the call has */
    MPI_Op op;
};

struct use;

void note_request(struct use *use, int status, const MPI_Request *request);
void note_wait(enum way way, int count, const MPI_Request *requests);

#pragma GCC visibility pop
