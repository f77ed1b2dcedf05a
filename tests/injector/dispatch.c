/* Sends a call to the fault that it triggers. */
#include "injector.h"

static int apply_effect(struct transfer *transfer, const struct call *call)
{
    int error = transfer->fault->effect(transfer);
    free_transfer(transfer);
    if (error != MPI_SUCCESS || !call->request)
        return error;

    /* An effect may issue several operations, and no one request of the library covers them.
     * Request calls belong to passive epochs, where a flush is allowed. */
    struct scratch *scratch = detach_scratch(find_window(call->win), call->rank);
    error = PMPI_Win_flush_local(call->rank, call->win);
    free_scratch(scratch);
    *call->request = completed_request();
    return error;
}

bool intercept(const struct call *call, int *error)
{
    struct window *window = find_window(call->win);
    if (!window)
        return false;

    bool overtakes = (call->kind & ATOMIC) && release_ahead_of(call);
    const struct fault *fault = triggered_fault(call, window);
    if (call->kind & ATOMIC)
        note_call(window, call);
    window->history.has_put |= call->kind == PUT;
    if (!fault || (fault->deferral && overtakes))
        return false;
    if (fault->instead) {
        *error = fault->instead(call);
        return true;
    }

    struct transfer *transfer = flatten(call, window, fault);
    if (!transfer)
        return false;
    if (fault->deferral) {
        hold(transfer, call);
        *error = MPI_SUCCESS;
    } else {
        *error = apply_effect(transfer, call);
    }
    return true;
}
