# Synchronisation modes, as the steps of one epoch: "who: action [arguments]".
# The ranks, the C reproducers and the validator all read these steps.
#   store    write the window's initial contents       calls  the calls under test
#   collect  read the results and overwrite the origin  load   read the window
# Each mode reads data at the earliest point that the standard allows, and is valid in both memory models.
fence:
  epoch: fence
  clauses: [SYNC-FENCE]
  steps: [all: store, all: fence, origin: calls, all: fence, origin: collect, all: load]
fence_asserted:
  epoch: fence
  clauses: [SYNC-FENCE]
  steps: [all: store, all: fence NOPRECEDE, origin: calls, all: fence NOSTORE NOPUT NOSUCCEED, origin: collect, all: load]
pscw:
  epoch: pscw
  clauses: [SYNC-PSCW]
  steps: [all: store, target: post, origin: start, origin: calls, origin: complete, origin: collect, target: wait, all: load]
pscw_test:
  epoch: pscw
  clauses: [SYNC-PSCW]
  steps: [all: store, target: post, origin: start, origin: calls, origin: complete, origin: collect, target: test, all: load]
pscw_late:  # a call that landed before the post would be overwritten by the store
  epoch: pscw
  clauses: [SYNC-PSCW]
  steps: [target: pause, all: store, target: post,
          origin: start, origin: calls, origin: complete, origin: collect, target: wait, all: load]
pscw_nocheck:
  epoch: pscw
  clauses: [SYNC-PSCW]
  steps: [all: store, target: post NOCHECK, all: barrier,
          origin: start NOCHECK, origin: calls, origin: complete, origin: collect, target: wait, all: load]
lock_exclusive:
  epoch: lock
  synonyms: [lock, exclusive]
  clauses: [SYNC-UNLOCK]
  steps:
    - &fill [all: lock_own, all: store, all: unlock_own, all: barrier]
    - [origin: lock EXCLUSIVE, origin: calls, origin: unlock, origin: collect]
    - &read [all: barrier, all: lock_own, all: load, all: unlock_own]
lock_shared:
  epoch: lock
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock SHARED, origin: calls, origin: unlock, origin: collect, *read]
lock_nocheck:
  epoch: lock
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock EXCLUSIVE NOCHECK, origin: calls, origin: unlock, origin: collect, *read]
lock_all:
  epoch: lock_all
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock_all, origin: calls, origin: unlock_all, origin: collect, *read]
lock_all_nocheck:
  epoch: lock_all
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock_all NOCHECK, origin: calls, origin: unlock_all, origin: collect, *read]
flush:
  epoch: lock_all
  clauses: [SYNC-FLUSH]
  steps:
    - &fill_locked [all: lock_all, all: store, all: sync, all: barrier]
    - [origin: calls, origin: flush, origin: collect]
    - &read_locked [all: barrier, all: sync, all: load, all: barrier, all: unlock_all]
flush_all:
  epoch: lock_all
  clauses: [SYNC-FLUSH]
  steps: [*fill_locked, origin: calls, origin: flush_all, origin: collect, *read_locked]
flush_local:
  epoch: lock
  clauses: [SYNC-FLUSH]
  steps: [*fill, origin: lock SHARED, origin: calls, origin: flush_local, origin: collect, origin: unlock, *read]
flush_local_all:
  epoch: lock_all
  clauses: [SYNC-FLUSH]
  steps: [*fill, origin: lock_all, origin: calls, origin: flush_local_all, origin: collect, origin: unlock_all, *read]

# The other pairings of a lock and a flush. A matrix names them as `flushes`; `all` leaves them out.
lock_flush:
  <<: &flushes {epoch: lock, group: flushes, clauses: [SYNC-FLUSH]}
  steps:
    - &target_away [*fill, all: lock SHARED, all: barrier, target: pause]  # so only the flush can finish the calls
    - [origin: calls, origin: flush, origin: collect]
    - &read_shared [all: barrier, all: sync, all: load, all: barrier, all: unlock]
lock_flush_all:
  <<: *flushes
  steps: [*target_away, origin: calls, origin: flush_all, origin: collect, *read_shared]
lock_flush_local_all:
  <<: *flushes
  steps: [*target_away, origin: calls, origin: flush_local_all, origin: collect, all: unlock, *read]
exclusive_flush:
  <<: *flushes
  steps: [*fill, origin: lock EXCLUSIVE, origin: calls, origin: flush, origin: collect, origin: unlock, *read]
lock_all_flush_local:
  <<: *flushes
  epoch: lock_all
  steps: [*fill, origin: lock_all, origin: calls, origin: flush_local, origin: collect, origin: unlock_all, *read]

# An assertion lasts for one epoch, so these put an empty epoch first, and assert in either or both.
# A matrix names them as `sequences`; `all` leaves them out.
pscw_after_nocheck:
  epoch: pscw
  group: sequences
  clauses: [SYNC-PSCW]
  steps: [target: post NOCHECK, all: barrier, origin: start NOCHECK, origin: complete, target: wait, target: pause,
          all: store, target: post, origin: start, origin: calls, origin: complete, origin: collect, target: wait, all: load]
lock_after_nocheck:
  epoch: lock
  group: sequences
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock EXCLUSIVE NOCHECK, origin: unlock,
          origin: lock EXCLUSIVE, origin: calls, origin: unlock, origin: collect, *read]
lock_all_after_nocheck:
  epoch: lock_all
  group: sequences
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock_all NOCHECK, origin: unlock_all,
          origin: lock_all, origin: calls, origin: unlock_all, origin: collect, *read]
pscw_nocheck_second:  # the origin is late, so a wait that returns early shows
  <<: &second {epoch: pscw, group: sequences, clauses: [SYNC-PSCW]}
  steps:
    - [target: post, origin: start, origin: complete, target: wait]
    - &unchecked [all: store, target: post NOCHECK, all: barrier, origin: pause,
                  origin: start NOCHECK, origin: calls, origin: complete, origin: collect, target: wait, all: load]
pscw_nocheck_twice:
  <<: *second
  steps: [target: post NOCHECK, all: barrier, origin: start NOCHECK, origin: complete, target: wait, *unchecked]
pscw_nostore_second:
  <<: *second
  steps: [all: store, target: post NOPUT, origin: start, origin: complete, target: wait, target: post NOSTORE,
          origin: pause, origin: start, origin: calls, origin: complete, origin: collect, target: wait, all: load]
fence_asserted_twice:
  epoch: fence
  group: sequences
  clauses: [SYNC-FENCE]
  steps: [all: store, all: fence NOPRECEDE NOPUT, all: fence NOSTORE NOPUT NOSUCCEED, all: fence NOSTORE NOPRECEDE,
          origin: pause, origin: calls, all: fence NOSTORE NOPUT NOSUCCEED, origin: collect, all: load]
lock_nocheck_twice:
  epoch: lock
  group: sequences
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock SHARED NOCHECK, origin: unlock,
          origin: lock SHARED NOCHECK, origin: calls, origin: unlock, origin: collect, *read]
lock_all_nocheck_twice:
  epoch: lock_all
  group: sequences
  clauses: [SYNC-UNLOCK]
  steps: [*fill, origin: lock_all NOCHECK, origin: unlock_all,
          origin: lock_all NOCHECK, origin: calls, origin: unlock_all, origin: collect, *read]
