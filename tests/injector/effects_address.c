/* Elements that are skipped, misplaced or written without cause. A stray access stays inside the
 * window, or next to the program's buffer, so that it spoils this call and not the heap. */
#include "effects.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = 4 };

static int update_only_first(const struct transfer *transfer, size_t count)
{
    struct transfer head = slice(transfer, 0, count);
    struct transfer tail = slice(transfer, count, transfer->count - count);
    int error = issue(&head);
    return error ? error : skip_update(&tail);
}

int skip_last_element(struct transfer *transfer)
{
    return update_only_first(transfer, transfer->count - 1);
}

int skip_partial_block(struct transfer *transfer)
{
    return update_only_first(transfer, transfer->count - transfer->count % transfer->fault->limit);
}

static bool starts_segment(const struct transfer *transfer, size_t index)
{
    const MPI_Aint *offsets = transfer->target_offsets;
    return index == 0 || offsets[index] != offsets[index - 1] + transfer->element.extent;
}

int skip_segments_past_limit(struct transfer *transfer)
{
    size_t segments = 0;
    for (size_t i = 0; i < transfer->count; i++)
        if (starts_segment(transfer, i) && ++segments > transfer->fault->limit)
            return update_only_first(transfer, i);
    return issue(transfer);
}

int repeat_first_chunk(struct transfer *transfer)
{
    size_t chunk = transfer->fault->limit;
    for (size_t i = chunk; i < transfer->count; i++)
        memcpy(operand_at(transfer, i), operand_at(transfer, i % chunk), transfer->element.extent);
    return issue(transfer);
}

int fetch_first_chunk_only(struct transfer *transfer)
{
    size_t chunk = transfer->fault->limit;
    struct transfer head = slice(transfer, 0, chunk);
    struct transfer tail = slice(transfer, chunk, transfer->count - chunk);
    tail.result.offsets = NULL;
    int error = issue(&head);
    return error ? error : issue(&tail);
}

static void shift(MPI_Aint *offsets, size_t count, MPI_Aint bytes)
{
    for (size_t i = 0; i < count; i++)
        offsets[i] += bytes;
}

static void ignore_start(MPI_Aint *offsets, size_t count)
{
    MPI_Aint start = lowest_offset(offsets, count);
    if (start > 0)
        shift(offsets, count, -start);
}

int ignore_origin_start(struct transfer *transfer)
{
    if (transfer->origin.address != MPI_BOTTOM) {
        ignore_start(transfer->origin.offsets, transfer->count);
        gather(transfer->operands, transfer->origin, transfer);
    }
    return issue(transfer);
}

int ignore_target_start(struct transfer *transfer)
{
    ignore_start(transfer->target_offsets, transfer->count);
    return issue(transfer);
}

static void close_gaps(MPI_Aint *offsets, const struct transfer *transfer)
{
    MPI_Aint first = lowest_offset(offsets, transfer->count);
    MPI_Aint last = highest_offset(offsets, transfer->count);
    /* An origin type may name an element twice, and then spans less than its dense form. */
    for (size_t i = 0; i < transfer->count; i++) {
        MPI_Aint dense = first + i * transfer->element.extent;
        offsets[i] = dense < last ? dense : last;
    }
}

int close_origin_gaps(struct transfer *transfer)
{
    close_gaps(transfer->origin.offsets, transfer);
    gather(transfer->operands, transfer->origin, transfer);
    return issue(transfer);
}

int close_target_gaps(struct transfer *transfer)
{
    close_gaps(transfer->target_offsets, transfer);
    return issue(transfer);
}

int close_result_gaps(struct transfer *transfer)
{
    close_gaps(transfer->result.offsets, transfer);
    return issue(transfer);
}

static int compare_offsets(const void *left, const void *right)
{
    MPI_Aint a = *(const MPI_Aint *)left, b = *(const MPI_Aint *)right;
    return (a > b) - (a < b);
}

int sort_target(struct transfer *transfer)
{
    qsort(transfer->target_offsets, transfer->count, sizeof(MPI_Aint), compare_offsets);
    return issue(transfer);
}

static int issue_with_disp_unit(struct transfer *transfer, MPI_Aint wrong_unit)
{
    MPI_Aint unit = transfer->window->segments[transfer->rank].disp_unit;
    MPI_Aint bytes = transfer->disp * wrong_unit;
    transfer->disp = bytes / unit;
    shift(transfer->target_offsets, transfer->count, bytes % unit);
    return fits_in_window(transfer) ? issue(transfer) : MPI_SUCCESS;
}

int use_own_disp_unit(struct transfer *transfer)
{
    const struct window *window = transfer->window;
    return issue_with_disp_unit(transfer, window->segments[window->rank].disp_unit);
}

int take_disp_as_bytes(struct transfer *transfer)
{
    return issue_with_disp_unit(transfer, 1);
}

static struct transfer stray_element(const struct transfer *transfer, MPI_Aint *offset)
{
    struct transfer stray = slice(transfer, 0, 1);
    stray.target_offsets = offset;
    stray.result.offsets = NULL;
    return stray;
}

/* For two-byte elements. */
int pad_target_to_word(struct transfer *transfer)
{
    MPI_Aint end = highest_offset(transfer->target_offsets, transfer->count) + WORD / 2;
    struct transfer stray = stray_element(transfer, &end);
    int error = issue(transfer);
    if (error || transfer->count % 2 == 0 || !fits_in_window(&stray))
        return error;
    return store_zero(&stray);
}

int clear_first_target_gap(struct transfer *transfer)
{
    int error = issue(transfer);
    MPI_Aint *offsets = transfer->target_offsets, extent = transfer->element.extent;
    qsort(offsets, transfer->count, sizeof *offsets, compare_offsets);
    for (size_t i = 1; !error && i < transfer->count; i++) {
        MPI_Aint gap = offsets[i - 1] + extent;
        if (offsets[i] >= gap + extent) {
            struct transfer stray = stray_element(transfer, &gap);
            return store_zero(&stray);
        }
    }
    return error;
}

int pad_result_to_word(struct transfer *transfer)
{
    char *end = element_at(transfer->result, transfer->count - 1) + transfer->element.size;
    memset(end, 0, -(uintptr_t)end % WORD);
    return issue(transfer);
}

int byte_swap_origin(struct transfer *transfer)
{
    MPI_Aint size = transfer->element.size;
    for (size_t i = 0; i < transfer->count; i++)
        for (MPI_Aint byte = 0; byte < size; byte++)
            element_at(transfer->origin, i)[byte] = operand_at(transfer, i)[size - 1 - byte];
    return issue(transfer);
}
