# Faults that only a sequence of steps can meet; sequence_faults.c defines them, in the same order.

- name: second_target_skipped
  kind: several targets
  summary: An update of a second target in one fence epoch is lost.

- name: second_lock_skipped
  kind: several locks
  summary: An update is lost while two locks are held.

- name: stale_start_group
  kind: changing groups
  summary: An update of a target that the previous Win_start did not name is lost.

- name: start_after_empty_group
  kind: empty epochs
  summary: Updates are lost in the epoch that follows a Win_start with an empty group.

- name: nocheck_after_plain_lock
  kind: assertions
  summary: Updates are lost under a lock with NOCHECK that follows a plain lock.

- name: lock_all_after_fence
  kind: changes of mode
  summary: Updates are lost under a lock_all that directly follows a fence.

- name: operator_kept_across_flush
  kind: flushes
  summary: PROD acts as SUM where a flushed SUM came just before.

- name: request_after_flush_local_all
  kind: requests
  summary: Raccumulate does nothing after a flush_local_all in its epoch.

- name: update_after_put
  kind: Put beside accumulates
  summary: An update is lost after a Put in its epoch.

- name: second_swap_skipped
  kind: order of swaps
  summary: A Compare_and_swap does nothing while another is pending on its location.

- name: two_kinds_locked
  kind: several windows
  summary: An update is lost while windows of two kinds are locked.

- name: reordered_ranks
  kind: communicators
  summary: Updates are lost on a window whose communicator reorders the ranks.

- name: flush_by_other_thread
  kind: threads
  summary: An update is lost if another thread was the first to flush in its epoch.

- name: long_epoch_overflows
  kind: long epochs
  summary: An epoch with two targets loses its updates after the 256th.

- name: improbe_without_progress
  kind: progress
  summary: Improbe never enters the library.

- name: second_attach_clears
  kind: attach and detach
  summary: Memory is cleared when it is attached again under a lock.

- name: free_does_not_wait
  kind: Win_free
  summary: Win_free of a created window returns before the other ranks are done with it.
