/* A held transfer must go out before the program can wait for its request. */
#include "injector.h"

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    release_for_requests(1, request);
    return PMPI_Wait(request, status);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    release_for_requests(count, requests);
    return PMPI_Waitall(count, requests, statuses);
}

int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    release_for_requests(count, requests);
    return PMPI_Waitany(count, requests, index, status);
}

int MPI_Waitsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status *statuses)
{
    release_for_requests(count, requests);
    return PMPI_Waitsome(count, requests, done, indices, statuses);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    release_for_requests(1, request);
    return PMPI_Test(request, flag, status);
}

int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    release_for_requests(count, requests);
    return PMPI_Testall(count, requests, flag, statuses);
}

int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    release_for_requests(count, requests);
    return PMPI_Testany(count, requests, index, flag, status);
}

int MPI_Testsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status *statuses)
{
    release_for_requests(count, requests);
    return PMPI_Testsome(count, requests, done, indices, statuses);
}

int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    release_for_requests(1, &request);
    return PMPI_Request_get_status(request, flag, status);
}

#if HAS_MPI_4_1
int MPI_Request_get_status_all(int count, const MPI_Request requests[], int *flag,
                               MPI_Status *statuses)
{
    release_for_requests(count, requests);
    return PMPI_Request_get_status_all(count, requests, flag, statuses);
}

int MPI_Request_get_status_any(int count, const MPI_Request requests[], int *index, int *flag,
                               MPI_Status *status)
{
    release_for_requests(count, requests);
    return PMPI_Request_get_status_any(count, requests, index, flag, status);
}

int MPI_Request_get_status_some(int count, const MPI_Request requests[], int *done, int indices[],
                                MPI_Status *statuses)
{
    release_for_requests(count, requests);
    return PMPI_Request_get_status_some(count, requests, done, indices, statuses);
}
#endif
