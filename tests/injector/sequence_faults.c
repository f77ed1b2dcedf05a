/* Faults that only a sequence of steps can meet. sequence_faults.yaml describes them, in the same order. */
#include "effects.h"

#define CONDITION(name, holds)                                                                 \
    static bool name(const struct history *history, const struct call *call)                   \
    {                                                                                          \
        (void)history, (void)call;                                                             \
        return holds;                                                                          \
    }

CONDITION(has_other_target, history->targets & ~(1u << call->rank % 32))
CONDITION(holds_two_locks, history->locks > 1)
CONDITION(was_not_in_last_group,
          history->previous_group && !(history->previous_group & 1u << call->rank % 32))
CONDITION(follows_empty_group, history->previous_epoch == PSCW && !history->previous_group)
CONDITION(is_nocheck_after_plain, history->nocheck_after_plain)
CONDITION(follows_fence, history->previous_epoch == FENCE)
CONDITION(follows_flushed_sum,
          history->latest.kind && history->latest.flushed && history->latest.op == MPI_SUM)
CONDITION(follows_flush_local_all, history->flushed_local_all)
CONDITION(follows_put, history->has_put)
CONDITION(follows_pending_swap,
          history->latest.kind == COMPARE_AND_SWAP && !history->latest.flushed &&
          history->latest.disp == call->disp)
CONDITION(has_two_kinds_locked, __builtin_popcount(locked_kinds()) > 1)
CONDITION(is_reordered, history->reordered)
CONDITION(follows_foreign_flush,
          history->thread_flushed && !pthread_equal(history->flusher, pthread_self()))
CONDITION(is_deep_in_epoch, history->calls > 256 && has_other_target(history, call))

const struct fault sequence_faults[] = {
    {.name = "second_target_skipped",
     .when = {.epochs = FENCE, .after = has_other_target},
     .effect = skip_update},
    {.name = "second_lock_skipped",
     .when = {.after = holds_two_locks},
     .effect = skip_update},
    {.name = "stale_start_group",
     .when = {.epochs = PSCW, .after = was_not_in_last_group},
     .effect = skip_update},
    {.name = "start_after_empty_group",
     .when = {.epochs = PSCW, .after = follows_empty_group},
     .effect = skip_update},
    {.name = "nocheck_after_plain_lock",
     .when = {.after = is_nocheck_after_plain},
     .effect = skip_update},
    {.name = "lock_all_after_fence",
     .when = {.epochs = LOCK_ALL, .after = follows_fence},
     .effect = skip_update},
    {.name = "operator_kept_across_flush",
     .when = {.op = MPI_PROD, .after = follows_flushed_sum},
     .effect = use_wrong_op, .wrong_op = MPI_SUM},
    {.name = "request_after_flush_local_all",
     .when = {.calls = RACCUMULATE, .after = follows_flush_local_all},
     .instead = do_nothing},
    {.name = "update_after_put",
     .when = {.after = follows_put},
     .effect = skip_update},
    {.name = "second_swap_skipped",
     .when = {.calls = COMPARE_AND_SWAP, .after = follows_pending_swap},
     .instead = do_nothing},
    {.name = "two_kinds_locked",
     .when = {.after = has_two_kinds_locked},
     .effect = skip_update},
    {.name = "reordered_ranks",
     .when = {.after = is_reordered},
     .effect = skip_update},
    {.name = "flush_by_other_thread",
     .when = {.after = follows_foreign_flush},
     .effect = skip_update},
    {.name = "long_epoch_overflows",
     .when = {.after = is_deep_in_epoch},
     .effect = skip_update},
    {.name = "improbe_without_progress", .stage = IMPROBE},
    {.name = "second_attach_clears", .stage = SECOND_ATTACH},
    {.name = "free_does_not_wait", .stage = WAIT_IN_WIN_FREE},
};
const size_t sequence_fault_count = LENGTH(sequence_faults);
