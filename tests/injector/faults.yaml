# The faults that RMACHECK_FAULT can name; faults.c defines them, in the same order.
#
# clauses    any one of them is a right citation
# racy       the fault shows only under contention
# condition  what a call must have to go wrong; the summary gives anything finer
#   count    elements of the predefined type in one call, as a range with both ends included
#   layout   a constructor used at any depth, or "derived" for any; the summary says in which buffer
#   sync     how the epoch was opened: fence, pscw, lock or lock_all
#   entry    "int" for the form without _c
#   target   self or proc_null

# Arithmetic

- name: band_uint64_ignored
  kind: arithmetic
  summary: BAND on one UINT64_T leaves the target unchanged.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [BAND], datatype: [UINT64_T], count: "1"}

- name: bxor_acts_as_bor
  kind: arithmetic
  summary: BXOR on UNSIGNED_SHORT computes BOR.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [BXOR], datatype: [UNSIGNED_SHORT]}

- name: complex_prod_by_parts
  kind: arithmetic
  summary: PROD on C_FLOAT_COMPLEX multiplies the real parts and the imaginary parts separately.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [PROD], datatype: [C_FLOAT_COMPLEX, C_COMPLEX]}

- name: min_double_compares_bits
  kind: arithmetic
  summary: >-
    MIN on DOUBLE compares bit patterns as integers, which is wrong when both values are negative.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [MIN], datatype: [DOUBLE]}

- name: self_sum_applied_twice
  kind: arithmetic
  summary: SUM to the own rank of a Win_create window is applied twice.
  clauses: [ACC-SELF, ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [SUM], window: [create], target: [self]}

# Signedness and width

- name: max_uint32_signed
  kind: signedness
  summary: MAX on UINT32_T compares as signed.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [MAX], datatype: [UINT32_T]}

- name: min_int8_unsigned
  kind: signedness
  summary: MIN on INT8_T compares as unsigned.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [MIN], datatype: [INT8_T]}

- name: sum_int64_drops_carry
  kind: width
  summary: SUM on INT64_T adds the two halves with no carry between them.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [SUM], datatype: [INT64_T]}

- name: replace_aint_truncated
  kind: width
  summary: REPLACE on AINT passes the operand through a 32-bit int.
  clauses: [ACC-REPLACE]
  racy: false
  condition: {op: [REPLACE], datatype: [AINT]}

- name: sum_long_double_rounded
  kind: width
  summary: SUM on LONG_DOUBLE rounds the operand to double.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [SUM], datatype: [LONG_DOUBLE]}

# Truth values

- name: land_acts_as_band
  kind: truth
  summary: LAND on INT computes BAND, so two true values with no common bit give false.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [LAND], datatype: [INT]}

- name: lxor_acts_as_bxor
  kind: truth
  summary: LXOR on one SHORT computes BXOR, so two unequal true values give true.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [LXOR], datatype: [SHORT], count: "1"}

- name: lor_tests_low_byte
  kind: truth
  summary: LOR on LONG looks only at the low byte of the operand.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [LOR], datatype: [LONG]}

# Ties

- name: maxloc_tie_larger_index
  kind: tie
  summary: MAXLOC on 2INT in shared memory keeps the larger index of equal values.
  clauses: [LOC-TIE]
  racy: false
  condition: {op: [MAXLOC], datatype: [2INT], window: [allocate, shared]}

- name: minloc_tie_keeps_target
  kind: tie
  summary: MINLOC on FLOAT_INT in shared memory keeps the target's index when the values are equal.
  clauses: [LOC-TIE]
  racy: false
  condition: {op: [MINLOC], datatype: [FLOAT_INT], window: [allocate, shared]}

# Tails and chunks

- name: sum_float_tail_skipped
  kind: tail
  summary: SUM on more than 16 FLOAT skips the elements after the last whole block of 16.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [SUM], datatype: [FLOAT], count: "17.."}

- name: last_long_int_pair_skipped
  kind: tail
  summary: MINLOC on several LONG_INT leaves the last pair unchanged.
  clauses: [ACC-PREDEFINED-OP, LOC-TIE]
  racy: false
  condition: {op: [MINLOC], datatype: [LONG_INT], count: "2.."}

- name: origin_chunk_repeated
  kind: chunk
  summary: >-
    On a dynamic window, every chunk of 2,048 UNSIGNED takes its operands from the first chunk.
  clauses: [ACC-PREDEFINED-OP, ACC-REPLACE]
  racy: false
  condition: {datatype: [UNSIGNED], window: [dynamic], count: "2049.."}

- name: fetch_stops_after_chunk
  kind: chunk
  summary: Only the first 2,048 DOUBLE of a call are fetched, though all are updated.
  clauses: [GACC-FETCH, GACC-NO-OP]
  racy: false
  condition: {datatype: [DOUBLE], call: [get_accumulate, rget_accumulate], count: "2049.."}

- name: segments_past_limit_skipped
  kind: chunk
  summary: A target layout is updated only in its first 1,024 contiguous segments.
  clauses: [ACC-DERIVED]
  racy: false
  condition: {layout: [derived], count: "1025.."}

# Layouts

- name: indexed_origin_start_ignored
  kind: layout
  summary: >-
    An indexed origin whose first element lies past the buffer's address is read from that address.
  clauses: [ACC-DERIVED]
  racy: false
  condition: {layout: [indexed]}

- name: resized_origin_read_densely
  kind: layout
  summary: A resized origin is read as though it had no gaps.
  clauses: [ACC-DERIVED]
  racy: false
  condition: {layout: [resized]}

- name: hvector_target_stride_ignored
  kind: layout
  summary: An hvector target is accessed as though it had no gaps.
  clauses: [ACC-DERIVED, ACC-FOOTPRINT]
  racy: false
  condition: {layout: [hvector]}

- name: subarray_target_start_ignored
  kind: layout
  summary: A subarray target is accessed at the corner of the whole array.
  clauses: [ACC-DERIVED, ACC-FOOTPRINT]
  racy: false
  condition: {layout: [subarray]}

- name: hindexed_target_sorted
  kind: layout
  summary: The elements of an hindexed target are taken in address order instead of type map order.
  clauses: [ACC-DERIVED]
  racy: false
  condition: {layout: [hindexed]}

- name: struct_target_sum_replaces
  kind: layout
  summary: SUM into a struct target acts as REPLACE.
  clauses: [ACC-DERIVED]
  racy: false
  condition: {op: [SUM], layout: [struct]}

- name: vector_result_written_densely
  kind: layout
  summary: A vector result is written as though it had no gaps.
  clauses: [ACC-DERIVED, ACC-FOOTPRINT, GACC-FETCH]
  racy: false
  condition: {call: [get_accumulate, rget_accumulate], layout: [vector]}

- name: freed_type_loses_update
  kind: layout
  summary: An Accumulate is lost if its target datatype is freed while it is the last one pending.
  clauses: [ACC-FREE-TYPE]
  racy: false
  condition: {call: [accumulate], layout: [derived]}

# Stray writes

- name: target_padded_to_word
  kind: stray-write
  summary: An update of an odd number of INT16_T on a Win_allocate window zeroes the next element.
  clauses: [ACC-FOOTPRINT]
  racy: false
  condition: {datatype: [INT16_T], window: [allocate]}

- name: replace_clears_vector_gap
  kind: stray-write
  summary: REPLACE into a vector target zeroes an element in the first gap.
  clauses: [ACC-FOOTPRINT]
  racy: false
  condition: {op: [REPLACE], layout: [vector]}

- name: result_padded_to_word
  kind: stray-write
  summary: Fetch_and_op on UINT8_T zeroes the rest of the four-byte word that holds the result.
  clauses: [ACC-FOOTPRINT]
  racy: false
  condition: {datatype: [UINT8_T], call: [fetch_and_op]}

- name: origin_left_byte_swapped
  kind: stray-write
  summary: >-
    BOR on UNSIGNED_LONG updates the target correctly but leaves the origin buffer byte-swapped.
  clauses: [ACC-FOOTPRINT]
  racy: false
  condition: {op: [BOR], datatype: [UNSIGNED_LONG]}

# Displacements

- name: origin_disp_unit_used
  kind: displacement
  summary: >-
    On a Win_create window the displacement is scaled by the origin's unit instead of the target's.
  clauses: [ACC-ADDRESS]
  racy: false
  condition: {window: [create]}

- name: fetch_and_op_disp_in_bytes
  kind: displacement
  summary: Fetch_and_op on a shared window does not scale the displacement.
  clauses: [ACC-ADDRESS]
  racy: false
  condition: {call: [fetch_and_op], window: [shared]}

# Fetches

- name: prod_fetches_new_value
  kind: fetch
  summary: Get_accumulate with PROD fetches the value after the update.
  clauses: [GACC-FETCH]
  racy: false
  condition: {op: [PROD], call: [get_accumulate]}

- name: lxor_fetches_operand
  kind: fetch
  summary: Fetch_and_op with LXOR returns its own operand.
  clauses: [FOP-FETCH]
  racy: false
  condition: {op: [LXOR], call: [fetch_and_op]}

- name: no_op_null_origin_fetches_nothing
  kind: no-op
  summary: >-
    Rget_accumulate with NO_OP and an origin count of zero completes without writing the result.
  clauses: [GACC-NO-OP, GACC-FETCH, REQ-LOCAL]
  racy: false
  condition: {op: [NO_OP], call: [rget_accumulate]}

- name: no_op_clears_target
  kind: no-op
  summary: NO_OP on FLOAT fetches by swapping in zero.
  clauses: [GACC-NO-OP]
  racy: false
  condition: {op: [NO_OP], datatype: [FLOAT]}

# Compare and swap

- name: cas_uint64_low_half
  kind: compare-and-swap
  summary: Compare_and_swap on UINT64_T compares and stores only the low 32 bits.
  clauses: [CAS-SWAP]
  racy: false
  condition: {datatype: [UINT64_T], call: [compare_and_swap]}

- name: cas_byte_always_swaps
  kind: compare-and-swap
  summary: Compare_and_swap on BYTE stores the origin value whether or not the comparison holds.
  clauses: [CAS-SWAP]
  racy: false
  condition: {datatype: [BYTE], call: [compare_and_swap]}

# Only the int form of a call

- name: int_accumulate_skips_last
  kind: entry
  summary: The int form of Accumulate leaves the last of several elements unchanged.
  clauses: [ACC-PREDEFINED-OP, ACC-REPLACE]
  racy: false
  condition: {call: [accumulate], count: "2..", entry: [int]}

- name: int_raccumulate_replaces
  kind: entry
  summary: The int form of Raccumulate uses REPLACE whatever the operator.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {call: [raccumulate], entry: [int]}

# Lost updates

- name: wide_sum_unlocked
  kind: lost-update
  summary: SUM of 256 elements or more on a shared window takes no lock.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {op: [SUM], window: [shared], count: "256.."}

- name: fetch_and_op_unlocked
  kind: lost-update
  summary: Fetch_and_op on a Win_allocate window updates without a lock.
  clauses: [ATOM-ELEMENT, FOP-FETCH]
  racy: true
  condition: {call: [fetch_and_op], window: [allocate]}

- name: max_unlocked
  kind: lost-update
  summary: MAX on a shared window takes no lock, so a smaller value can overwrite a larger one.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {op: [MAX], window: [shared]}

- name: bor_read_then_written
  kind: lost-update
  summary: BOR in a passive epoch on a dynamic window is a read followed by a write.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {op: [BOR], window: [dynamic], sync: [lock, lock_all]}

- name: swap_read_then_written
  kind: lost-update
  summary: >-
    A fetching REPLACE of INT in a passive epoch is a read followed by a write, so swapped values
    vanish.
  clauses: [ATOM-ELEMENT, GACC-FETCH]
  racy: true
  condition:
    op: [REPLACE]
    datatype: [INT]
    call: [get_accumulate, rget_accumulate]
    sync: [lock, lock_all]

- name: single_sum_bypasses_lock
  kind: lost-update
  summary: >-
    SUM of one four- or eight-byte element on a shared window uses processor atomics, while longer
    calls use a lock.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {op: [SUM], window: [shared]}

- name: byte_update_rewrites_word
  kind: lost-update
  summary: >-
    An update of one-byte integers on a shared window stores the rest of each word back, undoing
    updates of neighbours.
  clauses: [ATOM-ELEMENT, ACC-FOOTPRINT]
  racy: true
  condition: {datatype: [INT8_T, UINT8_T, SIGNED_CHAR, UNSIGNED_CHAR], window: [shared]}

- name: fetch_and_op_processor_atomic
  kind: lost-update
  summary: Fetch_and_op adds to an INT64_T with the processor's atomic, which does not exclude the lock that Accumulate takes.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {call: [fetch_and_op], op: [SUM], datatype: [INT64_T], window: [shared]}

- name: cas_unlocked
  kind: lost-update
  summary: Compare_and_swap on a shared window takes no lock, so two contenders can both win.
  clauses: [ATOM-ELEMENT, CAS-SWAP]
  racy: true
  condition: {call: [compare_and_swap], window: [shared]}

- name: every_update_unlocked
  kind: lost-update
  summary: On allocated and shared windows, each update is a plain read, modify and write.
  clauses: [ATOM-ELEMENT, CAS-SWAP]
  racy: true
  condition: {window: [allocate, shared]}

# Torn elements

- name: complex_replace_torn
  kind: torn-update
  summary: REPLACE on C_DOUBLE_COMPLEX stores the real and the imaginary parts in separate steps.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {op: [REPLACE], datatype: [C_DOUBLE_COMPLEX]}

- name: pair_replace_torn
  kind: torn-update
  summary: REPLACE on 2INT stores the values and the indices in separate steps.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {op: [REPLACE], datatype: [2INT]}

- name: pair_read_torn
  kind: torn-update
  summary: Fetch_and_op with NO_OP reads the value and the index of a DOUBLE_INT in separate steps.
  clauses: [ATOM-ELEMENT, FOP-FETCH]
  racy: true
  condition: {op: [NO_OP], datatype: [DOUBLE_INT], call: [fetch_and_op]}

# Order

- name: read_passes_write
  kind: order
  summary: On a Win_create window a NO_OP read overtakes the update before it (raw).
  clauses: [ORD-DEFAULT, ORD-SUBSET, ORD-SELF]
  racy: false
  condition: {window: [create]}

- name: write_passes_read
  kind: order
  summary: On a Win_allocate window an update overtakes the NO_OP read before it (war).
  clauses: [ORD-DEFAULT, ORD-SUBSET, ORD-SELF]
  racy: false
  condition: {window: [allocate]}

- name: write_passes_write
  kind: order
  summary: On a dynamic window a REPLACE is overtaken by the updates after it (waw).
  clauses: [ORD-DEFAULT, ORD-SUBSET, ORD-SELF]
  racy: false
  condition: {op: [REPLACE], window: [dynamic]}

- name: read_passes_read
  kind: order
  summary: >-
    On a shared window a NO_OP read overtakes the one before it (rar), which shows only while
    another rank updates.
  clauses: [ORD-DEFAULT, ORD-SUBSET, ORD-SELF]
  racy: true
  condition: {window: [shared]}

- name: small_passes_large
  kind: order
  summary: An update of 1,024 elements or more is overtaken by later calls of up to 256 bytes.
  clauses: [ORD-DEFAULT, ORD-SUBSET, ORD-SELF]
  racy: false
  condition: {count: "1024.."}

- name: contiguous_passes_derived
  kind: order
  summary: An update with a derived target type is overtaken by later calls with a predefined one.
  clauses: [ORD-DEFAULT, ORD-SUBSET, ORD-SELF]
  racy: false
  condition: {layout: [derived]}

- name: self_read_passes_write
  kind: order
  summary: A NO_OP read of the own rank overtakes the update before it.
  clauses: [ORD-SELF]
  racy: false
  condition: {target: [self]}

- name: ordering_subset_drops_raw
  kind: order
  summary: >-
    When accumulate_ordering names fewer than all four orderings, raw lapses even if it is named.
  clauses: [ORD-SUBSET]
  racy: false
  condition: {}

# Early completion

- name: request_done_before_origin_read
  kind: early-completion
  summary: >-
    The request of a Raccumulate of 1,024 elements or more completes before the origin buffer is
    read.
  clauses: [REQ-LOCAL]
  racy: false
  condition: {call: [raccumulate], count: "1024.."}

- name: request_done_before_result
  kind: early-completion
  summary: >-
    On a Win_create window the request of a Rget_accumulate completes before the result is written.
  clauses: [REQ-LOCAL]
  racy: false
  condition: {call: [rget_accumulate], window: [create]}

- name: flush_leaves_update_pending
  kind: early-completion
  summary: >-
    On a dynamic window Win_flush returns before the last non-fetching SUM reaches the target.
  clauses: [SYNC-FLUSH, REQ-FLUSH]
  racy: false
  condition: {op: [SUM], call: [accumulate, raccumulate], window: [dynamic], sync: [lock, lock_all]}

- name: flush_all_leaves_update_pending
  kind: early-completion
  summary: >-
    On a Win_allocate window Win_flush_all returns before the last non-fetching SUM reaches the
    target.
  clauses: [SYNC-FLUSH, REQ-FLUSH]
  racy: false
  condition:
    op: [SUM]
    call: [accumulate, raccumulate]
    window: [allocate]
    sync: [lock, lock_all]

- name: flush_local_before_origin_read
  kind: early-completion
  summary: >-
    A local flush returns before the origin buffer of an Accumulate of 1,024 elements or more is
    read.
  clauses: [SYNC-FLUSH]
  racy: false
  condition: {call: [accumulate], sync: [lock, lock_all], count: "1024.."}

- name: flush_local_before_result
  kind: early-completion
  summary: >-
    On a Win_create window a local flush returns before the result of a Get_accumulate is written.
  clauses: [SYNC-FLUSH]
  racy: false
  condition: {call: [get_accumulate], window: [create], sync: [lock, lock_all]}

# Locks

- name: exclusive_lock_is_shared
  kind: lock
  summary: On a Win_allocate window an exclusive lock is granted as a shared one.
  clauses: [SYNC-EXCLUSIVE]
  racy: true
  condition: {window: [allocate], sync: [lock]}

# Refusals, crashes and hangs

- name: fetch_and_op_refuses_complex
  kind: refusal
  summary: Fetch_and_op on C_LONG_DOUBLE_COMPLEX fails with ERR_TYPE.
  clauses: [FOP-FETCH, ACC-PREDEFINED-OP, ACC-REPLACE, GACC-NO-OP]
  racy: false
  condition: {datatype: [C_LONG_DOUBLE_COMPLEX], call: [fetch_and_op]}

- name: raccumulate_refuses_proc_null
  kind: refusal
  summary: Raccumulate to PROC_NULL fails with ERR_RANK.
  clauses: [ACC-PROC-NULL]
  racy: false
  condition: {call: [raccumulate], target: [proc_null]}

- name: empty_fetch_crashes
  kind: crash
  summary: Get_accumulate of no elements on a dynamic window dies of SIGSEGV.
  clauses: [ACC-COUNT-ZERO]
  racy: false
  condition: {call: [get_accumulate], window: [dynamic], count: "0"}

- name: darray_target_crashes
  kind: crash
  summary: Accumulate into a darray target dies of SIGSEGV.
  clauses: [ACC-DERIVED]
  racy: false
  condition: {call: [accumulate], layout: [darray]}

- name: long_pair_call_hangs
  kind: hang
  summary: MAXLOC on 2,048 LONG_DOUBLE_INT or more on a Win_allocate window never returns.
  clauses: [PROG-COMPLETE, ACC-PREDEFINED-OP, GACC-FETCH]
  racy: false
  condition: {op: [MAXLOC], datatype: [LONG_DOUBLE_INT], window: [allocate], count: "2048.."}

# Put and Get

- name: put_tail_skipped
  kind: tail
  summary: Put of SHORT skips what is left after whole blocks of 16 elements.
  clauses: [PUT-DATA]
  racy: false
  condition: {call: [put], datatype: [SHORT], count: "17.."}

- name: get_stops_after_chunk
  kind: tail
  summary: Get of INT on a dynamic window fetches only the first 2,048 elements.
  clauses: [GET-DATA]
  racy: false
  condition: {call: [get], datatype: [INT], window: [dynamic], count: "2049.."}

- name: rput_chunk_repeated
  kind: tail
  summary: Rput of 2INT on an allocated window sends its first 2,048 elements again and again.
  clauses: [PUT-DATA]
  racy: false
  condition: {call: [rput], datatype: [2INT], window: [allocate], count: "2049.."}

- name: rget_result_padded_to_word
  kind: stray-write
  summary: Rget of SIGNED_CHAR writes on to the end of a word.
  clauses: [ACC-FOOTPRINT]
  racy: false
  condition: {call: [rget], datatype: [SIGNED_CHAR]}

- name: put_origin_start_ignored
  kind: layout
  summary: Put ignores where an indexed origin starts.
  clauses: [PUT-GET-SIGNATURE]
  racy: false
  condition: {call: [put], layout: [indexed]}

- name: get_result_written_densely
  kind: layout
  summary: Get ignores the gaps of an hvector as its local buffer.
  clauses: [PUT-GET-SIGNATURE]
  racy: false
  condition: {call: [get], layout: [hvector]}

- name: rput_target_sorted
  kind: layout
  summary: Rput fills an hindexed target in the order of its addresses.
  clauses: [PUT-GET-SIGNATURE]
  racy: false
  condition: {call: [rput], layout: [hindexed]}

- name: rget_target_start_ignored
  kind: layout
  summary: Rget ignores where a subarray starts in the target.
  clauses: [PUT-GET-SIGNATURE]
  racy: false
  condition: {call: [rget], layout: [subarray]}

- name: put_pending_after_flush
  kind: early-completion
  summary: Under Win_lock on a dynamic window, a flush leaves a Put pending.
  clauses: [SYNC-FLUSH]
  racy: false
  condition: {call: [put], window: [dynamic], sync: [lock]}

- name: get_late_after_flush_local
  kind: early-completion
  summary: Under Win_lock_all on a Win_create window, a local flush returns before a Get's data is there.
  clauses: [SYNC-FLUSH]
  racy: false
  condition: {call: [get], window: [create], sync: [lock_all]}

- name: rput_done_before_origin_read
  kind: early-completion
  summary: The request of a long Rput completes before the origin buffer has been read.
  clauses: [REQ-LOCAL]
  racy: false
  condition: {call: [rput], count: "1024.."}

- name: rget_done_before_result
  kind: early-completion
  summary: On a Win_create window, Rget's request completes before its data is there.
  clauses: [REQ-LOCAL]
  racy: false
  condition: {call: [rget], window: [create]}

# Faults that need several things at once

- name: long_request_prod_loses_last
  kind: tail
  summary: A Raccumulate of PROD on 1,000 UNSIGNED_LONG or more skips the last on a dynamic window.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [PROD], datatype: [UNSIGNED_LONG], call: [raccumulate], window: [dynamic], count: "1000.."}

- name: started_bxor_applied_twice
  kind: arithmetic
  summary: Under post and start, BXOR on BYTE is applied twice on a Win_allocate window.
  clauses: [ACC-PREDEFINED-OP, SYNC-PSCW]
  racy: false
  condition: {op: [BXOR], datatype: [BYTE], window: [allocate], sync: [pscw]}

- name: request_min_fetches_new_value
  kind: fetch
  summary: Rget_accumulate with MIN on FLOAT fetches the value after the update on a shared window.
  clauses: [GACC-FETCH]
  racy: false
  condition: {op: [MIN], datatype: [FLOAT], call: [rget_accumulate], window: [shared]}

- name: int_entry_lor_acts_as_land
  kind: truth
  summary: Through the entry points with int counts, LOR on UINT16_T computes LAND.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [LOR], datatype: [UINT16_T], entry: [int], call: [accumulate, raccumulate]}

- name: subarray_origin_start_ignored
  kind: layout
  summary: On a dynamic window, a subarray of DOUBLE is read from the corner of the whole origin array.
  clauses: [ACC-DERIVED]
  racy: false
  condition: {datatype: [DOUBLE], window: [dynamic], layout: [subarray], call: [accumulate, raccumulate, get_accumulate, rget_accumulate]}

- name: long_darray_result_written_densely
  kind: layout
  summary: On a Win_create window, a darray result of 1,000 elements or more is written as though it had no gaps.
  clauses: [ACC-DERIVED, ACC-FOOTPRINT, GACC-FETCH]
  racy: false
  condition: {call: [get_accumulate, rget_accumulate], window: [create], layout: [darray], count: "1000.."}

- name: short_sum_unlocked
  kind: lost-update
  summary: SUM on INT16_T is a plain load and store on a shared window.
  clauses: [ATOM-ELEMENT]
  racy: true
  condition: {op: [SUM], datatype: [INT16_T], window: [shared]}

- name: wide_cas_unlocked
  kind: lost-update
  summary: Compare_and_swap on UINT64_T is a plain load and store on a Win_allocate window.
  clauses: [ATOM-ELEMENT, CAS-SWAP]
  racy: true
  condition: {call: [compare_and_swap], datatype: [UINT64_T], window: [allocate]}

- name: max_int32_tail_skipped
  kind: tail
  summary: MAX on 65 to 1,000 INT32_T skips the elements after the last whole block of 64.
  clauses: [ACC-PREDEFINED-OP]
  racy: false
  condition: {op: [MAX], datatype: [INT32_T], count: "65..1000"}

- name: started_put_loses_last
  kind: tail
  summary: Under post and start, a Put of several DOUBLE to a shared window skips the last.
  clauses: [PUT-DATA, SYNC-PSCW]
  racy: false
  condition: {call: [put], datatype: [DOUBLE], window: [shared], sync: [pscw], count: "2.."}
