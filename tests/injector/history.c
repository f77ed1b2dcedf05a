/* What a process has done with each window, for the faults that depend on it. */
#include "injector.h"

static atomic_int locked_windows[DYNAMIC + 1]; /* by kind */

void note_epoch(struct window *window, enum epoch epoch)
{
    struct history *history = &window->history;
    if (history->locks == 0) {
        history->previous_epoch = window->epoch;
        history->targets = history->calls = 0;
        history->has_put = history->flushed_local_all = history->nocheck_after_plain = false;
        history->latest.kind = 0;
        history->thread_flushed = false;
    }
    window->epoch = epoch;
}

void note_call(struct window *window, const struct call *call)
{
    struct history *history = &window->history;
    history->targets |= call->rank < 0 ? 0 : 1u << call->rank % 32;
    history->calls++;
    history->latest.kind = call->kind;
    history->latest.op = call->op;
    history->latest.disp = call->disp;
    history->latest.flushed = false;
}

void note_locks(struct window *window, int change)
{
    window->history.locks += change;
    locked_windows[window->kind] += change;
}

unsigned locked_kinds(void)
{
    unsigned kinds = 0;
    for (unsigned kind = CREATE; kind <= DYNAMIC; kind *= 2)
        kinds |= locked_windows[kind] ? kind : 0;
    return kinds;
}
