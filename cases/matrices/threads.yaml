# Under MPI_THREAD_MULTIPLE a library takes locks of its own, and may choose other components.
- &multiple
  name: each call, window kind and basic synchronisation under MPI_THREAD_MULTIPLE
  suite: sync
  profiles: [quick, full]
  thread_level: multiple
  datatype: common
  window: all
  sync: [fence, pscw, lock_exclusive, lock_all]
  count: [1, 8, 5003]
  target: [peer, self]
  spread: [op, datatype]
- <<: *multiple
  name: each synchronisation mode and window kind under MPI_THREAD_MULTIPLE
  sync: all
  spread: [op, datatype, call, count, target]
- <<: *multiple
  name: each operator on every kind of element under MPI_THREAD_MULTIPLE
  suite: values
  datatype: kinds
  spread: [call, window, sync, count, target]
- <<: *multiple
  name: every pair, call and window kind under MPI_THREAD_MULTIPLE
  suite: values
  profiles: [full]
  datatype: all
  spread: [sync, count, target]
- <<: *multiple
  name: each layout under MPI_THREAD_MULTIPLE
  suite: layouts
  count: 12
  layout: derived
  spread: [op, datatype, call, sync, target]
- <<: *multiple
  name: each way to complete a request under MPI_THREAD_MULTIPLE
  suite: requests
  sync: lock_all
  completion: all
  spread: [op, datatype, count, target]
- <<: *multiple
  name: each ordering under MPI_THREAD_MULTIPLE
  suite: ordering
  op: [SUM, REPLACE]
  order: [raw, war, waw, chain]
  spread: [op, datatype, call, sync, count]
- <<: *multiple
  name: races between ranks under MPI_THREAD_MULTIPLE
  suite: atomicity
  op: SUM
  sync: [fence, lock_all]
  count: [1, 256]
  target: peer
  race: [wide, serial]
  spread: [datatype, call, sync]
- <<: *multiple
  name: races of the one-element calls under MPI_THREAD_MULTIPLE
  suite: atomicity
  profiles: [quick, full, site]
  call: [fetch_and_op, compare_and_swap]
  where: {op: [SUM, "-"]}
  datatype: UINT64_T
  sync: [fence, lock_all]
  count: 1
  target: peer
  race: [serial, one_winner]
  spread: []
- <<: *multiple
  name: each call and window kind under MPI_THREAD_MULTIPLE
  profiles: [site]
  target: [peer, remote]
  spread: [op, datatype, sync, count]
