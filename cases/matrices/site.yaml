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
