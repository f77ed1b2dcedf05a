# Faults of MPICH. Each was seen in plain C too: `rmacheck repro CASE_ID` writes the program.
format: 1
library: MPICH
versions: "5.0.2"
expected:
  - reason: A fetch of padded pairs goes wrong, or is refused, once the data no longer fits one message.
    symptoms: [refused, no_fetch, wrong_fetch]
    match: {padded_pair: true, atomic: true, window: [create, dynamic], fetches: true, target: [peer, remote], bytes: 16384..}

  - reason: Fetch_and_op on SHORT_INT fetches a wrong index wherever the target is reached directly.
    symptoms: [wrong_fetch, torn_fetch]
    match:
      - {datatype: SHORT_INT, call: fetch_and_op, window: [allocate, shared]}
      - {datatype: SHORT_INT, call: fetch_and_op, target: self}
      - {datatype: SHORT_INT, call: fetch_and_op, racing: true}

  - reason: A long fetch of 32-byte complex numbers fails an assertion in typerep_yaksa_pack.c, or else goes wrong.
    symptoms: [crash, refused, no_fetch, wrong_fetch]
    match: {kind: complex, size: 32, atomic: true, window: [create, dynamic], fetches: true, target: [peer, remote], count: 500..}
    outcome: crash
    example: values/get_accumulate/SUM/C_LONG_DOUBLE_COMPLEX/window=create,sync=fence,count=5003

  - reason: The one-element calls refuse the types of Type_create_f90_*, although these are predefined.
    symptoms: refused
    match: {unnamed: true, single: true}

  - reason: Compare_and_swap refuses the Fortran logical types.
    symptoms: refused
    match: {call: compare_and_swap, datatype: [LOGICAL, LOGICAL1, LOGICAL2, LOGICAL4, LOGICAL8, LOGICAL16]}

  - reason: Operators give wrong values on REAL2 and INTEGER16, on which Reduce_local is right.
    symptoms: [unchanged, wrong_value, lost_update]
    match: {datatype: [REAL2, INTEGER16], family: [extremum, arithmetic, bitwise]}

  - reason: Derived datatypes over the 16-byte Fortran types move only 10 bytes of each element.
    symptoms: [unchanged, wrong_value, wrong_fetch, torn]
    match: {datatype: [REAL16, COMPLEX32, INTEGER16, LOGICAL16], noncontiguous: true}

  - reason: After a lock with MPI_MODE_NOCHECK, the next plain lock on that target is never released.
    symptoms: hang
    match: {sync: lock_after_nocheck}
    traits: lock=NOCHECK lock=after_NOCHECK
    outcome: hang

  - reason: Under post and start, an update reaches a target before its post if another target has posted.
    symptoms: [unchanged, wrong_value]
    match: {program: start-each-in-turn, window: [allocate, shared]}

  - reason: Win_start hangs if a target of a later epoch has posted too.
    symptoms: hang
    match: {program: post-ahead-of-an-empty-epoch}
    outcome: hang
    traits: start=changing

  - reason: A struct with an empty member is refused as the target's or the origin's datatype.
    symptoms: refused
    match:
      - {call: accumulate, layout: &hollow [empty_contiguous_member, empty_vector_member, empty_hvector_member, empty_indexed_member]}
      - {call: accumulate, origin_layout: *hollow}

  - reason: The other calls fail an assertion on such a struct.
    symptoms: crash
    match:
      - {call: &unchecked [get_accumulate, raccumulate, rget_accumulate], layout: *hollow}
      - {call: *unchecked, origin_layout: *hollow}
    outcome: crash

  - reason: Win_allocate puts each rank's memory right behind that of the rank before, without aligning it.
    symptoms: misaligned
    match: {window: allocate, address: small}

  - reason: A result buffer with room to spare fails an assertion in mpidig_rma_callbacks.c, or else is written past the data.
    symptoms: [crash, stray_write]
    match: {arguments: large_result, atomic: true, window: [create, dynamic], target: [peer, remote]}
    outcome: crash

  # The wheel has no Fortran bindings. These three are in mpi_f08, and were seen in plain Fortran.
  - reason: An array section whose first dimension is strided over whole columns gives the wrong elements.
    upstream: https://github.com/pmodels/mpich/issues/7932
    symptoms: [wrong_value, wrong_fetch, no_fetch, unchanged]
    match: {fortran: mpi_f08, section: strided_rows, count: 5..}

  - reason: A derived datatype is not applied to the elements of a noncontiguous array section.
    symptoms: [wrong_value, wrong_fetch, no_fetch, unchanged]
    match:
      - &scattered
        fortran: mpi_f08
        section: [strided, reversed, block, row, strided_rows, strided_columns, reversed_rows, reversed_columns, inner_cube, strided_cube]
        count: 2..
        section_of: origin
        origin_layout: &derived [contiguous, vector, strided]
      - {<<: *scattered, section_of: result, origin_layout: all, result_layout: *derived}

  - reason: A call is refused if its count ends inside a column of a noncontiguous array section.
    symptoms: refused
    match:
      fortran: mpi_f08
      section: [block, strided_rows, strided_columns, reversed_rows, reversed_columns, inner_cube, strided_cube]
      count: 13

  # These are on the libfabric code path.
  - reason: A long Put or Get of elements with padding stops short, or is refused.
    settings: &libfabric [MPIR_CVAR_NOLOCAL=1, MPIR_CVAR_CH4_NETMOD=ofi, FI_PROVIDER=tcp]
    symptoms: [unchanged, wrong_value, no_fetch, wrong_fetch, refused]
    match:
      call: transfers
      datatype: [SHORT_INT, DOUBLE_INT, LONG_INT, STRUCT_INT32_UINT64, STRUCT_DOUBLE_INT8]
      count: 8534..
      target: [peer, remote]
      derived: false

  - reason: The request of an Rget into a noncontiguous buffer completes before the data is in it.
    settings: *libfabric
    symptoms: no_fetch
    match: {call: rget, result_layout: [derived, unusual], layout: [plain, contiguous], count: 1.., target: [peer, remote]}
