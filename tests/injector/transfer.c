/* Turns a call into a list of elements, and such a list back into a call. A transfer holds no
 * derived datatype, so the program may free its own at any time. */
#include "injector.h"

#include <stdlib.h>

static bool flatten_buffer(struct buffer *buffer, struct argument argument,
                           const struct transfer *transfer)
{
    MPI_Count expected = transfer->count * transfer->element.size;
    if (data_bytes(argument.count, argument.type) != expected)
        return false;
    buffer->address = (char *)argument.address;
    buffer->offsets = element_offsets(argument.count, argument.type, &transfer->element);
    return buffer->offsets != NULL;
}

struct transfer *flatten(const struct call *call, struct window *window, const struct fault *fault)
{
    struct element element = describe_element(dissect(call->target.type).element_type);
    struct transfer *transfer = allocate_zeroed(1, sizeof *transfer);
    *transfer = (struct transfer){
        .fault = fault,
        .window = window,
        .rank = call->rank,
        .disp = call->disp,
        .op = call->op,
        .element = element,
        .count = data_bytes(call->target.count, call->target.type) / element.size,
        .target_offsets = element_offsets(call->target.count, call->target.type, &element),
        .compare = call->compare,
    };
    bool updates = call->op != MPI_NO_OP, fetches = !(call->kind & (NON_FETCHING | PUT | RPUT));
    if (!transfer->target_offsets ||
        (updates && !flatten_buffer(&transfer->origin, call->origin, transfer)) ||
        (fetches && !flatten_buffer(&transfer->result, call->result, transfer))) {
        free_transfer(transfer);
        return NULL;
    }
    transfer->operands = allocate_zeroed(transfer->count, element.extent);
    if (updates)
        gather(transfer->operands, transfer->origin, transfer);
    return transfer;
}

void free_transfer(struct transfer *transfer)
{
    free(transfer->origin.offsets);
    free(transfer->result.offsets);
    free(transfer->target_offsets);
    free(transfer->operands);
    free(transfer);
}

/* Integer arithmetic, because the address may be MPI_BOTTOM. */
char *element_at(struct buffer buffer, size_t index)
{
    return (char *)((MPI_Aint)buffer.address + buffer.offsets[index]);
}

char *operand_at(const struct transfer *transfer, size_t index)
{
    return transfer->operands + index * transfer->element.extent;
}

void gather(char *dense, struct buffer from, const struct transfer *transfer)
{
    for (size_t i = 0; i < transfer->count; i++)
        copy_element(dense + i * transfer->element.extent, element_at(from, i), &transfer->element);
}

void scatter(struct buffer to, const char *dense, const struct transfer *transfer)
{
    for (size_t i = 0; i < transfer->count; i++)
        copy_element(element_at(to, i), dense + i * transfer->element.extent, &transfer->element);
}

struct transfer slice(const struct transfer *transfer, size_t first, size_t count)
{
    struct transfer view = *transfer;
    view.count = count;
    view.operands = operand_at(transfer, first);
    view.target_offsets += first;
    if (view.origin.offsets)
        view.origin.offsets += first;
    if (view.result.offsets)
        view.result.offsets += first;
    return view;
}

/* Never true on a dynamic window, whose attached regions are unknown. */
bool fits_in_window(const struct transfer *transfer)
{
    struct segment segment = transfer->window->segments[transfer->rank];
    MPI_Aint start = transfer->disp * segment.disp_unit;
    MPI_Aint first = start + lowest_offset(transfer->target_offsets, transfer->count);
    MPI_Aint last = start + highest_offset(transfer->target_offsets, transfer->count);
    return first >= 0 && last + transfer->element.span <= segment.size;
}

struct layout {
    int count;
    MPI_Datatype type;
};

/* Uses the predefined type where it can, to keep the library on the path it would have taken. */
static struct layout build_layout(const MPI_Aint *offsets, MPI_Aint base,
                                  const struct transfer *transfer)
{
    struct layout layout = {transfer->count, transfer->element.type};
    int *lengths = allocate_zeroed(transfer->count, sizeof *lengths);
    MPI_Aint *starts = allocate_zeroed(transfer->count, sizeof *starts);
    int blocks = 0;
    for (size_t i = 0; i < transfer->count; i++) {
        if (i == 0 || offsets[i] != offsets[i - 1] + transfer->element.extent)
            starts[blocks++] = offsets[i] - base;
        lengths[blocks - 1]++;
    }
    if (blocks > 1 || starts[0] != 0) {
        layout.count = 1;
        PMPI_Type_create_hindexed(blocks, lengths, starts, transfer->element.type, &layout.type);
        PMPI_Type_commit(&layout.type);
    }
    free(lengths);
    free(starts);
    return layout;
}

static void free_layout(struct layout layout, const struct transfer *transfer)
{
    if (layout.type != transfer->element.type)
        PMPI_Type_free(&layout.type);
}

static int issue_swap(const struct transfer *transfer, const char *operand)
{
    char *compare = duplicate(transfer->compare, transfer->element.size);
    int error = PMPI_Compare_and_swap(operand, compare, element_at(transfer->result, 0),
                                      transfer->element.type, transfer->rank, transfer->disp,
                                      transfer->window->handle);
    keep_scratch(transfer->window, transfer->rank, compare);
    return error;
}

static int issue_operator(const struct transfer *transfer, const char *operands)
{
    int error;
    struct layout target = build_layout(transfer->target_offsets, 0, transfer);
    if (transfer->result.offsets) {
        const MPI_Aint *offsets = transfer->result.offsets;
        struct layout result = build_layout(offsets, offsets[0], transfer);
        error = PMPI_Get_accumulate(operands, transfer->count, transfer->element.type,
                                    element_at(transfer->result, 0), result.count, result.type,
                                    transfer->rank, transfer->disp, target.count, target.type,
                                    transfer->op, transfer->window->handle);
        free_layout(result, transfer);
    } else {
        error = PMPI_Accumulate(operands, transfer->count, transfer->element.type, transfer->rank,
                                transfer->disp, target.count, target.type, transfer->op,
                                transfer->window->handle);
    }
    free_layout(target, transfer);
    return error;
}

int issue(const struct transfer *transfer)
{
    if (transfer->count == 0 || (transfer->op == MPI_NO_OP && !transfer->result.offsets))
        return MPI_SUCCESS;
    char *operands = duplicate(transfer->operands, transfer->count * transfer->element.extent);
    int error =
        transfer->compare ? issue_swap(transfer, operands) : issue_operator(transfer, operands);
    keep_scratch(transfer->window, transfer->rank, operands);
    return error;
}
