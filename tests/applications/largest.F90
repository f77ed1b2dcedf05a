! Rank 0 keeps the largest of some file offsets on rank 1, or swaps a flag there.
! Usage: largest offset|integer8|logical|integer
program largest
#ifdef F08
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  type(c_ptr) :: base
  type(MPI_Win) :: win
  type(MPI_Datatype) :: datatype
#else
  implicit none
  include 'mpif.h'
  integer(MPI_ADDRESS_KIND) :: base
  integer :: win, datatype
#endif
  integer :: rank, error
  integer(8) :: mine = -5, compare = 0, old
  integer(MPI_ADDRESS_KIND) :: first = 0, bytes = 16
  character(16) :: kind

  call get_command_argument(1, kind)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Win_allocate(bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, error)
  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, error)
  datatype = MPI_INTEGER
  if (kind == 'logical') datatype = MPI_LOGICAL
  if (kind == 'offset') datatype = MPI_OFFSET
  if (kind == 'integer8') datatype = MPI_INTEGER8
  call MPI_Win_fence(0, win, error)
  if (rank == 0 .and. (kind == 'offset' .or. kind == 'integer8')) then
    call MPI_Accumulate(mine, 1, datatype, 1, first, 1, datatype, MPI_MAX, win, error) ! marked for MAX
  else if (rank == 0) then
    call MPI_Compare_and_swap(mine, compare, old, datatype, 1, first, win, error) ! marked for the swap
  end if
  call MPI_Win_fence(0, win, error)
  call MPI_Win_free(win, error)
  call MPI_Finalize(error)
end program
