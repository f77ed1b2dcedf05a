/* What the library says of a datatype. */
#include "injector.h"

static bool hides_size(MPI_Datatype type)
{
    return type == MPI_DOUBLE && pass_stage(SIZE_OF_DOUBLE) != MPI_SUCCESS;
}

static bool hides_padding(MPI_Datatype type)
{
    return type == MPI_DOUBLE_INT && pass_stage(EXTENT_OF_DOUBLE_INT) != MPI_SUCCESS;
}

#define WRAP_SIZE(name, number)                                                                    \
    int name(MPI_Datatype type, number *size)                                                      \
    {                                                                                              \
        int error = P##name(type, size);                                                           \
        if (hides_size(type))                                                                      \
            *size = 0;                                                                             \
        return error;                                                                              \
    }

#define WRAP_EXTENT(name, number)                                                                  \
    int name(MPI_Datatype type, number *lb, number *extent)                                        \
    {                                                                                              \
        int error = P##name(type, lb, extent);                                                     \
        if (hides_padding(type))                                                                   \
            *extent = sizeof(double) + sizeof(int);                                                \
        return error;                                                                              \
    }

WRAP_SIZE(MPI_Type_size, int)
WRAP_EXTENT(MPI_Type_get_extent, MPI_Aint)
#if HAS_LARGE_COUNT
WRAP_SIZE(MPI_Type_size_c, MPI_Count)
WRAP_EXTENT(MPI_Type_get_extent_c, MPI_Count)
#else
WRAP_SIZE(MPI_Type_size_x, MPI_Count)
WRAP_EXTENT(MPI_Type_get_extent_x, MPI_Count)
#endif
