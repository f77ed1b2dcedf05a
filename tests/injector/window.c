/* What the injector remembers about each window, kept as an attribute of it. */
#include "injector.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct scratch {
    struct scratch *next;
    int target;
    void *bytes;
};

static _Atomic int window_key = MPI_KEYVAL_INVALID;
static pthread_mutex_t scratch_mutex = PTHREAD_MUTEX_INITIALIZER;

static int forget_window(MPI_Win handle, int key, void *attribute, void *state)
{
    (void)handle, (void)key, (void)state;
    struct window *window = attribute;
    free_scratch(window->scratch);
    free(window->segments);
    free(window);
    return MPI_SUCCESS;
}

static void create_window_key(void)
{
    int key;
    PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, forget_window, &key, NULL);
    window_key = key;
}

static void create_common_lock(struct window *window, MPI_Comm comm)
{
    MPI_Aint size = window->rank == 0 ? sizeof *window->lock : 0;
    int disp_unit;
    PMPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, comm, &window->lock, &window->lock_window);
    PMPI_Win_shared_query(window->lock_window, 0, &size, &disp_unit, &window->lock);
    if (window->rank == 0)
        atomic_flag_clear(window->lock);
    PMPI_Barrier(comm);
}

void track_window(MPI_Win handle, enum window_kind kind, struct segment own, MPI_Info info,
                  MPI_Comm comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_window_key);

    struct window *window = allocate_zeroed(1, sizeof *window);
    window->handle = handle;
    window->kind = kind;
    note_ordering(window, info);
    PMPI_Comm_rank(comm, &window->rank);
    PMPI_Comm_size(comm, &window->ranks);
    int world_rank, first;
    PMPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    PMPI_Allreduce(&world_rank, &first, 1, MPI_INT, MPI_MIN, comm);
    PMPI_Bcast(&world_rank, 1, MPI_INT, 0, comm);
    window->history.reordered = world_rank != first;
    window->segments = allocate_zeroed(window->ranks, sizeof own);
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, window->segments, sizeof own, MPI_BYTE, comm);
    if (kind == SHARED)
        create_common_lock(window, comm);
    PMPI_Win_set_attr(handle, window_key, window);
}

void note_ordering(struct window *window, MPI_Info info)
{
    char value[64];
    int found = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get(info, "accumulate_ordering", sizeof value - 1, value, &found);
    if (found)
        window->ordering_is_subset = !(strstr(value, "rar") && strstr(value, "raw") &&
                                       strstr(value, "war") && strstr(value, "waw"));
}

struct window *find_window(MPI_Win handle)
{
    struct window *window = NULL;
    int found = 0;
    if (window_key != MPI_KEYVAL_INVALID && handle != MPI_WIN_NULL)
        PMPI_Win_get_attr(handle, window_key, &window, &found);
    return found ? window : NULL;
}

char *segment_address(const struct window *window, int target)
{
    if (window->kind != SHARED && !(HAS_MPI_4_1 && window->kind == ALLOCATE))
        return NULL;
    MPI_Aint size = 0;
    int disp_unit;
    char *address = NULL;
    PMPI_Win_shared_query(window->handle, target, &size, &disp_unit, &address);
    return size > 0 ? address : NULL;
}

void keep_scratch(struct window *window, int target, void *bytes)
{
    struct scratch *scratch = allocate_zeroed(1, sizeof *scratch);
    pthread_mutex_lock(&scratch_mutex);
    *scratch = (struct scratch){window->scratch, target, bytes};
    window->scratch = scratch;
    pthread_mutex_unlock(&scratch_mutex);
}

struct scratch *detach_scratch(struct window *window, int target)
{
    struct scratch *detached = NULL;
    pthread_mutex_lock(&scratch_mutex);
    for (struct scratch **link = &window->scratch; *link;) {
        struct scratch *scratch = *link;
        if (target == EVERY_TARGET || target == scratch->target) {
            *link = scratch->next;
            scratch->next = detached;
            detached = scratch;
        } else {
            link = &scratch->next;
        }
    }
    pthread_mutex_unlock(&scratch_mutex);
    return detached;
}

void free_scratch(struct scratch *list)
{
    while (list) {
        struct scratch *next = list->next;
        free(list->bytes);
        free(list);
        list = next;
    }
}
