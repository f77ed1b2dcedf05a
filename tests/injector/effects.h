/* The ways in which a triggered call can go wrong. Those that split an integer assume a
 * little-endian machine. */
#ifndef EFFECTS_H
#define EFFECTS_H

#include "injector.h"

#pragma GCC visibility push(hidden)

typedef int effect(struct transfer *transfer);

/* effects_value.c */
effect use_wrong_op, skip_update, apply_twice, operate_on_fields, round_operands_to_double,
    truncate_operands, swap_low_half, swap_unconditionally, fetch_new_value, fetch_operand,
    store_zero;

/* effects_address.c */
effect skip_last_element, skip_partial_block, skip_segments_past_limit, repeat_first_chunk,
    fetch_first_chunk_only, ignore_origin_start, ignore_target_start, close_origin_gaps,
    close_target_gaps, close_result_gaps, sort_target, use_own_disp_unit, take_disp_as_bytes,
    pad_target_to_word, clear_first_target_gap, pad_result_to_word, byte_swap_origin;

/* effects_memory.c */
effect update_unlocked, use_atomics_or_lock, rewrite_neighbours, tie_to_larger_index, tie_to_target,
    add_with_processor_atomic;
int update_in_place(const struct call *call);

/* effects_control.c */
extern const struct deferral passed_by_reads, passed_by_writes, passed_by_small_calls,
    passed_by_predefined_types, origin_read_after_request, result_written_after_request,
    origin_read_after_flush_local, result_written_after_flush_local, pending_after_flush,
    pending_after_flush_all, lost_when_type_is_freed;
int do_nothing(const struct call *call);
int refuse_type(const struct call *call);
int refuse_rank(const struct call *call);
int crash(const struct call *call);
int hang(const struct call *call);

#pragma GCC visibility pop

#endif
