/* Wrong arithmetic and wrong fetches. Each rewrites the call and lets the library make it, so
 * it works in every kind of epoch and window. */
#include "effects.h"

#include <stdlib.h>
#include <string.h>

int use_wrong_op(struct transfer *transfer)
{
    transfer->op = transfer->fault->wrong_op;
    return issue(transfer);
}

int skip_update(struct transfer *transfer)
{
    transfer->op = MPI_NO_OP;
    return issue(transfer);
}

static struct transfer without_fetch(const struct transfer *transfer)
{
    struct transfer update = *transfer;
    update.result.offsets = NULL;
    return update;
}

int apply_twice(struct transfer *transfer)
{
    struct transfer again = without_fetch(transfer);
    int error = issue(transfer);
    return error ? error : issue(&again);
}

/* Issues only the part of each element that starts at `offset` and has the given type. */
static int issue_field(const struct transfer *whole, MPI_Datatype type, MPI_Aint offset)
{
    struct transfer field = *whole;
    field.element = describe_element(type);
    field.result.address = (char *)((MPI_Aint)whole->result.address + offset);
    field.operands = allocate_zeroed(whole->count, field.element.extent);
    field.target_offsets = allocate_zeroed(whole->count, sizeof(MPI_Aint));
    for (size_t i = 0; i < whole->count; i++) {
        memcpy(operand_at(&field, i), operand_at(whole, i) + offset, field.element.size);
        field.target_offsets[i] = whole->target_offsets[i] + offset;
    }
    int error = issue(&field);
    free(field.operands);
    free(field.target_offsets);
    return error;
}

/* One field reinterprets the element. Two split it, each atomic only by itself. */
int operate_on_fields(struct transfer *transfer)
{
    const MPI_Datatype *fields = transfer->fault->fields;
    int error = issue_field(transfer, fields[0], 0);
    if (error || !fields[1])
        return error;
    return issue_field(transfer, fields[1], transfer->element.span - data_bytes(1, fields[1]));
}

int round_operands_to_double(struct transfer *transfer)
{
    long double *operands = (long double *)transfer->operands;
    for (size_t i = 0; i < transfer->count; i++)
        operands[i] = (double)operands[i];
    return issue(transfer);
}

/* Keeps the low `limit` bytes of each operand, and extends their sign. */
int truncate_operands(struct transfer *transfer)
{
    size_t kept = transfer->fault->limit;
    for (size_t i = 0; i < transfer->count; i++) {
        char *operand = operand_at(transfer, i);
        memset(operand + kept, operand[kept - 1] & 0x80 ? 0xff : 0, transfer->element.size - kept);
    }
    return issue(transfer);
}

int swap_low_half(struct transfer *transfer)
{
    int error = issue_field(transfer, MPI_INT32_T, 0);
    transfer->compare = NULL;
    transfer->op = MPI_NO_OP;
    return error ? error : issue_field(transfer, MPI_INT32_T, 4);
}

int swap_unconditionally(struct transfer *transfer)
{
    transfer->compare = NULL;
    return issue(transfer);
}

int fetch_new_value(struct transfer *transfer)
{
    struct transfer update = without_fetch(transfer);
    int error = issue(&update);
    return error ? error : skip_update(transfer);
}

int fetch_operand(struct transfer *transfer)
{
    scatter(transfer->result, transfer->operands, transfer);
    struct transfer update = without_fetch(transfer);
    return issue(&update);
}

int store_zero(struct transfer *transfer)
{
    memset(transfer->operands, 0, transfer->count * transfer->element.extent);
    transfer->op = MPI_REPLACE;
    return issue(transfer);
}
