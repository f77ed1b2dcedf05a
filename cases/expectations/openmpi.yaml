# Faults of Open MPI. Each was seen in plain C too: `rmacheck repro CASE_ID` writes the program.
format: 1
library: Open MPI
versions: "5.0.11"
expected:
  # These three show wherever osc/rdma moves 32 elements or fewer: in a short call, in the tail that is left after
  # pieces of 4,096 bytes, and in the blocks of a derived datatype.
  - reason: Logical operators on 32-bit and 64-bit integers leave the target unchanged.
    symptoms: [unchanged, lost_update, no_serial_order]
    match:
      - &logical
        family: logical
        integer: true
        size: [4, 8]
        <<: &short
          window: [create, dynamic]
          target: [peer, remote]
          count: [1..32, 1025, 2049, 4097, 8193, 16385, 32769, 65537]
      - {<<: *logical, count: 1.., noncontiguous: true}

  - reason: >-
      Bitwise operators on 64-bit integers leave the target unchanged or wrong. The cause is GCC, which miscompiles
      Open MPI's correct use of __atomic_fetch_and and its kin.
    symptoms: [unchanged, wrong_value, lost_update]
    match:
      - &bitwise {family: bitwise, size: 8, <<: *short}
      - {<<: *bitwise, count: 1.., noncontiguous: true}
      - {<<: *bitwise, count: 1.., race: short_long}

  - reason: MAX and MIN compare unsigned integers as signed.
    symptoms: [unchanged, wrong_value]
    match:
      - &unsigned {family: extremum, kind: unsigned, size: [4, 8], racing: false, <<: *short}
      - {<<: *unsigned, count: 1.., noncontiguous: true}

  - reason: MAX and MIN compare MPI_OFFSET as unsigned.
    symptoms: [unchanged, wrong_value]
    match:
      - &offset {family: extremum, datatype: OFFSET, racing: false, count: 1.., window: [allocate, shared], target: [peer, remote, self]}
      - {<<: *offset, window: [create, dynamic], target: self}
      - {<<: *offset, window: [create, dynamic], count: 33..}

  # Other padded pairs are right one at a time, and so in calls that are longer than a piece or have a derived datatype.
  - reason: Calls on padded pairs give wrong values, corrupt the heap or hang.
    upstream: https://github.com/open-mpi/ompi/issues/1666
    symptoms: [unchanged, wrong_value, wrong_fetch, torn, torn_fetch, lost_update, no_serial_order, crash, hang]
    match:
      - &pairs {datatype: SHORT_INT, atomic: true, window: [create, dynamic], target: [peer, remote], count: 1..}
      - &twelve {<<: *pairs, datatype: [DOUBLE_INT, LONG_INT], count: 2..341, derived: false}
      - &twenty {<<: *pairs, datatype: LONG_DOUBLE_INT, count: 2..204, derived: false}
      - {<<: *twelve, op: NO_OP, derived: true, layout: plain, result_layout: plain}
      - {<<: *twenty, op: NO_OP, derived: true, layout: plain, result_layout: plain}
    outcome: crash
    example: values/accumulate/MAXLOC/SHORT_INT/window=create,sync=fence,count=8

  - reason: MAXLOC and MINLOC go wrong on derived datatypes over SHORT_INT.
    symptoms: [unchanged, wrong_value]
    match:
      - &derived {family: location, datatype: SHORT_INT, noncontiguous: true, count: 1.., window: [allocate, shared], target: [peer, remote, self]}
      - {<<: *derived, window: [create, dynamic], target: self}

  # A short Put is copied at once, and a longer one goes wrong only if the target is slow to take it.
  - reason: Under Win_lock, Win_flush_all and Win_flush_local_all return before a Get or a Put is complete.
    symptoms: [no_fetch, wrong_fetch, wrong_value, unchanged]
    match:
      - &early {call: get, sync: [lock_flush_all, lock_flush_local_all], window: [create, dynamic], target: [peer, remote], count: 1..}
      - {<<: *early, call: put, bytes: 4096..}
    traits:
      - window=create|dynamic sync=lock call=get|rget flush_all
      - window=create|dynamic sync=lock call=get|rget flush_local_all

  - reason: After an earlier exposure epoch, the Win_wait that follows a Win_post with MPI_MODE_NOCHECK goes wrong.
    symptoms: unchanged
    match: {sync: [pscw_nocheck_second, pscw_nocheck_twice], window: [allocate, shared], updates: true, count: 1.., target: [peer, remote]}
    traits: window=allocate|shared post=NOCHECK post=again

  - reason: A vector whose stride is minus one byte reaches the wrong elements.
    symptoms: [unchanged, wrong_value, wrong_fetch, no_fetch]
    match:
      - {size: 1, count: 2.., layout: &reversed [reversed_vector, reversed_hvector]}
      - {size: 1, count: 2.., origin_layout: *reversed}
      - {size: 1, count: 2.., result_layout: *reversed}
    traits: [order=backward type=signed8, order=backward type=unsigned8, order=backward type=logical8]

  - reason: A Get into a contiguous buffer with room to spare fills all of it, from beyond the target buffer.
    symptoms: stray_write
    match:
      {call: [get, rget], arguments: large_result, window: [create, dynamic], target: [peer, remote], count: 1.., layout: plain, result_layout: [plain, contiguous]}

  - reason: A fetch from a target of several elements with gaps between them writes stale bytes into a result's spare room.
    symptoms: stray_write
    match: {arguments: large_result, fetches: true, layout: [resized, reversed_resized], count: 2..}
    traits: [arguments=large_result made_by=resized, arguments=large_result made_by=dup]

  - reason: Win_lock is refused after Win_set_info has taken back no_locks, although Win_get_info confirms the change.
    upstream: https://github.com/open-mpi/ompi/issues/6506
    symptoms: refused
    match: {info: locks_again, passive: true, window: [create, dynamic]}
    traits: [window=create|dynamic info=locks_again sync=lock, window=create|dynamic info=locks_again sync=lock_all]

  # `rmacheck explore` finds these on the ucx code path.
  - reason: The first address of a derived origin datatype is ignored.
    settings: &ucx OMPI_MCA_osc=ucx
    traits:
      - origin_layout=derived made_by=indexed
      - origin_layout=derived made_by=hindexed
      - origin_layout=derived made_by=indexed_block
      - origin_layout=derived made_by=hindexed_block
      - origin_layout=derived made_by=struct
      - origin_layout=derived made_by=subarray
      - origin_layout=derived made_by=darray

  - reason: Fetch_and_op adds complex numbers as integers.
    settings: *ucx
    traits: call=fetch_and_op type=complex64 op=SUM

  - reason: Calls on padded pairs overrun the heap.
    settings: *ucx
    traits: [type=DOUBLE_INT, type=LONG_INT, type=LONG_DOUBLE_INT, type=SHORT_INT]

  - reason: Calls from several threads crash or hang.
    settings: *ucx
    traits: threads

  - reason: Under an exclusive lock, a later call can overtake Fetch_and_op.
    settings: *ucx
    traits: call=fetch_and_op lock=EXCLUSIVE

  - reason: Rput and Rget crash when more than 256 of their requests are pending.
    upstream: https://github.com/open-mpi/ompi/issues/14192
    settings: *ucx
    symptoms: crash
    match: {call: [rput, rget], pending: 257.., target: [peer, remote]}
