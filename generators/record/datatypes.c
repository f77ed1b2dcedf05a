/* Describes datatypes by their constructors. A datatype's family is kept until the application frees the datatype. */
#include "recorder.h"

#define TYPE_BUCKETS 1024
#define MOST_BLOCKS 512 /* of a list that has no rule */
#define DEEPEST 8
#define LONGEST_TEXT 30000

/* Libraries such as ARMCI make datatypes for each call, so a description is written only when an example needs it. */
#define PRINT(out, ...) ((out) ? fprintf(out, __VA_ARGS__) : 0)

const struct datatype no_datatype;
static struct datatype *type_buckets[TYPE_BUCKETS];

/* What MPI_Type_get_contents gives, with the integers, addresses and large counts in one row. */
struct contents {
    int combiner, large;
    int64_t count, children, *numbers;
    MPI_Datatype *types;
};

struct envelope {
    int combiner;
    MPI_Count integers, addresses, counts, types;
};

/* A datatype from a large-count constructor, as all of mpi4py's are, makes the older functions fail. */
static struct envelope envelope_of(MPI_Datatype type)
{
    struct envelope found = {0};
    int integers = 0, addresses = 0, types = 0;
#if MPI_VERSION >= 4
    if (REAL(Type_get_envelope_c)) {
        REAL(Type_get_envelope_c)(type, &found.integers, &found.addresses, &found.counts, &found.types,
                                  &found.combiner);
        return found;
    }
#endif
    REAL(Type_get_envelope)(type, &integers, &addresses, &types, &found.combiner);
    return (struct envelope){found.combiner, integers, addresses, 0, types};
}

static int read_contents(MPI_Datatype type, struct envelope sizes, struct contents *into)
{
    int64_t total = sizes.integers + sizes.addresses + sizes.counts;
    int *integers = calloc(sizes.integers + 1, sizeof *integers), status = MPI_ERR_OTHER;
    MPI_Aint *addresses = calloc(sizes.addresses + 1, sizeof *addresses);
    MPI_Count *counts = calloc(sizes.counts + 1, sizeof *counts);
    *into = (struct contents){sizes.combiner, sizes.counts > 0, 0, sizes.types, calloc(total + 1, sizeof(int64_t)),
                              calloc(sizes.types + 1, sizeof(MPI_Datatype))};
    if (integers && addresses && counts && into->numbers && into->types) {
#if MPI_VERSION >= 4
        if (into->large)
            status = REAL(Type_get_contents_c)(type, sizes.integers, sizes.addresses, sizes.counts, sizes.types,
                                               integers, addresses, counts, into->types);
        else
#endif
            status = REAL(Type_get_contents)(type, sizes.integers, sizes.addresses, sizes.types, integers, addresses,
                                             into->types);
    }
    if (status == MPI_SUCCESS) {
        for (int64_t i = 0; i < sizes.integers; i++)
            into->numbers[into->count++] = integers[i];
        for (int64_t i = 0; i < sizes.addresses; i++)
            into->numbers[into->count++] = addresses[i];
        for (int64_t i = 0; i < sizes.counts; i++)
            into->numbers[into->count++] = counts[i];
    }
    free(integers), free(addresses), free(counts);
    return status == MPI_SUCCESS;
}

static const char *constructor_name(int combiner)
{
    static const struct { int combiner; const char *name; } names[] = {
        {MPI_COMBINER_DUP, "dup"}, {MPI_COMBINER_CONTIGUOUS, "contiguous"}, {MPI_COMBINER_VECTOR, "vector"},
        {MPI_COMBINER_HVECTOR, "hvector"}, {MPI_COMBINER_INDEXED, "indexed"}, {MPI_COMBINER_HINDEXED, "hindexed"},
        {MPI_COMBINER_INDEXED_BLOCK, "indexed_block"}, {MPI_COMBINER_HINDEXED_BLOCK, "hindexed_block"},
        {MPI_COMBINER_STRUCT, "struct"}, {MPI_COMBINER_SUBARRAY, "subarray"}, {MPI_COMBINER_DARRAY, "darray"},
        {MPI_COMBINER_RESIZED, "resized"}, {MPI_COMBINER_F90_REAL, "f90_real"},
        {MPI_COMBINER_F90_COMPLEX, "f90_complex"}, {MPI_COMBINER_F90_INTEGER, "f90_integer"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].combiner == combiner)
            return names[i].name;
    return "other";
}

static int is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || !strncmp(constructor_name(combiner), "f90", 3) ||
           !strcmp(constructor_name(combiner), "other");
}

static void write_numbers(FILE *out, const char *key, const int64_t *numbers, int64_t count)
{
    PRINT(out, ",\"%s\":[", key);
    for (int64_t i = 0; out && i < count; i++)
        PRINT(out, i ? ",%jd" : "%jd", (intmax_t)numbers[i]);
    PRINT(out, "]");
}

/* Writes the blocks of a constructor that lists them. Returns the traits by which libraries treat lists apart. */
static uint64_t write_blocks(FILE *out, const struct contents *of)
{
    int one_length = of->combiner == MPI_COMBINER_INDEXED_BLOCK || of->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    int64_t blocks = of->numbers[0], *lengths = of->numbers + 1, *places = lengths + (one_length ? 1 : blocks);
    int uneven = 0, irregular = 0, backward = 0, empty = !blocks;
    for (int64_t i = 0; i < blocks; i++) {
        empty |= !lengths[one_length ? 0 : i];
        uneven |= lengths[one_length ? 0 : i] != lengths[0];
        backward |= i && places[i] < places[i - 1];
        irregular |= i && places[i] - places[i - 1] != places[1] - places[0];
    }
    if (blocks <= MOST_BLOCKS) {
        write_numbers(out, "lengths", lengths, one_length ? 1 : blocks);
        write_numbers(out, "places", places, blocks);
    } else if (!uneven && !irregular) {
        write_numbers(out, "regular", (int64_t[]){blocks, lengths[0], places[0], places[1] - places[0]}, 4);
    }
    int unwritten = blocks > MOST_BLOCKS && (uneven || irregular);
    return uneven | irregular << 1 | backward << 2 | empty << 3 | (blocks && places[0]) << 4 | unwritten << 5;
}

static uint64_t write_arguments(FILE *out, const struct contents *of)
{
    const int64_t *numbers = of->numbers;
    const char *name = constructor_name(of->combiner);
    if (strstr(name, "indexed") || of->combiner == MPI_COMBINER_STRUCT)
        return write_blocks(out, of);
    if (of->combiner == MPI_COMBINER_SUBARRAY) {
        int fortran = numbers[of->large ? 1 : of->count - 1] == MPI_ORDER_FORTRAN;
        write_numbers(out, "numbers", numbers + (of->large ? 2 : 1), 3 * numbers[0]);
        PRINT(out, ",\"fortran\":%d", fortran);
        return numbers[0] << 1 | fortran;
    }
    write_numbers(out, "numbers", numbers, of->count);
    if (strstr(name, "vector")) {
        int64_t stride = numbers[2];
        return (stride < -1 ? 3 : stride > 1 ? 4 : stride + 1) << 2 | (stride == numbers[1]) << 1 | (numbers[1] == 1);
    }
    return strncmp(name, "f90", 3) ? 0 : mixed(numbers[0], numbers[of->count - 1]);
}

/* Returns the datatype's family. `out` may be NULL. */
static uint64_t describe(FILE *out, MPI_Datatype type, int depth)
{
    struct envelope envelope = envelope_of(type);
    struct contents contents = {0};
    MPI_Aint lower = 0, extent = 0;
    MPI_Count size;
    if (out)
        REAL(Type_get_extent)(type, &lower, &extent);
    REAL(Type_size_x)(type, &size);
    PRINT(out, "{\"lower\":%jd,\"extent\":%jd,\"size\":%jd,", (intmax_t)lower, (intmax_t)extent, (intmax_t)size);
    uint64_t family = mixed(envelope.combiner, !size);
    if (envelope.combiner == MPI_COMBINER_NAMED) {
        char name[2 * MPI_MAX_OBJECT_NAME] = "";
        int length;
        REAL(Type_get_name)(type, name, &length);
        PRINT(out, "\"name\":");
        if (out)
            write_string(out, name);
        family = hash_of_text(name);
    } else if (depth < DEEPEST && read_contents(type, envelope, &contents)) {
        PRINT(out, "\"make\":\"%s\"", constructor_name(envelope.combiner));
        family = mixed(family, write_arguments(out, &contents));
        PRINT(out, ",\"of\":[");
        int alike = 1;
        for (int64_t i = 1; i < contents.children; i++)
            alike &= contents.types[i] == contents.types[0];
        for (int64_t i = 0; i < contents.children; i++) {
            if (!i || !alike) {
                PRINT(out, "%s", i ? "," : "");
                family = mixed(family, describe(out, contents.types[i], depth + 1));
            }
            MPI_Datatype child = contents.types[i];
            if (!is_predefined(envelope_of(child).combiner))
                REAL(Type_free)(&child);
        }
        PRINT(out, "]");
    } else {
        PRINT(out, "\"make\":\"other\"");
    }
    PRINT(out, "}");
    free(contents.numbers), free(contents.types);
    return family;
}

static struct datatype **place_of_type(MPI_Datatype handle)
{
    struct datatype **place = &type_buckets[mixed(0, (word)handle) % TYPE_BUCKETS];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

/* A null handle gets no description, since asking about it would raise an error that the application never made. */
const struct datatype *datatype_of(MPI_Datatype handle)
{
    struct datatype **place = place_of_type(handle), *added;
    if (*place)
        return *place;
    if (!handle || handle == MPI_DATATYPE_NULL || !(added = calloc(1, sizeof *added)))
        return &no_datatype;
    MPI_Count size;
    added->family = describe(NULL, handle, 0);
    REAL(Type_size_x)(handle, &size);
    added->handle = handle, added->size = size;
    return *place = added;
}

void write_datatype(FILE *out, const struct datatype *type)
{
    char *text;
    size_t length;
    FILE *own = type == &no_datatype ? NULL : open_memstream(&text, &length);
    if (!own) {
        fputs("null", out);
        return;
    }
    describe(own, type->handle, 0);
    fclose(own);
    fputs(length <= LONGEST_TEXT ? text : "{\"make\":\"other\",\"size\":1}", out);
    free(text);
}

void forget_datatype(MPI_Datatype handle)
{
    lock_tables();
    struct datatype **place = place_of_type(handle), *found = *place;
    if (found) {
        *place = found->next;
        frees++;
        free(found);
    }
    unlock_tables();
}
