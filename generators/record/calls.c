/* Notes each distinct use of a communication call, with its shortest and its longest example. */
#include "recorder.h"

static const struct {
    const char *name;
    char origin, result, op;
} calls[] = {
    [PUT] = {"put", 1, 0, 0},
    [GET] = {"get", 0, 1, 0},
    [ACCUMULATE] = {"accumulate", 1, 0, 1},
    [GET_ACCUMULATE] = {"get_accumulate", 1, 1, 1},
    [FETCH_AND_OP] = {"fetch_and_op", 1, 1, 1},
    [COMPARE_AND_SWAP] = {"compare_and_swap", 1, 1, 0},
    [RPUT] = {"rput", 1, 0, 0},
    [RGET] = {"rget", 0, 1, 0},
    [RACCUMULATE] = {"raccumulate", 1, 0, 1},
    [RGET_ACCUMULATE] = {"rget_accumulate", 1, 1, 1},
};

struct example {
    struct entry *entry;
    int64_t bytes;
};

struct use {
    struct known known;
    struct example shortest, longest;
    const void *thread;      /* the first that made it */
    MPI_Request request;     /* the latest, while nobody has waited for it */
    struct use *next_waiting;
    int is_waiting;
};

struct pending {
    struct use *use;
    int target; /* or ALL_RANKS, if they have several */
    uint64_t calls;
};

/* The latest call from some address. A loop repeats it, and then needs no look-up. */
struct recent {
    void *address, *return_address; /* to the wrapper's caller, and in `slot` to the application */
    ptrdiff_t slot;
    uint64_t frees, situation;
    struct arguments arguments;
    struct window *window;
    struct use *use;
};

enum target { TO_PROC_NULL, TO_NO_RANK, TO_SELF, TO_OTHER };

#define RECENT 256

static struct recent recents[RECENT];
static struct use *waiting; /* the uses that have a request */
static __thread char this_thread __attribute__((tls_model("initial-exec")));

static const char *operator_name(MPI_Op op)
{
#define NAMED(name) if (op == MPI_##name) return #name;
    NAMED(SUM) NAMED(REPLACE) NAMED(NO_OP) NAMED(MAX) NAMED(MIN) NAMED(PROD) NAMED(LAND) NAMED(LOR) NAMED(LXOR)
    NAMED(BAND) NAMED(BOR) NAMED(BXOR) NAMED(MAXLOC) NAMED(MINLOC)
    return "USER";
}

/* An example is rewritten in place. It moves to an entry of twice the size when it outgrows its own. */
static void write_example(struct use *use, struct example *example, int64_t bytes, const struct arguments *given,
                          const struct datatype *types[3])
{
    const char *roles[] = {"target", "origin", "result"};
    int64_t counts[] = {given->target.count, given->origin.count, given->result.count};
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return;
    fprintf(out, "{\"is\":\"example\",\"use\":%u", use->known.entry->id);
    for (int role = 0; role < 3; role++) {
        fprintf(out, ",\"%s\":[%jd,", roles[role], (intmax_t)counts[role]);
        write_datatype(out, types[role]);
        fputc(']', out);
    }
    fputc('}', out);
    fclose(out);
    struct entry *old = example->entry;
    if (!old || sizeof *old + length >= old->size)
        example->entry = add_entry(2 * length);
    if (example->entry) {
        memcpy(example->entry->text, text, length + 1);
        if (old && old != example->entry)
            old->text[0] = 0;
    }
    example->bytes = bytes;
    free(text);
}

static struct pending *pending_of(struct window *window, struct use *use, int target)
{
    struct pending *found = window->pending, *end = found + window->pending_uses;
    while (found < end && found->use != use)
        found++;
    if (found == end) {
        if (window->pending_uses == window->pending_room) {
            if (!(found = realloc(window->pending, (2 * window->pending_room + 8) * sizeof *found)))
                return NULL;
            window->pending = found, window->pending_room = 2 * window->pending_room + 8;
        }
        found = &window->pending[window->pending_uses++];
        *found = (struct pending){use, target, 0};
    }
    return found;
}

ALWAYS_INLINE void count_call(struct window *window, struct use *use, int rank, MPI_Aint displacement)
{
    struct entry *entry = use->known.entry;
    entry->times++;
    entry->targets |= (uint64_t)1 << (rank & 63);
    if (use->thread != &this_thread)
        entry->threads = 1;
    if (displacement < entry->lowest)
        entry->lowest = displacement;
    if (displacement > entry->highest)
        entry->highest = displacement;
    window->last_access.epoch &= ~EMPTY;
    struct pending *pending = window->pending;
    if (!window->pending_uses && pending) {
        pending->use = use, pending->target = rank, pending->calls = 0;
        window->pending_uses = 1;
    } else if (!(pending && pending->use == use) && !(pending = pending_of(window, use, rank))) {
        return;
    }
    if (pending->target != rank)
        pending->target = ALL_RANKS;
    if (++pending->calls > entry->pending)
        entry->pending = pending->calls;
}

/* The epoch that a call to this rank lies in, and in the lowest two bits what kind of target that is. */
ALWAYS_INLINE uint64_t situation_of(const struct window *window, int rank)
{
    if (rank >= 0 && rank < window->ranks)
        return (window->locks[rank] ? window->locks[rank] : window->access) << 2 |
               (rank == window->rank ? TO_SELF : TO_OTHER);
    int is_locking = !window->access && (window->last_access.epoch & OPENING) == LOCK;
    return (is_locking ? window->last_access.epoch : window->access) << 2 |
           (rank == MPI_PROC_NULL ? TO_PROC_NULL : TO_NO_RANK);
}

ALWAYS_INLINE void complete_calls(struct window *window, enum way way, int target)
{
    for (int i = window->pending_uses; i--;) {
        struct pending *pending = &window->pending[i];
        if (target == ALL_RANKS || pending->target == ALL_RANKS || pending->target == target) {
            pending->use->known.entry->ways |= (uint64_t)1 << way;
            if (i < --window->pending_uses)
                *pending = window->pending[window->pending_uses];
        }
    }
}

static int compared(int64_t a, int64_t b)
{
    return (a > b) - (a < b) + 1;
}

static const struct datatype *local_datatype(int is_used, MPI_Datatype handle, const struct datatype *target)
{
    return !is_used ? &no_datatype : handle == target->handle ? target : datatype_of(handle);
}

static struct use *note_use(uint32_t site, struct window *window, const struct arguments *given)
{
    uint64_t situation = situation_of(window, given->rank);
    uint32_t target = situation & 3, epoch = situation >> 2 & ~(PEERS | EXPOSED | EMPTY);
    int has_origin = calls[given->call].origin && !(calls[given->call].op && given->op == MPI_NO_OP);
    const struct datatype *types[3] = {datatype_of(given->target.type)};
    types[1] = local_datatype(has_origin, given->origin.type, types[0]);
    types[2] = local_datatype(calls[given->call].result, given->result.type, types[0]);
    int64_t bytes = given->target.count * types[0]->size;
    uint64_t traits = (uint64_t)epoch << 16 | given->call << 8 | target << 6 | !bytes << 4 |
                      (has_origin ? compared(given->origin.count * types[1]->size, bytes) << 2 : 0) |
                      (calls[given->call].result ? compared(given->result.count * types[2]->size, bytes) : 0);
    uint64_t families = types[0]->family + 3 * types[1]->family + 7 * types[2]->family;
    struct use *use = known(CALL, (uint64_t)site << 28 | window->id, traits, families, (word)given->op, sizeof *use);
    if (!use)
        return NULL;
    struct entry *entry = use->known.entry;
    if (!entry) {
        const char *targets[] = {"null", "outside", "self", "other"};
        entry = use->known.entry = write_entry(
            "{\"is\":\"call\",\"site\":%u,\"window\":%u,\"call\":\"%s\",\"op\":\"%s\",\"target\":\"%s\",\"epoch\":%u,"
            "\"family\":%ju}",
            site, window->id, calls[given->call].name, calls[given->call].op ? operator_name(given->op) : "",
            targets[target], epoch, (uintmax_t)mixed(families, traits & 31));
        if (!entry)
            return NULL;
        entry->lowest = entry->highest = given->displacement;
        use->thread = &this_thread;
        use->shortest.bytes = INT64_MAX, use->longest.bytes = bytes;
    }
    if (bytes < use->shortest.bytes) {
        if (use->shortest.entry && !use->longest.entry) /* the only example so far becomes the longest */
            use->longest = use->shortest, use->shortest.entry = NULL;
        write_example(use, &use->shortest, bytes, given, types);
    } else if (bytes > use->longest.bytes) {
        write_example(use, &use->longest, bytes, given, types);
    }
    return use;
}

ALWAYS_INLINE struct recent *recent_of(struct caller caller)
{
    return &recents[(uintptr_t)caller.address % RECENT];
}

static __attribute__((noinline)) struct use *note_new_call(struct caller caller, const struct arguments *given)
{
    lock_tables();
    uint32_t site = site_of(caller);
    struct window *window = window_of(given->window);
    struct use *use = window ? note_use(site, window, given) : NULL;
    ptrdiff_t slot = slot_of_site(caller);
    if (use)
        count_call(window, use, given->rank, given->displacement);
    if (use && slot >= 0)
        *recent_of(caller) = (struct recent){caller.address, slot ? caller.frame[slot] : NULL, slot, frees,
                                             situation_of(window, given->rank), *given, window, use};
    unlock_tables();
    return use;
}

ALWAYS_INLINE int same_buffer(struct buffer a, struct buffer b)
{
    return a.count == b.count && a.type == b.type;
}

ALWAYS_INLINE int repeats(const struct recent *recent, struct caller caller, struct arguments given)
{
    const struct arguments *last = &recent->arguments;
    return recent->address == caller.address && recent->frees == frees && last->call == given.call &&
           last->window == given.window && last->op == given.op && same_buffer(last->target, given.target) &&
           (!calls[given.call].origin || same_buffer(last->origin, given.origin)) &&
           (!calls[given.call].result || same_buffer(last->result, given.result)) &&
           (!recent->slot || caller.frame[recent->slot] == recent->return_address) &&
           recent->situation == situation_of(recent->window, given.rank);
}

/* Counts a call that repeats the latest from its address. Returns NULL for any other. */
ALWAYS_INLINE struct use *note_repeated_call(struct caller caller, struct arguments given)
{
    struct recent *recent = recent_of(caller);
    struct use *use = NULL;
    lock_tables();
    if (__builtin_expect(repeats(recent, caller, given), 1))
        count_call(recent->window, use = recent->use, given.rank, given.displacement);
    unlock_tables();
    return use;
}

void note_request(struct use *use, int status, const MPI_Request *request)
{
    if (!use || status != MPI_SUCCESS)
        return;
    lock_tables();
    use->request = *request;
    if (!use->is_waiting) {
        use->is_waiting = 1, use->next_waiting = waiting;
        __atomic_store_n(&waiting, use, __ATOMIC_RELAXED);
    }
    unlock_tables();
}

/* Only the latest request of each use is looked for, which is enough to learn how the application waits. */
void note_wait(enum way way, int count, const MPI_Request *requests)
{
    if (!__atomic_load_n(&waiting, __ATOMIC_RELAXED) || !requests)
        return;
    lock_tables();
    for (struct use **place = &waiting, *use; (use = *place);) {
        int i = 0;
        while (i < count && requests[i] != use->request)
            i++;
        if (i < count) {
            use->known.entry->ways |= (uint64_t)1 << way;
            use->is_waiting = 0, *place = use->next_waiting;
        } else {
            place = &use->next_waiting;
        }
    }
    unlock_tables();
}
