# Put, Get, Rput and Rget. The layout of a Get's local buffer is its result_layout.
- &values
  name: every datatype, call and window kind
  suite: values
  profiles: [quick, full]
  call: transfers
  datatype: [all, character_types, struct]
  window: all
  sync: [fence, pscw, lock_exclusive, lock_all]
  count: [1, 8, 5003]
  spread: [sync, count]
- &every
  <<: *values
  name: every datatype with each count class, and around the usual limits
  profiles: [full]
  count: [0, 1, 2, 8, 1023, 1025, 5003, 65537]
  spread: [sync]
- {<<: *every, name: every datatype with each kind of target, count: [1, 8], target: [self, proc_null], spread: [sync, count]}
- {<<: *every, name: every datatype with each layout, suite: layouts, count: [1, 12, 301], layout: derived, spread: [sync, count]}
- &kinds
  <<: *values
  name: every kind of element with each call, window kind and count class
  datatype: [kinds, struct]
  spread: [sync]
- &sizes
  <<: *kinds
  name: sizes around vector widths and both sides of the usual eager and chunk limits
  profiles: [full]
  count: [0, 2, 3, 7, 15, 17, 33, 65, 127, 255, 257, 511, 1023, 1025, 2047, 2049, 4097, 8191, 8193, 16385, 32769, 65537]
  spread: [sync, datatype]
- {<<: *sizes, name: the same without structs, profiles: [quick], datatype: kinds}
- <<: *kinds
  name: long transfers of structs and padded pairs, which have tens of thousands of blocks
  datatype: [struct, DOUBLE_INT]
  count: 30011
  spread: [sync, call]
- <<: *kinds
  name: long transfers of structs through each call
  datatype: struct
  count: 30011
  spread: [sync, datatype]
- &megabytes
  <<: *kinds
  name: several megabytes
  profiles: [full]
  datatype: [UINT8_T, DOUBLE, STRUCT_INT32_UINT64]
  count: [200003, 300007, 3000017]
  where: {bytes: 2400000..4000000}
  spread: [sync, datatype, count]
- {<<: *megabytes, name: several megabytes in one block, profiles: [quick], datatype: [UINT8_T, DOUBLE]}
- <<: *kinds
  name: kinds of target and entry points
  datatype: [common, STRUCT_INT32_UINT64]
  target: [peer, self, proc_null, remote]
  target_rank: all
  entry: all
  thread_level: all
  spread: [sync]
  pairwise: [target, entry, call, window, count, datatype, target_rank, thread_level]

- &layouts
  <<: *kinds
  name: each target layout with each call and window kind
  suite: layouts
  datatype: [kinds, struct]
  count: [1, 12, 301]
  layout: [derived, unusual]
  spread: [sync, count, datatype]
- {<<: *layouts, name: each origin layout, layout: plain, origin_layout: [derived, unusual]}
- {<<: *layouts, name: each result layout, layout: plain, result_layout: [derived, unusual]}
- &against
  <<: *layouts
  name: Put's layouts against each other, and against ways of passing buffers
  call: [put, rput]
  count: [0, 1, 12, 301]
  layout: all
  origin_layout: all
  arguments: [plain, bottom_origin, freed_types]
  target: [peer, self]
  spread: [sync, datatype]
  pairwise: [layout, origin_layout, arguments, call, window, count, target]
- <<: *against
  name: Get's layouts against each other, and against ways of passing buffers
  call: [get, rget]
  origin_layout: plain
  result_layout: all
  arguments: [plain, bottom_result, freed_types]
  pairwise: [layout, result_layout, arguments, call, window, count, target]
- &blocks
  <<: *layouts
  name: thousands of blocks, on either side or both
  profiles: [full]
  datatype: [UINT8_T, DOUBLE, STRUCT_INT32_UINT64]
  count: [6000, 40000]
  layout: &scattered [plain, strided, indexed_block]
  origin_layout: *scattered
  result_layout: *scattered
  spread: [sync, datatype, count, window]
- {<<: *blocks, name: the same at the lesser count, profiles: [quick], count: 6000}
- <<: *layouts
  name: datatypes that differ and have one type signature
  datatype: 2INT
  layout: [plain, vector]
  arguments: pair_as_parts
  spread: [sync, count]
- <<: *layouts
  name: a result with room to spare
  datatype: DOUBLE
  layout: plain
  result_layout: [plain, strided]
  arguments: large_result
  spread: [sync, count, call]

- &sync
  <<: *kinds
  name: each synchronisation mode with each call, window kind and count class
  suite: sync
  datatype: common
  sync: all
  spread: [datatype]
- {<<: *sync, name: each synchronisation mode on the origin's own rank, target: self, spread: [datatype, count, window]}
- <<: *sync
  name: each address with each call and window kind
  datatype: [kinds, struct]
  address: all
  target_rank: all
  sync: [fence, lock_all]
  spread: [datatype, sync, count, target_rank]
- <<: *sync
  name: heap memory and info keys
  sync: [fence, pscw, lock_all]
  memory: all
  info: [default, no_locks, same_size, noncontig, alignment, order_none]
  spread: [datatype, sync, count]

- &requests
  <<: *kinds
  name: each way to complete a request, with few and with hundreds pending
  suite: requests
  datatype: common
  sync: [lock_exclusive, lock_shared, lock_all]
  completion: all
  count: [1, 8]
  pending: [0, 300]
  spread: [datatype, sync, count]
- {<<: *requests, name: "long calls, which complete late", count: [5003, 65537], pending: 4}

- &site
  <<: *kinds
  name: each call, window kind and count class
  profiles: [site]
  datatype: [common, struct]
  count: [1, 8, 30011]
  target: [peer, remote]
  spread: [sync, datatype]
- <<: *site
  name: layouts on either side
  suite: layouts
  count: 12
  layout: [plain, vector, hindexed]
  origin_layout: [plain, offset_block]
  result_layout: [plain, offset_block]
  spread: [sync, datatype, window]
- <<: *site
  name: hundreds of pending requests
  suite: requests
  datatype: INT
  count: 1
  sync: lock_all
  pending: 700
  spread: [window, target]
- {<<: *site, name: a result with room to spare, suite: layouts, datatype: DOUBLE, count: 12, arguments: large_result}
- <<: *site
  name: strides and extents of -1 and 1
  suite: layouts
  datatype: INT8_T
  count: 12
  layout: unit_steps
  spread: [sync, call, window, target]
- <<: *site
  name: each synchronisation mode
  suite: sync
  call: [put, get]
  sync: [all, flushes]
  spread: [datatype, count, target]
