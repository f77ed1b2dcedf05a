# More faults that RMACHECK_FAULT can name; gate_faults.c defines them, in the same order.
# They test the exit status, not the matrices, so they cite no clause. `condition` picks the cases to run, as an
# expectation's `match` does.

# Outside the accumulate calls
- name: win_create_refused
  summary: Win_create always fails with ERR_WIN.
  condition: {suite: values, op: SUM, datatype: [INT, C_LONG_DOUBLE_COMPLEX], window: create, call: get_accumulate}
- name: win_free_crashes
  summary: Win_free dies of SIGSEGV.
  condition: &few {suite: values, op: [SUM, BAND], datatype: UINT64_T, call: accumulate, count: 8, thread_level: funneled}
- name: init_crashes
  summary: Init dies of SIGSEGV.
  condition: *few
- name: init_exits
  summary: Init ends the process with status 0.
  condition: *few
- name: threaded_init_crashes
  summary: Init_thread dies of SIGSEGV when asked for MPI_THREAD_MULTIPLE.
  condition: {suite: values, op: SUM, datatype: [INT, DOUBLE], call: accumulate}
- name: finalize_crashes
  summary: Rank 1 dies as Finalize begins.
  condition: *few
- name: finalize_ends_in_crash
  summary: Rank 1 dies at the end of Finalize, when rank 0 has left.
  condition: *few
- name: finalize_ends_in_hang
  summary: If it has made a call, rank 1 never comes back from Finalize, though rank 0 does.
  condition: {<<: *few, op: SUM, window: create}
- name: double_has_no_size
  summary: The size of DOUBLE is 0.
  condition: {suite: values, op: SUM, datatype: [FLOAT, DOUBLE], count: 8}
- name: double_int_extent_unpadded
  summary: The extent of DOUBLE_INT is its size.
  condition: {suite: values, op: MAXLOC, datatype: [2INT, DOUBLE_INT], count: 1}

# After many calls
- name: leak_crashes
  summary: A process dies of SIGSEGV once it has made 1,500 calls.
  condition: {suite: values, datatype: [F90_INTEGER_4, DOUBLE], op: [MAX, SUM], thread_level: funneled}

# Beside known faults
- name: uint64_crashes
  summary: Any call on UINT64_T to another rank of a created or dynamic window dies of SIGSEGV.
  condition: {suite: values, datatype: UINT64_T, op: [MAX, SUM], call: accumulate, window: create, count: 1}
- name: unsigned_max_crashes
  summary: MAX on UNSIGNED to another rank of a created or dynamic window dies of SIGSEGV.
  condition: {suite: values, datatype: UNSIGNED, op: MAX, call: accumulate, window: create, count: 1}
- name: uint64_sum_dropped
  summary: SUM on UINT64_T does nothing on created and dynamic windows.
  condition: {datatype: UINT64_T, op: SUM, window: [create, dynamic]}
- name: int_bor_dropped
  summary: BOR on INT does nothing on created and dynamic windows.
  condition: {datatype: INT, op: BOR, window: [create, dynamic]}
- name: long_lor_dropped
  summary: LOR on more than 32 INT does nothing on created and dynamic windows.
  condition: {datatype: INT, op: LOR, window: [create, dynamic], count: 33..}
- name: allocated_minloc_dropped
  summary: MINLOC on DOUBLE_INT does nothing on allocated and shared windows.
  condition: {datatype: DOUBLE_INT, op: MINLOC, window: [allocate, shared]}
- name: single_minloc_dropped
  summary: MINLOC on one DOUBLE_INT does nothing on created and dynamic windows.
  condition: {datatype: DOUBLE_INT, op: MINLOC, window: [create, dynamic], count: 1}
- name: long_complex_prod_dropped
  summary: PROD on more than 100 C_LONG_DOUBLE_COMPLEX does nothing on created and dynamic windows.
  condition: {datatype: C_LONG_DOUBLE_COMPLEX, op: PROD, window: [create, dynamic], count: 101..}
- name: allocated_short_int_dropped
  summary: Updates of SHORT_INT do nothing on allocated and shared windows.
  condition: {datatype: SHORT_INT, window: [allocate, shared]}
