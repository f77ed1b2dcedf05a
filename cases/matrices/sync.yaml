- &sync
  name: each synchronisation mode with each call, window kind and count class
  suite: sync
  profiles: [quick, full]
  datatype: common
  window: all
  sync: all
  count: [1, 8, 5003]
  spread: [op, datatype]
- &operators
  <<: *sync
  name: each synchronisation mode with each call, window kind and operator
  profiles: [full]
  spread: [datatype, count]
- <<: *operators
  name: the same for the operators that libraries have paths of their own for
  profiles: [quick]
  where: {op: [SUM, REPLACE, NO_OP, "-"]}
- <<: *operators
  name: each synchronisation mode with each operator
  profiles: [quick]
  spread: [datatype, count, call, window]
- <<: *sync
  name: each synchronisation mode on the origin's own rank
  target: self
  spread: [op, datatype, count]
- &addresses
  <<: *sync
  name: each address with each call, window kind and kind of epoch
  profiles: [full]
  datatype: kinds
  address: [first, last, unit, odd_unit, odd_size, odd_base, empty_origin, regions]
  sync: [fence, lock_all]
  spread: [op, datatype]
- {<<: *addresses, name: each address with each call and window kind, profiles: [quick], spread: [op, datatype, sync]}
- <<: *sync
  name: addresses against types and counts
  datatype: kinds
  address: [first, last, unit, odd_unit, odd_size, odd_base, empty_origin, regions]
  sync: [fence, pscw, lock_shared]
  target: [peer, self]
  spread: [op, call]
  pairwise: [address, datatype, count, window, sync, target]
- <<: *sync
  name: heap memory
  window: [create, dynamic]
  memory: heap
  spread: [op, datatype, count]
- <<: *sync
  name: info keys
  sync: [fence, pscw, lock_all]
  info: [no_locks, same_op, same_op_no_op, same_size, noncontig, granularity, alignment, order_none, order_raw_waw]
  spread: [op, sync]
  pairwise: [info, window, call, count, datatype]
- <<: *sync
  name: every pair under each synchronisation mode
  profiles: [full]
  datatype: all
  spread: [call, count]
- <<: *sync
  name: each synchronisation mode with the higher rank as the target
  target_rank: higher
  spread: [op, datatype, call, count]
- <<: *sync
  name: small windows of odd sizes, with each rank as the target
  datatype: [common, SHORT, FLOAT]
  address: small
  target_rank: all
  count: [1, 3]
  sync: [fence, lock_all]
  spread: [op, call, count, sync]
- <<: *sync
  name: odd sizes and units with the higher rank as the target
  address: [first, last, unit, odd_unit, odd_size, odd_base, empty_origin, regions]
  target_rank: higher
  sync: [fence, lock_all]
  spread: [op, datatype, call, count, sync]
- <<: *sync
  name: a plain epoch after an asserted one
  call: accumulate
  op: SUM
  datatype: INT
  window: [create, allocate]
  sync: sequences
  count: 8
- <<: *sync
  name: assertions in a second epoch, on every window kind
  call: [accumulate, get]
  op: all
  where: {op: [SUM, "-"]}
  datatype: INT
  sync: [pscw_nocheck_second, pscw_nocheck_twice, pscw_nostore_second, fence_asserted_twice, lock_nocheck_twice,
         lock_all_nocheck_twice]
  count: 8
- <<: *sync
  name: each pairing of a lock and a flush, with each call, window kind and count class
  call: [all, transfers]
  sync: flushes
- &asking
  <<: *sync
  name: the window's attributes, with each size and displacement unit
  profiles: [quick, full, site]
  call: put
  datatype: DOUBLE
  sync: fence
  count: 8
  inquiry: attributes
  address: [inner, odd_unit, odd_size, odd_base, empty_origin]
  spread: []
- <<: *asking
  name: stores and loads through Win_shared_query, around each sort of call
  call: [accumulate, put, get]
  where: {op: [SUM, "-"]}
  inquiry: shared_query
  address: [inner, last, odd_unit]
  target_rank: all
  spread: [call, op]
- <<: *asking
  name: hints that Win_set_info changes
  call: [get_accumulate, put]
  where: {op: [SUM, "-"]}
  inquiry: none
  address: inner
  info: [locks_again, order_again, any_op_again]
  sync: [fence, lock_shared, lock_all]
  spread: [call, op]
- <<: *sync
  name: hints that may move a window's memory, where its size is no multiple of a page
  call: [accumulate, get]
  where: {op: [SUM, "-"]}
  datatype: INT
  window: [allocate, shared]
  sync: fence
  count: 8
  info: [alignment, noncontig]
  address: odd_size
  target_rank: all
  spread: []
