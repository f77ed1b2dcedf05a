# A short acceptance run. All ranks work in pairs or small groups at once, so more ranks add no cases.
- &site
  suite: values
  profiles: [site]
  datatype: kinds
  window: all
  sync: [fence, pscw, lock_exclusive, lock_all]
  count: [1, 8, 5003]
  target: [peer, remote]
  spread: [sync, call]
  pairwise: [op, datatype, window, count]
- <<: *site
  datatype: common
  target: [peer, remote, self]
  spread: [op, datatype]
  pairwise: [call, window, sync, count]
- <<: *site
  suite: layouts
  datatype: common
  count: 12
  layout: [vector, hindexed, offset_block]
  origin_layout: [plain, offset_block]
  spread: [op, call, sync, datatype]
  pairwise: []
- <<: *site
  suite: sync
  datatype: common
  sync: all
  spread: [op, call, datatype, count]
  pairwise: []
- <<: *site
  suite: requests
  datatype: common
  sync: lock_all
  completion: [wait, testsome, mixed]
  spread: [op, call, datatype, count]
  pairwise: []
- <<: *site
  suite: ordering
  op: [SUM, REPLACE]
  datatype: common
  order: [raw, war, waw]
  spread: [op, call, datatype, count, sync]
  pairwise: []

# Each datatype, layout, address and way of passing buffers occurs. Libraries treat memory that they allocated apart
# from the user's, so most of these take one window of each sort.
- &each
  <<: *site
  name: each datatype with one operator of each family
  op: [MAX, SUM, LAND, BAND, MAXLOC]
  datatype: all
  window: [create, allocate]
  count: 8
  target: peer
  spread: [call, sync]
  pairwise: []
- <<: *each
  name: each datatype through the one-element calls
  call: [fetch_and_op, compare_and_swap]
  op: all
  window: allocate
  count: 1
  spread: [op, sync]
- <<: *each
  name: long fetches of every kind of element
  call: get_accumulate
  op: all
  datatype: kinds
  count: 5003
  spread: [op, sync]
- <<: *each
  name: layouts over every kind of element
  suite: layouts
  op: [SUM, LOR, MAXLOC]
  datatype: kinds
  count: 12
  layout: [strided, negative_hvector, nested]
- &layouts
  <<: *each
  name: each target layout
  suite: layouts
  op: all
  datatype: DOUBLE
  count: 24
  layout: [derived, unusual]
  spread: [op, call, sync, window]
- <<: *layouts
  name: each way of passing buffers
  count: 600
  layout: plain
  arguments: all
  spread: [op, call, sync]
- <<: *each
  name: each address, with each rank as the target
  suite: sync
  op: all
  datatype: INT
  window: all
  count: [1, 3]
  address: all
  target_rank: all
  spread: [op, call, sync, count]
- <<: *each
  name: a plain epoch after an asserted one
  suite: sync
  call: accumulate
  op: SUM
  datatype: INT
  sync: sequences
  spread: [window]

- &races
  suite: atomicity
  profiles: [site]
  call: accumulate
  op: SUM
  datatype: [INT, DOUBLE]
  window: all
  sync: [fence, lock_all]
  count: 1024
  race: wide
  spread: [sync]
- <<: *races
  call: [fetch_and_op, compare_and_swap]
  op: all
  where: {op: [SUM, REPLACE, "-"]}
  datatype: UINT64_T
  count: 1
  race: [serial, one_winner]
- <<: *races
  name: writers against a reader, on elements of two parts
  call: fetch_and_op
  op: REPLACE
  datatype: [c_pairs, C_DOUBLE_COMPLEX]
  window: allocate
  count: 1
  race: whole
