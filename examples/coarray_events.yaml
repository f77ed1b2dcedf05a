# Fortran's EVENT POST and EVENT WAIT, as a coarray runtime builds them on MPI.
program: event-post-and-wait
says: Two images each send a halo and post an event. The third waits for both posts, takes them, and reads the halos.
variables: {halo: 8 DOUBLE, event: INT}
steps:
  - all: lock_all
  - 0: put halo[0..3]@2 1; flush 2; accumulate event@2 SUM 1; flush 2
  - 1: put halo[4..7]@2 2; flush 2; accumulate event@2 SUM 1; flush 2
  - 2: poll event@2 until=2; fetch_and_op event@2 SUM -2; flush 2; sync; load halo
  - all: unlock_all
