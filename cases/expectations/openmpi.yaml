# Faults of Open MPI. Each was seen in plain C too: `rmacheck repro CASE_ID` writes the program.
format: 1
library: Open MPI
expected:
  # These three show in calls of up to 32 elements, and in short blocks and tails of longer ones.
  - reason: Logical operators on 32-bit and 64-bit integers leave the target unchanged.
    match: {family: logical, integer: true, size: [4, 8], window: [create, dynamic], target: [peer, remote]}

  - reason: Bitwise operators on 64-bit integers leave the target unchanged or wrong.
    match: {family: bitwise, size: 8, window: [create, dynamic], target: [peer, remote]}

  - reason: MAX and MIN compare unsigned integers as signed.
    match: {family: extremum, kind: unsigned, size: [4, 8], window: [create, dynamic], target: [peer, remote]}

  - reason: MAX and MIN compare MPI_OFFSET as unsigned.
    match: {family: extremum, datatype: OFFSET}

  - reason: Calls on padded pairs give wrong values, corrupt the heap or hang.
    upstream: https://github.com/open-mpi/ompi/issues/1666
    match: {padded_pair: true, window: [create, dynamic]}
    outcome: crash
    example: values/accumulate/MAXLOC/SHORT_INT/window=create,sync=fence,count=8

  - reason: MAXLOC and MINLOC go wrong on derived datatypes over SHORT_INT.
    match: {family: location, datatype: SHORT_INT, noncontiguous: true}
