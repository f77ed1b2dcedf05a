/* Notes each window's kind, size and info.
 *
 * A rank knows only its own size. Ranks make the windows of a group in the same order, so each keeps that order, and
 * rmacheck puts the sizes side by side afterwards.
 */
#include "recorder.h"

#define WINDOW_BUCKETS 256
#define LOG_ROOM 16000 /* letters, for the order of a group's windows */
#define MOST_SIZES 4096

struct known_group {
    struct known known;
    size_t used;
    uint32_t last_size; /* the id of the latest window's size */
    uint64_t in_a_row;  /* how many windows have had that size */
    size_t last_start;  /* where the text tells of them */
};

static struct window *window_buckets[WINDOW_BUCKETS], *latest_window;

static struct window **place_of_window(MPI_Win handle)
{
    struct window **place = &window_buckets[mixed(0, (word)handle) % WINDOW_BUCKETS];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

static inline struct window *window_of(MPI_Win handle)
{
    if (!latest_window || latest_window->handle != handle)
        latest_window = *place_of_window(handle);
    return latest_window;
}

/* Is the same in all processes. Without MPI_COMM_WORLD, it tells only the group's size. */
uint64_t hash_of_group(MPI_Group group, int size)
{
    int has_world, *ranks = calloc(2 * size + 1, sizeof *ranks);
    uint64_t hash = size;
    REAL(Initialized)(&has_world);
    if (ranks && size && has_world) {
        MPI_Group world;
        for (int rank = 0; rank < size; rank++)
            ranks[rank] = rank;
        REAL(Comm_group)(MPI_COMM_WORLD, &world);
        REAL(Group_translate_ranks)(group, size, ranks, world, ranks + size);
        REAL(Group_free)(&world);
        for (int rank = 0; rank < size; rank++)
            hash = mixed(hash, ranks[size + rank]);
    }
    free(ranks);
    return hash;
}

static char *info_text(MPI_Info info)
{
    char *text, key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    size_t size;
    int keys = 0, found;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    if (info != MPI_INFO_NULL)
        REAL(Info_get_nkeys)(info, &keys);
    for (int number = 0; number < keys; number++) {
        REAL(Info_get_nthkey)(info, number, key);
        REAL(Info_get)(info, key, MPI_MAX_INFO_VAL, value, &found);
        fputs(number ? "," : "", out);
        write_string(out, key);
        fputc(':', out);
        write_string(out, found ? value : "");
    }
    fclose(out);
    return text;
}

/* The log lists the id of each size, and how many windows in a row had it. Its entry counts the windows it lacks. */
static void log_order(uint64_t hash, uint32_t size)
{
    struct known_group *group = known(GROUP, 0, hash, 0, 0, sizeof *group);
    if (group && !group->known.entry && (group->known.entry = add_entry(LOG_ROOM)))
        group->used = sprintf(group->known.entry->text, "{\"is\":\"order\",\"group\":%ju,\"sizes\":[[0,0]",
                              (uintmax_t)hash);
    if (!group || !group->known.entry)
        return;
    struct entry *log = group->known.entry;
    if (size != group->last_size || log->times) {
        if (group->used + 64 > LOG_ROOM) {
            log->times++;
            return;
        }
        group->last_size = size, group->in_a_row = 0, group->last_start = group->used;
    }
    int length = sprintf(log->text + group->last_start, ",[%u,%ju]]}", size, (uintmax_t)++group->in_a_row);
    group->used = group->last_start + length - 2;
}

static void note_size(uint32_t window, uint64_t group, MPI_Aint size, MPI_Aint unit)
{
    static int sizes;
    struct known *found = known(SIZE, window, size, unit, 0, sizes < MOST_SIZES ? sizeof *found : 0);
    if (found && !found->entry) {
        found->entry = write_entry("{\"is\":\"size\",\"window\":%u,\"size\":%jd,\"unit\":%jd}", window,
                                   (intmax_t)size, (intmax_t)unit);
        sizes++;
    }
    if (!found)
        note_overflow();
    log_order(group, found && found->entry ? found->entry->id : 0);
}

/* Comes before the window is made, since that may be the call that fails. */
struct window *note_window(struct caller caller, const char *kind, MPI_Aint size, MPI_Aint unit, MPI_Info info,
                           MPI_Comm comm)
{
    MPI_Group group;
    struct window *window = comm && comm != MPI_COMM_NULL ? calloc(1, sizeof *window) : NULL;
    if (!window)
        return NULL;
    REAL(Comm_rank)(comm, &window->rank);
    REAL(Comm_size)(comm, &window->ranks);
    REAL(Comm_group)(comm, &group);
    uint64_t members = hash_of_group(group, window->ranks);
    REAL(Group_free)(&group);
    char *keys = info_text(info);
    window->locks = calloc(2 * window->ranks, sizeof *window->locks);
    window->last_locks = window->locks + window->ranks;

    lock_tables();
    uint32_t site = site_of(caller);
    struct known *alike = NULL;
    if (keys && window->locks)
        alike = known(WINDOW, site, members, hash_of_text(kind), hash_of_text(keys), sizeof *alike);
    if (alike && !alike->entry)
        alike->entry = write_entry("{\"is\":\"window\",\"site\":%u,\"kind\":\"%s\",\"group\":%ju,"
                                   "\"rank\":%d,\"ranks\":%d,\"info\":{%s}}",
                                   site, kind, (uintmax_t)members, window->rank, window->ranks, keys);
    if (alike && alike->entry) {
        alike->entry->times++;
        window->id = alike->entry->id;
        note_size(window->id, members, size, unit);
    }
    unlock_tables();
    free(keys);
    return window;
}

static void free_window(struct window *window)
{
    if (window)
        free(window->locks), free(window->pending), free(window);
}

void keep_window(struct window *window, int status, const MPI_Win *handle)
{
    if (!window || !window->id || status != MPI_SUCCESS) {
        free_window(window);
        return;
    }
    window->handle = *handle;
    forget_window(handle);
    lock_tables();
    *place_of_window(*handle) = window;
    unlock_tables();
}

void forget_window(const MPI_Win *handle)
{
    if (!handle)
        return;
    lock_tables();
    struct window **place = place_of_window(*handle), *found = *place;
    if (found)
        *place = found->next;
    latest_window = NULL, frees++;
    unlock_tables();
    free_window(found);
}

/* For a function on which the application relies, and which rmacheck cannot run as it was used. */
void note_other(struct caller caller, const char *function)
{
    lock_tables();
    uint32_t site = site_of(caller);
    struct known *use = known(OTHER, site, (word)function, 0, 0, sizeof *use);
    if (use && !use->entry)
        use->entry = write_entry("{\"is\":\"other\",\"site\":%u,\"function\":\"%s\"}", site, function);
    if (use && use->entry)
        use->entry->times++;
    unlock_tables();
}
