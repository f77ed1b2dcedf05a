# Many faults show on one window kind only, or at one count class only, so both cross every pair and call.
- &values
  name: every pair, call, window kind and count class
  suite: values
  profiles: [quick, full]
  call: [accumulate, get_accumulate, raccumulate, rget_accumulate]
  window: all
  sync: [fence, pscw, lock_exclusive, lock_all]
  count: [1, 8, 5003]
  spread: [sync]
- <<: *values
  name: every pair and window kind through the one-element calls
  call: [fetch_and_op, compare_and_swap]
  count: 1
- &single
  <<: *values
  name: one element under each basic synchronisation, where libraries turn to hardware atomics
  call: [accumulate, get_accumulate, fetch_and_op, compare_and_swap]
  datatype: [common, UNSIGNED, LONG, FLOAT]
  count: 1
  spread: []
- <<: *single
  name: one element of every type under each basic synchronisation
  profiles: [full]
  datatype: all

- <<: *values
  name: sizes around vector widths and both sides of the usual eager and chunk limits
  profiles: [quick]
  count: &sizes [0, 2, 3, 7, 15, 17, 33, 65, 127, 255, 257, 511, 1023, 1025, 2047, 2049, 4097, 8191, 8193, 16385, 32769, 65537]
  spread: []
  pairwise: [count, datatype, op, call, window, sync]
- <<: *values
  name: each size
  profiles: [full]
  count: *sizes
- &megabytes
  <<: *values
  name: several megabytes
  profiles: [full]
  datatype: [UINT8_T, INT, DOUBLE, 2INT, DOUBLE_INT, C_DOUBLE_COMPLEX]
  count: [300007, 600011, 3000017]
  where: {bytes: 2400000..4000000}
  spread: [op, sync, datatype, count]
- {<<: *megabytes, name: several megabytes with and without a fetch, profiles: [quick], call: [accumulate, get_accumulate]}
- {<<: *megabytes, name: several megabytes by request, profiles: [quick], call: [raccumulate, rget_accumulate], spread: [op, sync, datatype, count, window]}
- <<: *megabytes
  name: several megabytes of each common type
  where: {bytes: 2400000..12000100}
  spread: [op, sync]
  pairwise: []

- <<: *values
  name: kinds of target and entry points
  profiles: [quick]
  call: all
  target: [peer, self, proc_null]
  entry: all
  spread: []
  pairwise: [target, entry, datatype, op, call, window, sync, count]
- <<: *values
  name: every pair through the int entry points
  profiles: [quick]
  call: all
  target: [peer, self]
  entry: int
  spread: [window, sync, count, target]
- <<: *values
  name: each kind of target
  profiles: [full]
  call: all
  target: [self, proc_null, remote]
  spread: [sync, count]
- <<: *values
  name: each entry point
  profiles: [full]
  call: all
  entry: [int, large, pmpi]
  spread: [sync, count]
- <<: *values
  name: a target on another host
  profiles: [quick]
  call: all
  datatype: kinds
  target: remote
  spread: []
  pairwise: [datatype, op, call, window, sync, count]
- <<: *values
  name: NO_OP with no origin
  op: NO_OP
  call: [get_accumulate, rget_accumulate]
  datatype: kinds
  arguments: [null_origin, zero_origin]
- <<: *values
  name: the higher rank as the target
  call: all
  datatype: kinds
  target_rank: higher
  spread: [op, sync]
  pairwise: [datatype, call, window, count]
