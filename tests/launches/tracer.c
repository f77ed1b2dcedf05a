/* Writes each rank's one-sided calls to the file $TRACE.RANK, in terms that do not depend on addresses. */
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char text[96];

static void note(const char *format, ...) {
    static FILE *file;
    if (!file) {
        int rank;
        char path[4096];
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
        snprintf(path, sizeof path, "%s.%d", getenv("TRACE"), rank);
        file = fopen(path, "a");
    }
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fflush(file);
}

static int attribute(MPI_Win win, int key) {
    int *value, found;
    PMPI_Win_get_attr(win, key, &value, &found);
    return *value;
}

static unsigned packed_digest(const void *buffer, int count, MPI_Datatype type) {
    int size, end = 0;
    PMPI_Pack_size(count, type, MPI_COMM_SELF, &size);
    unsigned char *packed = calloc(size + 1, 1);
    unsigned digest = 0;
    PMPI_Pack(buffer, count, type, packed, size, &end, MPI_COMM_SELF);
    for (int i = 0; i < end; i++) digest = digest * 31 + packed[i];
    free(packed);
    return digest;
}

/* The count, the type's size and name, and a digest of the bytes that it selects. */
static char *shape(text out, int count, MPI_Datatype type) {
    if (type == MPI_DATATYPE_NULL) return strcpy(out, "null");
    MPI_Aint low, span, ignored, extent;
    int size, length;
    char name[MPI_MAX_OBJECT_NAME];
    PMPI_Type_get_true_extent(type, &low, &span);
    PMPI_Type_get_extent(type, &ignored, &extent);
    PMPI_Type_size(type, &size);
    PMPI_Type_get_name(type, name, &length);
    size_t room = span + count * extent + 1;
    unsigned char *ramp = malloc(room);
    for (size_t i = 0; i < room; i++) ramp[i] = i % 251;
    snprintf(out, sizeof(text), "%d*%d%.40s:%x", count, size, name, count ? packed_digest(ramp - low, count, type) : 0);
    free(ramp);
    return out;
}

static int operator_number(MPI_Op op) {
    MPI_Op known[] = {MPI_OP_NULL, MPI_MAX, MPI_MIN, MPI_SUM, MPI_PROD, MPI_LAND, MPI_LOR, MPI_LXOR,
                      MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC, MPI_REPLACE, MPI_NO_OP};
    for (int i = 0; i < 15; i++)
        if (op == known[i]) return i;
    return -1;
}

static void note_call(const char *name, const void *origin, int origin_count, MPI_Datatype origin_type, int result_count,
                      MPI_Datatype result_type, int rank, MPI_Aint disp, int count, MPI_Datatype type, MPI_Op op,
                      MPI_Win win) {
    text shapes[3];
    int flavor = attribute(win, MPI_WIN_CREATE_FLAVOR);
    unsigned data = op == MPI_NO_OP || !origin_count ? 0 : packed_digest(origin, origin_count, origin_type);
    note("%s flavor=%d origin=%s data=%x result=%s rank=%d disp=%ld target=%s op=%d\n", name, flavor,
         shape(shapes[0], origin_count, origin_type), data, shape(shapes[1], result_count, result_type), rank,
         flavor == MPI_WIN_FLAVOR_DYNAMIC ? 0 : (long)disp, shape(shapes[2], count, type), operator_number(op));
}

static char *members(text out, MPI_Group group) {
    MPI_Group world;
    int size, used = 0;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(group, &size);
    out[0] = 0;
    for (int member = 0, rank; member < size; member++) {
        PMPI_Group_translate_ranks(group, 1, &member, world, &rank);
        used += sprintf(out + used, "%d,", rank);
    }
    PMPI_Group_free(&world);
    return out;
}

#define WRAP(name, parameters, arguments, noting) \
    int MPI_##name parameters { noting; return PMPI_##name arguments; }
#define TARGET(count) int rank, MPI_Aint disp, count n, MPI_Datatype type
#define ORIGIN(count) const void *o, count on, MPI_Datatype ot
#define RESULT(count) void *r, count rn, MPI_Datatype rt
#define AT rank, disp, n, type
#define NONE 0, MPI_DATATYPE_NULL
#define CALLS(suffix, count) \
    WRAP(Put##suffix, (ORIGIN(count), TARGET(count), MPI_Win win), (o, on, ot, AT, win), \
         note_call(__func__, o, on, ot, NONE, AT, MPI_OP_NULL, win)) \
    WRAP(Get##suffix, (RESULT(count), TARGET(count), MPI_Win win), (r, rn, rt, AT, win), \
         note_call(__func__, NULL, NONE, rn, rt, AT, MPI_OP_NULL, win)) \
    WRAP(Accumulate##suffix, (ORIGIN(count), TARGET(count), MPI_Op op, MPI_Win win), (o, on, ot, AT, op, win), \
         note_call(__func__, o, on, ot, NONE, AT, op, win)) \
    WRAP(Raccumulate##suffix, (ORIGIN(count), TARGET(count), MPI_Op op, MPI_Win win, MPI_Request *q), \
         (o, on, ot, AT, op, win, q), note_call(__func__, o, on, ot, NONE, AT, op, win)) \
    WRAP(Get_accumulate##suffix, (ORIGIN(count), RESULT(count), TARGET(count), MPI_Op op, MPI_Win win), \
         (o, on, ot, r, rn, rt, AT, op, win), note_call(__func__, o, on, ot, rn, rt, AT, op, win)) \
    WRAP(Rget_accumulate##suffix, (ORIGIN(count), RESULT(count), TARGET(count), MPI_Op op, MPI_Win win, MPI_Request *q), \
         (o, on, ot, r, rn, rt, AT, op, win, q), note_call(__func__, o, on, ot, rn, rt, AT, op, win))

CALLS(, int)
#if MPI_VERSION >= 4
CALLS(_c, MPI_Count)
#endif
WRAP(Fetch_and_op, (const void *o, void *r, MPI_Datatype type, int rank, MPI_Aint disp, MPI_Op op, MPI_Win win),
     (o, r, type, rank, disp, op, win), note_call(__func__, o, 1, type, 1, type, rank, disp, 1, type, op, win))
WRAP(Compare_and_swap, (const void *o, const void *c, void *r, MPI_Datatype type, int rank, MPI_Aint disp, MPI_Win win),
     (o, c, r, type, rank, disp, win),
     (note_call(__func__, o, 1, type, 1, type, rank, disp, 1, type, MPI_OP_NULL, win),
      note("compare data=%x\n", packed_digest(c, 1, type))))

#define PLAIN(name) WRAP(name, (MPI_Win win), (win), note("%s\n", __func__))
#define NUMBERED(name) WRAP(name, (int number, MPI_Win win), (number, win), note("%s %d\n", __func__, number))
#define GROUPED(name) \
    WRAP(name, (MPI_Group group, int assertions, MPI_Win win), (group, assertions, win), \
         note("%s %s %d\n", __func__, members((text){0}, group), assertions))

PLAIN(Win_complete) PLAIN(Win_wait) PLAIN(Win_unlock_all) PLAIN(Win_flush_all) PLAIN(Win_flush_local_all) PLAIN(Win_sync)
NUMBERED(Win_fence) NUMBERED(Win_lock_all) NUMBERED(Win_unlock) NUMBERED(Win_flush) NUMBERED(Win_flush_local)
GROUPED(Win_post) GROUPED(Win_start)
WRAP(Win_test, (MPI_Win win, int *done), (win, done), note("%s\n", __func__))
WRAP(Win_lock, (int kind, int rank, int assertions, MPI_Win win), (kind, rank, assertions, win),
     note("%s %d %d %d\n", __func__, kind, rank, assertions))
