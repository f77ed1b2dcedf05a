# 12 elements make a few segments, and 6000 make thousands.
- &layouts
  name: each target layout on every kind of element and window
  suite: layouts
  profiles: [quick]
  call: [accumulate, get_accumulate, raccumulate, rget_accumulate]
  datatype: kinds
  window: all
  sync: [fence, pscw, lock_exclusive, lock_all]
  count: [12]
  layout: derived
  spread: [call, op, sync]
- <<: *layouts
  name: each origin layout on every kind of element and window
  layout: plain
  origin_layout: derived
- <<: *layouts
  name: each result layout on every kind of element and window
  call: [get_accumulate, rget_accumulate]
  layout: plain
  result_layout: derived
- &long
  <<: *layouts
  name: one element and thousands of segments in the target
  profiles: [full]
  count: [1, 6000]
  spread: [call, op, sync]
  pairwise: [layout, datatype, window]
- &long_origin
  <<: *long
  name: thousands of segments in the origin
  count: 6000
  layout: plain
  origin_layout: derived
  pairwise: [origin_layout, datatype, window]
- &long_result
  <<: *long
  name: thousands of segments in the result
  call: [get_accumulate, rget_accumulate]
  count: 6000
  layout: plain
  result_layout: derived
  pairwise: [result_layout, datatype, window]
- {<<: *long, name: one element in the target, profiles: [quick], count: 1}
# Long calls are slow, so `quick` has each layout and each type on each window kind, but does not cross layout and type.
- {<<: [&by_layout {profiles: [quick], datatype: common, count: 6000, pairwise: [], spread: [call, op, sync, datatype]}, *long]}
- {<<: [*by_layout, *long_origin]}
- {<<: [*by_layout, *long_result]}
- {<<: [*by_layout, *long], datatype: kinds, spread: [call, op, sync, layout]}
- <<: *layouts
  name: layouts against each other, and against operators, calls and ways of passing buffers
  profiles: [quick, full]
  count: [0, 1, 12, 301]
  layout: all
  origin_layout: all
  result_layout: all
  arguments: [plain, bottom_origin, bottom_result, freed_types]
  target: [peer, self]
  entry: [binding, int]
  spread: []
  pairwise: [layout, origin_layout, result_layout, arguments, op, datatype, call, window, sync, count, target, entry]
- <<: *layouts
  name: MPI_BOTTOM and early freeing, on their own
  profiles: [quick, full]
  datatype: common
  count: [12, 6000]
  layout: [plain, vector]
  arguments: [bottom_origin, bottom_result, freed_types]
  spread: [op, sync, datatype]

- &each
  <<: *layouts
  name: every pair, call and window with each layout
  profiles: [full]
  datatype: all
  count: [1, 12, 301]
  spread: [sync, count]
- <<: *each
  name: every pair with each origin layout
  layout: plain
  origin_layout: derived
  spread: [sync, count, call, window]
- <<: *each
  name: every pair with each result layout
  layout: plain
  result_layout: derived
  spread: [sync, count, call, window]
- <<: *each
  name: thousands of segments on every kind of element
  datatype: kinds
  count: 6000
  spread: [op, sync]

- &unusual
  <<: *layouts
  name: empty blocks, blocks of unlike lengths and subarrays of many dimensions, in the target
  profiles: [quick, full]
  datatype: [common, SHORT, INT64_T, LONG_DOUBLE]
  count: [2, 24, 600]
  layout: [uneven, uneven_struct, empty_blocks, subarray_3d, subarray_4d_fortran]
  spread: [op, sync]
  pairwise: [layout, datatype, window, call, count]
- <<: *unusual
  name: the same in the origin, which may also repeat its entries
  layout: plain
  origin_layout: [uneven, uneven_struct, empty_blocks, subarray_3d, subarray_4d_fortran, repeated_block, repeated_entry]
  pairwise: [origin_layout, datatype, window, call, count]
- <<: *unusual
  name: the same in the result, and empty members too
  layout: plain
  result_layout: unusual
  pairwise: [result_layout, datatype, window, call, count]
- &odd
  <<: *unusual
  name: no origin, against the layouts of target and result
  call: [get_accumulate, rget_accumulate]
  count: [1, 12, 600]
  layout: [plain, vector, hindexed, subarray]
  result_layout: [plain, strided, indexed, nested]
  arguments: [null_origin, zero_origin]
  spread: [op, datatype, sync, call, count]
  pairwise: []

# A library that trips over these dies in every case, whatever the datatype, so `quick` has few and `full` the rest.
- &hollow
  <<: *unusual
  name: structs with an empty member in the target
  datatype: DOUBLE
  layout: &members [empty_contiguous_member, empty_vector_member, empty_hvector_member, empty_indexed_member]
  spread: [op, sync, window, call, count]
  pairwise: []
- {<<: *hollow, name: the same through Accumulate, call: accumulate}
- {<<: *hollow, name: the same in the origin, layout: plain, origin_layout: *members}
- <<: *odd
  name: a result with room to spare
  datatype: DOUBLE
  layout: plain
  result_layout: [plain, strided]
  arguments: large_result
- <<: *odd
  name: a result with room to spare against each target layout, where the library only copies
  profiles: [quick, full, site]
  call: [get_accumulate, get]
  datatype: DOUBLE
  window: [allocate, shared]
  count: 12
  layout: derived
  result_layout: plain
  arguments: large_result
  spread: [op, sync, call, window]
- {<<: *unusual, name: empty members in the target, profiles: [full], layout: *members}
- <<: *unusual
  name: empty members in the origin
  profiles: [full]
  layout: plain
  origin_layout: *members
  pairwise: [origin_layout, datatype, window, call, count]
- {<<: *odd, name: a result with room to spare against layouts, profiles: [full], arguments: large_result}

- <<: *unusual
  name: each layout at each edge of the window
  count: [12, 301]
  layout: derived
  address: [first, last, small]
  target_rank: all
  spread: [op, datatype, sync, call, count, target_rank]
  pairwise: []

- &steps
  name: strides and extents of -1, 0 and 1 in the target, on one byte and on more
  suite: layouts
  profiles: [quick, full]
  call: [accumulate, get_accumulate, put, get]
  op: all
  where: {op: [SUM, "-"]}
  datatype: [INT8_T, DOUBLE]
  window: all
  sync: [fence, lock_all]
  count: [2, 12, 301]
  layout: [unit_steps, "hvector:stride=400:holds=2+resized:extent=1"]
  spread: [op, sync, count, window]
- {<<: *steps, name: the same in the origin, layout: plain, origin_layout: unit_steps}
- {<<: *steps, name: the same in the result, layout: plain, result_layout: unit_steps}
