- &race
  name: every pair that updates, raced with wide buffers on each window kind
  suite: atomicity
  profiles: [quick]
  call: accumulate
  window: all
  sync: [fence, lock_all]
  count: 1024
  race: wide
  spread: [sync]
- <<: *race
  name: every pair under both active and passive synchronisation
  profiles: [full]
  spread: []
- &kind
  <<: *race
  name: wide races through the other call and modes
  profiles: [quick, full]
  call: [accumulate, raccumulate]
  op: [SUM, MAX, BOR, MAXLOC]
  datatype: common
  sync: [fence, pscw, lock_shared, lock_all]
  spread: [op, datatype]

- &fetching
  <<: *race
  name: wide fetching races
  profiles: [full]
  call: [get_accumulate, rget_accumulate]
  datatype: representatives
  count: 256
  race: serial
  spread: [sync, call]
  pairwise: [op, datatype, window]
- &single
  <<: *fetching
  name: one-element fetching races
  profiles: [quick]
  call: [fetch_and_op, get_accumulate]
  count: 1
  spread: [sync]
  pairwise: [op, datatype, window, call]
- &narrow
  <<: *single
  name: one-element races that fetch nothing
  call: accumulate
  op: [SUM, BXOR, LXOR, MAX, MAXLOC]
  race: wide
- &whole
  <<: *single
  name: whole elements for a reader
  call: [get_accumulate, fetch_and_op]
  op: [REPLACE, location]
  datatype: [c_pairs, LONG_DOUBLE, C_FLOAT_COMPLEX, C_DOUBLE_COMPLEX, C_LONG_DOUBLE_COMPLEX, UINT64_T]
  count: [1, 256]
  race: whole
  pairwise: [datatype, window, count, op]
  spread: [sync, call]
- <<: *whole
  name: whole pairs for Fetch_and_op, the one reader that is promised them
  call: fetch_and_op
  datatype: c_pairs
  count: 1
  pairwise: []
- <<: *single
  name: token swaps on the types that locks and queues are made of
  op: REPLACE
  datatype: [INT, UINT64_T, AINT]
  spread: []
  pairwise: []
- <<: *fetching
  name: swaps of every width, since an update that is only a store cannot be seen to be lost unless it fetches
  profiles: [quick]
  call: get_accumulate
  op: REPLACE
  datatype: [representatives, c_pairs]
  window: [allocate, shared]
  pairwise: []
- &ties
  <<: *fetching
  name: ties under contention
  profiles: [quick]
  call: [accumulate, get_accumulate]
  datatype: c_pairs
  race: ties
- &mixed
  <<: *narrow
  name: different calls on one location
  profiles: [full]
  call: [get_accumulate, fetch_and_op, raccumulate, rget_accumulate]
  op: [SUM, BXOR, LXOR, MAXLOC]
  race: mixed_calls
  spread: [sync, op]
  pairwise: [datatype, window, call]
- &short_long
  <<: *mixed
  name: one element against a long call
  profiles: [quick]
  call: [accumulate, fetch_and_op]
  count: 64
  race: short_long
- &neighbours
  <<: *narrow
  name: neighbouring narrow elements
  call: [accumulate, fetch_and_op]
  op: [SUM, BXOR, LXOR]
  where: {size: ..4}
  race: neighbours
  spread: [sync, op]
  pairwise: [datatype, window, call]
- &assembly
  <<: *fetching
  name: overlapping index lists
  call: accumulate
  op: [SUM, BXOR, LXOR, MAXLOC]
  race: assembly
  spread: [sync, op]
- &threads
  <<: *assembly
  name: two threads of one rank
  call: [accumulate, get_accumulate]
  datatype: common
  count: 1024
  race: threads
  spread: [sync, datatype, call]
  pairwise: []
- &swaps
  <<: *race
  name: one winner for each Compare_and_swap location
  call: compare_and_swap
  datatype: representatives
  count: 1
  race: one_winner
- &programs
  <<: *swaps
  name: counters and locks
  call: [compare_and_swap, fetch_and_op]
  datatype: [UINT8_T, SHORT, INT, UINT64_T, AINT, INTEGER]
  sync: [lock_all, lock_exclusive]
  race: [cas_counter, ticket_lock, queue_lock, exclusive]
  spread: [sync, call, op]
- <<: *programs
  name: the locks through the other calls that fetch
  profiles: [quick, full]
  call: [get_accumulate, rget_accumulate]
  datatype: [INT, UINT64_T]
  race: [ticket_lock, queue_lock, exclusive]
  spread: [sync, op, datatype]
- <<: *single
  name: the same_op promise, under which libraries drop their locks
  profiles: [quick, full]
  op: [SUM, MAX, REPLACE]
  datatype: [INT, UINT64_T, DOUBLE]
  info: same_op
  spread: [sync, call, op]
- <<: *race
  name: strided and indexed updates, as Global Arrays makes them
  profiles: [quick, full]
  call: [accumulate, get_accumulate]
  op: SUM
  datatype: [INT, DOUBLE, C_DOUBLE_COMPLEX]
  count: 256
  layout: [vector, strided, subarray, hindexed, nested]
  race: [wide, serial]
  spread: [sync, call, race, datatype]
- <<: *race
  name: Fetch_and_op, which may use the processor's atomics, against Accumulate, which may use a lock
  profiles: [quick, full]
  call: fetch_and_op
  op: SUM
  datatype: [c_integer, multi_language]
  window: [allocate, shared]
  count: 1
  race: mixed_calls

# These races are slow, so `quick` has each on every window kind, and on each type, but does not cross the two.
- {<<: [&by_window {profiles: [quick], datatype: common, pairwise: [], spread: [sync, op, datatype]}, *mixed]}
- {<<: [&by_type {profiles: [quick], pairwise: [], spread: [sync, op, call, window]}, *mixed]}
- {<<: [*by_window, *fetching], spread: [sync, call, datatype]}
- {<<: [*by_type, *fetching]}
- {<<: [*by_window, *assembly], spread: [sync, datatype]}
- {<<: [*by_type, *assembly]}
- {<<: [*by_window, *threads], spread: [sync, op, datatype]}

# Every kind of race on every pair that it applies to.
- {<<: [&every {profiles: [full], op: all, datatype: all, where: {}, pairwise: [], spread: [sync, call, window]}, *fetching]}
- {<<: [*every, *single]}
- {<<: [*every, *narrow]}
- {<<: [*every, *whole]}
- {<<: [*every, *ties]}
- {<<: [*every, *mixed]}
- {<<: [*every, *short_long]}
- {<<: [*every, *neighbours]}
- {<<: [*every, *assembly]}
- {<<: [*every, *threads]}
- {<<: [*every, *swaps], spread: [sync]}
- {<<: [*every, *programs], spread: [sync, call, op]}
