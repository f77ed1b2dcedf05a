/* Calls that programs make beside RMA calls. */
#include "injector.h"

#include <string.h>

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *found, MPI_Message *message,
                MPI_Status *status)
{
    if (!has_fault_at(IMPROBE))
        return PMPI_Improbe(source, tag, comm, found, message, status);
    *found = 0;
    return MPI_SUCCESS;
}

static const void *detached;
static MPI_Win detached_from;

int MPI_Win_detach(MPI_Win win, const void *base)
{
    detached = base;
    detached_from = win;
    return PMPI_Win_detach(win, base);
}

int MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)
{
    if (base == detached && win == detached_from && locked_kinds() && has_fault_at(SECOND_ATTACH))
        memset(base, 0, size);
    return PMPI_Win_attach(win, base, size);
}
