/* Finds what a datatype is made of, and where its elements lie. */
#include "injector.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_PROBE = 1 << 28 };

struct envelope {
    MPI_Count integers, addresses, large_counts, types;
    int combiner;
};

/* The int forms refuse a type that was built by a large-count constructor. */
static struct envelope read_envelope(MPI_Datatype type)
{
    struct envelope envelope = {0};
#if HAS_LARGE_COUNT
    PMPI_Type_get_envelope_c(type, &envelope.integers, &envelope.addresses, &envelope.large_counts,
                             &envelope.types, &envelope.combiner);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &envelope.combiner);
    envelope.integers = integers;
    envelope.addresses = addresses;
    envelope.types = types;
#endif
    return envelope;
}

static MPI_Datatype *read_parts(MPI_Datatype type, struct envelope envelope)
{
    int *integers = allocate_zeroed(envelope.integers, sizeof *integers);
    MPI_Aint *addresses = allocate_zeroed(envelope.addresses, sizeof *addresses);
    MPI_Datatype *parts = allocate_zeroed(envelope.types, sizeof *parts);
#if HAS_LARGE_COUNT
    MPI_Count *large_counts = allocate_zeroed(envelope.large_counts, sizeof *large_counts);
    PMPI_Type_get_contents_c(type, envelope.integers, envelope.addresses, envelope.large_counts,
                             envelope.types, integers, addresses, large_counts, parts);
    free(large_counts);
#else
    PMPI_Type_get_contents(type, envelope.integers, envelope.addresses, envelope.types, integers,
                           addresses, parts);
#endif
    free(integers);
    free(addresses);
    return parts;
}

/* Zero for a predefined type. */
static unsigned constructor_of(int combiner)
{
    switch (combiner) {
    case MPI_COMBINER_NAMED:
    case MPI_COMBINER_F90_INTEGER:
    case MPI_COMBINER_F90_REAL:
    case MPI_COMBINER_F90_COMPLEX:
#if HAS_MPI_4_1
    case MPI_COMBINER_VALUE_INDEX:
#endif
        return 0;
    case MPI_COMBINER_VECTOR: return VECTOR;
    case MPI_COMBINER_HVECTOR: return HVECTOR;
    case MPI_COMBINER_INDEXED: return INDEXED;
    case MPI_COMBINER_HINDEXED: return HINDEXED;
    case MPI_COMBINER_STRUCT: return STRUCT;
    case MPI_COMBINER_SUBARRAY: return SUBARRAY;
    case MPI_COMBINER_DARRAY: return DARRAY;
    case MPI_COMBINER_RESIZED: return RESIZED;
    default: return OTHER_CONSTRUCTOR;
    }
}

struct anatomy dissect(MPI_Datatype type)
{
    struct envelope envelope = read_envelope(type);
    struct anatomy whole = {type, constructor_of(envelope.combiner)};
    if (!whole.constructors)
        return whole;

    whole.element_type = MPI_DATATYPE_NULL;
    MPI_Datatype *parts = read_parts(type, envelope);
    for (MPI_Count i = 0; i < envelope.types; i++) {
        struct anatomy part = dissect(parts[i]);
        if (whole.element_type == MPI_DATATYPE_NULL)
            whole.element_type = part.element_type;
        whole.constructors |= part.constructors;
        if (part.constructors)
            PMPI_Type_free(&parts[i]);
    }
    free(parts);
    return whole;
}

struct element describe_element(MPI_Datatype type)
{
    struct element element = {.type = type, .size = data_bytes(1, type)};
    MPI_Aint lower_bound;
    PMPI_Type_get_true_extent(type, &lower_bound, &element.span);
    PMPI_Type_get_extent(type, &lower_bound, &element.extent);
    return element;
}

MPI_Count data_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return count * size;
}

/* Packing memory in which each byte holds one digit of its own offset reveals the type map,
 * whatever the constructors were. */
static bool probe_offsets(MPI_Aint *offsets, MPI_Datatype type, const struct element *element)
{
    MPI_Aint start, span, size = data_bytes(1, type);
    PMPI_Type_get_true_extent(type, &start, &span);
    if (span > LARGEST_PROBE || size > LARGEST_PROBE)
        return false;

    unsigned char *digits = allocate_zeroed(span, 1), *packed = allocate_zeroed(size, 1);
    MPI_Aint count = size / element->size;
    for (MPI_Aint i = 0; i < count; i++)
        offsets[i] = start;
    for (int shift = 0; span >> shift; shift += 8) {
        for (MPI_Aint offset = 0; offset < span; offset++)
            digits[offset] = offset >> shift;
        int position = 0;
        PMPI_Pack((void *)((MPI_Aint)digits - start), 1, type, packed, size, &position,
                  MPI_COMM_SELF);
        for (MPI_Aint i = 0; i < count; i++)
            offsets[i] += (MPI_Aint)packed[i * element->size] << shift;
    }
    free(digits);
    free(packed);
    return true;
}

MPI_Aint *element_offsets(MPI_Count count, MPI_Datatype type, const struct element *element)
{
    MPI_Count per_instance = data_bytes(1, type) / element->size;
    MPI_Aint *offsets = allocate_zeroed(count * per_instance, sizeof *offsets);
    if (type != element->type && !probe_offsets(offsets, type, element)) {
        free(offsets);
        return NULL;
    }
    MPI_Aint lower_bound, extent;
    PMPI_Type_get_extent(type, &lower_bound, &extent);
    for (MPI_Count i = per_instance; i < count * per_instance; i++)
        offsets[i] = offsets[i - per_instance] + extent;
    return offsets;
}

MPI_Aint lowest_offset(const MPI_Aint *offsets, size_t count)
{
    MPI_Aint lowest = offsets[0];
    for (size_t i = 1; i < count; i++)
        if (offsets[i] < lowest)
            lowest = offsets[i];
    return lowest;
}

MPI_Aint highest_offset(const MPI_Aint *offsets, size_t count)
{
    MPI_Aint highest = offsets[0];
    for (size_t i = 1; i < count; i++)
        if (offsets[i] > highest)
            highest = offsets[i];
    return highest;
}

void copy_element(void *to, const void *from, const struct element *element)
{
    if (element->size == element->span) {
        memcpy(to, from, element->size);
        return;
    }
    /* Only the library knows where the hole in a pair is. */
    char packed[64];
    int written = 0, read = 0;
    PMPI_Pack(from, 1, element->type, packed, sizeof packed, &written, MPI_COMM_SELF);
    PMPI_Unpack(packed, written, &read, to, 1, element->type, MPI_COMM_SELF);
}
