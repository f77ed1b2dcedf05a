/* Transfers that are held back, and the generalized requests that stand for them. */
#include "injector.h"

#include <pthread.h>
#include <stdlib.h>

struct held {
    struct held *next;
    struct transfer *transfer;
    MPI_Datatype target_type; /* only compared: the program may have freed it */
    MPI_Request request;      /* REQUEST_NULL unless one is waiting for the transfer */
};

enum fate { KEEP, RELEASE, DROP };

static struct held *queue;
static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
/* Lowered only once a transfer is with the library, so that no thread's flush can miss it. */
static _Atomic int queue_length;

static int report_empty_status(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    PMPI_Status_set_cancelled(status, 0);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int ignore_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static MPI_Request pending_request(void)
{
    MPI_Request request;
    PMPI_Grequest_start(report_empty_status, free_nothing, ignore_cancel, NULL, &request);
    return request;
}

MPI_Request completed_request(void)
{
    MPI_Request request = pending_request();
    PMPI_Grequest_complete(request);
    return request;
}

static const struct deferral *deferral_of(const struct held *held)
{
    return held->transfer->fault->deferral;
}

void hold(struct transfer *transfer, const struct call *call)
{
    struct held *held = allocate_zeroed(1, sizeof *held);
    *held = (struct held){NULL, transfer, call->target.type, MPI_REQUEST_NULL};
    if (call->request && (deferral_of(held)->missed_by & BY_REQUEST))
        *call->request = completed_request();
    else if (call->request)
        *call->request = held->request = pending_request();

    pthread_mutex_lock(&queue_mutex);
    struct held **end = &queue;
    while (*end)
        end = &(*end)->next;
    *end = held;
    queue_length++;
    pthread_mutex_unlock(&queue_mutex);
}

/* The call has long returned, so an error can only reach the window's handler. */
static void release(const struct held *held)
{
    struct transfer *transfer = held->transfer;
    if (deferral_of(held)->reads_origin_late)
        gather(transfer->operands, transfer->origin, transfer);
    issue(transfer);
    if (held->request != MPI_REQUEST_NULL) {
        PMPI_Win_flush_local(transfer->rank, transfer->window->handle);
        PMPI_Grequest_complete(held->request);
    }
}

static void sweep(enum fate (*decide)(const struct held *, void *event), void *event)
{
    if (queue_length == 0)
        return;
    pthread_mutex_lock(&queue_mutex);
    for (struct held **link = &queue; *link;) {
        struct held *held = *link;
        enum fate fate = decide(held, event);
        if (fate == KEEP) {
            link = &held->next;
            continue;
        }
        if (fate == RELEASE)
            release(held);
        *link = held->next;
        free_transfer(held->transfer);
        free(held);
        queue_length--;
    }
    pthread_mutex_unlock(&queue_mutex);
}

struct later_call {
    const struct call *call;
    bool overtakes;
};

static enum fate on_later_call(const struct held *held, void *event)
{
    struct later_call *later = event;
    if (held->transfer->window->handle != later->call->win ||
        held->transfer->rank != later->call->rank)
        return KEEP;
    if (!deferral_of(held)->overtaken_by || !deferral_of(held)->overtaken_by(later->call))
        return RELEASE;
    later->overtakes = true;
    return KEEP;
}

bool release_ahead_of(const struct call *later)
{
    struct later_call event = {later, false};
    sweep(on_later_call, &event);
    return event.overtakes;
}

struct synchronization {
    const struct window *window;
    int target;
    enum completion completion;
};

static enum fate on_synchronization(const struct held *held, void *event)
{
    const struct synchronization *sync = event;
    bool covered = held->transfer->window == sync->window &&
                   (sync->target == EVERY_TARGET || sync->target == held->transfer->rank);
    return covered && !(deferral_of(held)->missed_by & sync->completion) ? RELEASE : KEEP;
}

void release_on_completion(const struct window *window, int target, enum completion completion)
{
    sweep(on_synchronization, &(struct synchronization){window, target, completion});
}

struct awaited {
    int count;
    const MPI_Request *requests;
};

static enum fate on_wait(const struct held *held, void *event)
{
    const struct awaited *awaited = event;
    if (held->request != MPI_REQUEST_NULL)
        for (int i = 0; i < awaited->count; i++)
            if (awaited->requests[i] == held->request)
                return RELEASE;
    return KEEP;
}

void release_for_requests(int count, const MPI_Request requests[])
{
    sweep(on_wait, &(struct awaited){count, requests});
}

static enum fate on_type_free(const struct held *held, void *event)
{
    const MPI_Datatype *type = event;
    return deferral_of(held)->lost_with_target_type && held->target_type == *type ? DROP : KEEP;
}

void drop_users_of_type(MPI_Datatype type)
{
    sweep(on_type_free, &type);
}
