/* Faults in the Fortran binding alone, as mpif.h and `use mpi` reach it. FAULT names the one that is on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int is_on(const char *name) { return getenv("FAULT") && !strcmp(getenv("FAULT"), name); }

typedef void call();
static call *real(const char *name) { return (call *)dlsym(RTLD_DEFAULT, name); }

void mpi_put_(void *origin, int *count, int *type, int *rank, MPI_Aint *disp, int *target_count, int *target_type,
              int *win, int *error) {
    MPI_Aint given = is_on("truncated_displacement") ? (int32_t)*disp : *disp;
    real("pmpi_put_")(origin, count, type, rank, &given, target_count, target_type, win, error);
}

void mpi_compare_and_swap_(void *origin, void *compare, void *result, int *type, int *rank, MPI_Aint *disp, int *win,
                           int *error) {
    int swaps = is_on("swapped_buffers");
    real("pmpi_compare_and_swap_")(origin, swaps ? result : compare, swaps ? compare : result, type, rank, disp, win, error);
}

/* Freed memory is soon used again, so the copy is overwritten as the call returns. */
void mpi_accumulate_(void *origin, int *count, int *type, int *rank, MPI_Aint *disp, int *target_count,
                     int *target_type, int *op, int *win, int *error) {
    static char copy[1 << 20];
    int size = 0;
    if (is_on("copy_freed_early") && *count > 1) {
        MPI_Type_size(MPI_Type_f2c(*type), &size);
        origin = memcpy(copy, origin, size *= *count);
    }
    real("pmpi_accumulate_")(origin, count, type, rank, disp, target_count, target_type, op, win, error);
    memset(copy, 0x55, size);
}
