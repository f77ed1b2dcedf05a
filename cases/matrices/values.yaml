# Many faults show on one window kind only, or at one count class only, so both meet every pair and call.
- &values
  name: every pair, call, window kind and count class
  suite: values
  profiles: [full]
  call: [accumulate, get_accumulate, raccumulate, rget_accumulate]
  window: all
  sync: [fence, pscw, lock_exclusive, lock_all]
  count: [1, 8, 5003]
  spread: [sync]
- {<<: *values, name: every pair with any two of those, profiles: [quick], pairwise: [call, window, count]}
- {<<: *values, name: common types with all three, profiles: [quick], datatype: common}
- <<: *values
  name: every pair and window kind through the one-element calls
  profiles: [quick, full]
  call: [fetch_and_op, compare_and_swap]
  count: 1
- &single
  <<: *values
  name: one element under each basic synchronisation, where libraries turn to hardware atomics
  profiles: [quick]
  call: [accumulate, get_accumulate, fetch_and_op, compare_and_swap]
  datatype: [common, UNSIGNED, LONG, FLOAT]
  count: 1
  spread: [call]
- <<: *single
  name: one element of every type under each basic synchronisation
  profiles: [full]
  datatype: all
  spread: []

- &sized
  <<: *values
  name: sizes around vector widths and both sides of the usual eager and chunk limits
  count: &sizes [0, 2, 3, 7, 15, 17, 33, 65, 127, 255, 257, 511, 1023, 1025, 2047, 2049, 4097, 8191, 8193, 16385, 32769, 65537]
  spread: []
  pairwise: [count, datatype, op, call, window, sync]
- {<<: *sized, name: the same on each kind of element, profiles: [quick], datatype: kinds}
- <<: *values
  name: each size
  profiles: [full]
  count: *sizes
- &megabytes
  <<: *values
  name: several megabytes
  profiles: [quick]
  datatype: [UINT8_T, INT, DOUBLE, 2INT, DOUBLE_INT, C_DOUBLE_COMPLEX]
  count: [300007, 600011, 3000017]
  where: {bytes: 2400000..4000000}
  spread: [op, sync, datatype, count]
- <<: *megabytes
  name: several megabytes of each common type
  profiles: [full]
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
- &ints
  <<: *values
  name: every pair and call through the int entry points
  call: all
  target: [peer, self]
  entry: int
  spread: [window, sync, count, target]
- {<<: *ints, name: every pair through those, profiles: [quick], pairwise: [op, datatype, call]}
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
  profiles: [quick, full]
  op: NO_OP
  call: [get_accumulate, rget_accumulate]
  datatype: kinds
  arguments: [null_origin, zero_origin]
- <<: *values
  name: the higher rank as the target
  profiles: [quick, full]
  call: all
  datatype: kinds
  target_rank: higher
  spread: [op, sync]
  pairwise: [datatype, call, window, count]
