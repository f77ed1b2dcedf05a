/* Start-up, the end, and the lifetimes of windows and datatypes. */
#include "injector.h"

int MPI_Init(int *argc, char ***argv)
{
    pass_stage(INIT); /* also rejects an unknown name before any work is done */
    return PMPI_Init(argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    pass_stage(INIT);
    if (required == MPI_THREAD_MULTIPLE)
        pass_stage(THREADED_INIT);
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        pass_stage(FINALIZE_ON_RANK_1);
    int error = PMPI_Finalize();
    if (rank == 1)
        pass_stage(FINALIZED_ON_RANK_1);
    return error;
}

static int created(int error, const MPI_Win *win, enum window_kind kind, MPI_Aint size,
                   MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm)
{
    if (error == MPI_SUCCESS && any_fault_on())
        track_window(*win, kind, (struct segment){size, disp_unit}, info, comm);
    return error;
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    int error = pass_stage(WIN_CREATE);
    if (error == MPI_SUCCESS)
        error = PMPI_Win_create(base, size, unit, info, comm, win);
    return created(error, win, CREATE, size, unit, info, comm);
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                     MPI_Win *win)
{
    int error = PMPI_Win_allocate(size, unit, info, comm, base, win);
    return created(error, win, ALLOCATE, size, unit, info, comm);
}

int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                            MPI_Win *win)
{
    int error = PMPI_Win_allocate_shared(size, unit, info, comm, base, win);
    return created(error, win, SHARED, size, unit, info, comm);
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    int error = PMPI_Win_create_dynamic(info, comm, win);
    return created(error, win, DYNAMIC, 0, 1, info, comm);
}

#if HAS_LARGE_COUNT
int MPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                     MPI_Win *win)
{
    int error = pass_stage(WIN_CREATE);
    if (error == MPI_SUCCESS)
        error = PMPI_Win_create_c(base, size, unit, info, comm, win);
    return created(error, win, CREATE, size, unit, info, comm);
}

int MPI_Win_allocate_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void *base,
                       MPI_Win *win)
{
    int error = PMPI_Win_allocate_c(size, unit, info, comm, base, win);
    return created(error, win, ALLOCATE, size, unit, info, comm);
}

int MPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                              void *base, MPI_Win *win)
{
    int error = PMPI_Win_allocate_shared_c(size, unit, info, comm, base, win);
    return created(error, win, SHARED, size, unit, info, comm);
}
#endif

int MPI_Win_free(MPI_Win *win)
{
    struct window *window = win ? find_window(*win) : NULL;
    MPI_Win lock_window = window && window->lock ? window->lock_window : MPI_WIN_NULL;
    pass_stage(WIN_FREE);
    if (window && window->kind == CREATE && has_fault_at(WAIT_IN_WIN_FREE)) {
        *win = MPI_WIN_NULL;
        return MPI_SUCCESS;
    }
    int error = PMPI_Win_free(win);
    if (error == MPI_SUCCESS && lock_window != MPI_WIN_NULL)
        PMPI_Win_free(&lock_window);
    return error;
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *unit, void *base)
{
    int found, error = PMPI_Win_shared_query(win, rank, size, unit, base);
    if (has_fault_at(RANK_IN_SHARED_QUERY))
        PMPI_Win_get_attr(win, MPI_WIN_BASE, base, &found);
    return error;
}

#if HAS_LARGE_COUNT
int MPI_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *unit, void *base)
{
    int found, error = PMPI_Win_shared_query_c(win, rank, size, unit, base);
    if (has_fault_at(RANK_IN_SHARED_QUERY))
        PMPI_Win_get_attr(win, MPI_WIN_BASE, base, &found);
    return error;
}
#endif

int MPI_Win_set_info(MPI_Win win, MPI_Info info)
{
    struct window *window = find_window(win);
    if (window)
        note_ordering(window, info);
    return PMPI_Win_set_info(win, info);
}

int MPI_Type_free(MPI_Datatype *type)
{
    if (type)
        drop_users_of_type(*type);
    return PMPI_Type_free(type);
}
