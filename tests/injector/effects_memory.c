/* Updates that the injector computes itself, outside the library's lock.
 *
 * Direct loads and stores rely on two habits of MPICH: opening an epoch waits until access is
 * allowed, and operations on shared memory are applied before their call returns. */
#include "effects.h"

#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Turns one target element into its new value. */
typedef void combiner(const struct transfer *transfer, const void *operand, void *value);

/* The address is NULL if loads and stores cannot reach the elements. */
static struct buffer map_target(const struct transfer *transfer)
{
    char *segment = segment_address(transfer->window, transfer->rank);
    if (!segment || !fits_in_window(transfer))
        return (struct buffer){NULL, NULL};
    MPI_Aint unit = transfer->window->segments[transfer->rank].disp_unit;
    return (struct buffer){segment + transfer->disp * unit, transfer->target_offsets};
}

/* Delivers the old values and replaces them with the new. Returns whether to store those. */
static bool fetch_and_combine(const struct transfer *transfer, char *values)
{
    if (transfer->result.offsets)
        scatter(transfer->result, values, transfer);
    if (transfer->compare && memcmp(transfer->compare, values, transfer->element.size) != 0)
        return false;
    if (transfer->op == MPI_REPLACE)
        memcpy(values, transfer->operands, transfer->count * transfer->element.extent);
    else
        PMPI_Reduce_local(transfer->operands, values, transfer->count, transfer->element.type,
                          transfer->op);
    return true;
}

static int issue_and_flush(const struct transfer *transfer)
{
    int error = issue(transfer);
    return error ? error : PMPI_Win_flush(transfer->rank, transfer->window->handle);
}

static int update_by_round_trips(const struct transfer *transfer, char *values)
{
    struct transfer read = *transfer, write = *transfer;
    read.compare = write.compare = NULL;
    read.op = MPI_NO_OP;
    read.result.address = values;
    read.result.offsets =
        element_offsets(transfer->count, transfer->element.type, &transfer->element);
    write.op = MPI_REPLACE;
    write.operands = values;
    write.result.offsets = NULL;

    /* Earlier calls must have landed, even on a window that promises no order. */
    int error = PMPI_Win_flush(transfer->rank, transfer->window->handle);
    if (!error)
        error = issue_and_flush(&read);
    if (!error && fetch_and_combine(transfer, values))
        error = issue_and_flush(&write);
    free(read.result.offsets);
    return error;
}

int add_with_processor_atomic(struct transfer *transfer)
{
    struct buffer target = map_target(transfer);
    if (!target.address)
        return issue(transfer);
    int64_t operand;
    memcpy(&operand, transfer->operands, sizeof operand);
    int64_t old = atomic_fetch_add((_Atomic int64_t *)element_at(target, 0), operand);
    scatter(transfer->result, (char *)&old, transfer);
    return MPI_SUCCESS;
}

int update_unlocked(struct transfer *transfer)
{
    int error = MPI_SUCCESS;
    char *values = allocate_zeroed(transfer->count, transfer->element.extent);
    struct buffer target = map_target(transfer);
    if (target.address) {
        gather(values, target, transfer);
        if (fetch_and_combine(transfer, values))
            scatter(target, values, transfer);
    } else if (transfer->window->epoch & PASSIVE) {
        error = update_by_round_trips(transfer, values);
    } else {
        error = issue(transfer);
    }
    free(values);
    return error;
}

#define DEFINE_ATOMIC_UPDATE(name, Word)                                                      \
    static void name(const struct transfer *transfer, size_t index, Word *word,               \
                     combiner *combine)                                                       \
    {                                                                                         \
        Word before = __atomic_load_n(word, __ATOMIC_SEQ_CST), after;                         \
        do {                                                                                  \
            after = before;                                                                   \
            combine(transfer, operand_at(transfer, index), &after);                           \
        } while (!__atomic_compare_exchange_n(word, &before, after, false, __ATOMIC_SEQ_CST,  \
                                              __ATOMIC_SEQ_CST));                             \
        if (transfer->result.offsets)                                                         \
            memcpy(element_at(transfer->result, index), &before, sizeof before);              \
    }

DEFINE_ATOMIC_UPDATE(update_4_bytes, uint32_t)
DEFINE_ATOMIC_UPDATE(update_8_bytes, uint64_t)

/* For elements of four or eight bytes. Atomic only against other calls that come here. */
static int update_atomically(const struct transfer *transfer, combiner *combine)
{
    struct buffer target = map_target(transfer);
    if (!target.address)
        return issue(transfer);
    for (size_t i = 0; i < transfer->count; i++) {
        if (transfer->element.size == 4)
            update_4_bytes(transfer, i, (uint32_t *)element_at(target, i), combine);
        else
            update_8_bytes(transfer, i, (uint64_t *)element_at(target, i), combine);
    }
    return MPI_SUCCESS;
}

static void combine_correctly(const struct transfer *transfer, const void *operand, void *value)
{
    PMPI_Reduce_local(operand, value, 1, transfer->element.type, transfer->op);
}

/* For shared windows. Each path is atomic against itself, but neither against the other. */
int use_atomics_or_lock(struct transfer *transfer)
{
    if (transfer->element.size != 4 && transfer->element.size != 8)
        return issue(transfer);
    if (transfer->count == 1)
        return update_atomically(transfer, combine_correctly);
    while (atomic_flag_test_and_set(transfer->window->lock))
        sched_yield();
    int error = update_unlocked(transfer);
    atomic_flag_clear(transfer->window->lock);
    return error;
}

static void maxloc_to_larger_index(const struct transfer *transfer, const void *operand,
                                   void *value)
{
    (void)transfer;
    struct {
        int value, index;
    } offered, held;
    memcpy(&offered, operand, sizeof offered);
    memcpy(&held, value, sizeof held);
    if (offered.value > held.value || (offered.value == held.value && offered.index > held.index))
        memcpy(value, &offered, sizeof offered);
}

/* For MAXLOC on 2INT. */
int tie_to_larger_index(struct transfer *transfer)
{
    return update_atomically(transfer, maxloc_to_larger_index);
}

static void minloc_by_value_alone(const struct transfer *transfer, const void *operand, void *value)
{
    float offered, held;
    memcpy(&offered, operand, sizeof offered);
    memcpy(&held, value, sizeof held);
    if (offered < held)
        memcpy(value, operand, transfer->element.size);
}

/* For MINLOC on FLOAT_INT. */
int tie_to_target(struct transfer *transfer)
{
    return update_atomically(transfer, minloc_by_value_alone);
}

/* For one-byte elements. The library updates them, while the other bytes of the words that they
 * lie in are loaded before and stored back after. */
int rewrite_neighbours(struct transfer *transfer)
{
    enum { WORD = 4 };
    enum role { UNTOUCHED, NEIGHBOUR, ELEMENT };

    struct buffer target = map_target(transfer);
    if (!target.address)
        return issue(transfer);
    char *segment = segment_address(transfer->window, transfer->rank);
    MPI_Aint start = target.address - segment;
    MPI_Aint first = (start + lowest_offset(target.offsets, transfer->count)) / WORD * WORD;
    MPI_Aint end = (start + highest_offset(target.offsets, transfer->count)) / WORD * WORD + WORD;
    MPI_Aint segment_size = transfer->window->segments[transfer->rank].size;
    MPI_Aint length = (end < segment_size ? end : segment_size) - first;

    char *roles = allocate_zeroed(end - first, 1);
    for (size_t i = 0; i < transfer->count; i++)
        memset(roles + (start + target.offsets[i] - first) / WORD * WORD, NEIGHBOUR, WORD);
    for (size_t i = 0; i < transfer->count; i++)
        roles[start + target.offsets[i] - first] = ELEMENT;

    char *loaded = duplicate(segment + first, length);
    int error = issue(transfer);
    for (MPI_Aint byte = 0; byte < length; byte++)
        if (roles[byte] == NEIGHBOUR)
            segment[first + byte] = loaded[byte];
    free(loaded);
    free(roles);
    return error;
}

/* The shortest way to get it wrong: the library's own loop on the target's memory, with no lock around it. */
int update_in_place(const struct call *call)
{
    struct window *window = find_window(call->win);
    MPI_Datatype type = dissect(call->target.type).element_type;
    bool plain = call->target.type == type && call->origin.type == type &&
                 (!call->result.address || call->result.type == type);
    if (plain) {
        char *target = segment_address(window, call->rank) +
                       call->disp * window->segments[call->rank].disp_unit;
        struct element element = describe_element(type);
        size_t bytes = (call->target.count - 1) * element.extent + element.span;
        char *old = call->result.address ? memcpy((void *)call->result.address, target, bytes) : target;
        if (call->op != MPI_REPLACE)
            PMPI_Reduce_local(call->origin.address, target, call->target.count, type, call->op);
        else if (!call->compare || memcmp(call->compare, old, bytes) == 0)
            memcpy(target, call->origin.address, bytes);
    } else {
        struct transfer *transfer = flatten(call, window, NULL);
        update_unlocked(transfer);
        free_transfer(transfer);
    }
    if (call->request)
        *call->request = completed_request();
    return MPI_SUCCESS;
}
