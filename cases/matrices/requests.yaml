- &requests
  name: each way to complete a request, with few and with hundreds pending
  suite: requests
  profiles: [quick, full]
  call: [raccumulate, rget_accumulate]
  datatype: common
  window: all
  sync: [lock_exclusive, lock_shared, lock_all]
  completion: all
  count: [1, 8]
  pending: [0, 300]
  spread: [op, datatype, sync]
- &long
  <<: *requests
  name: long calls, which complete late
  profiles: [full]
  count: [5003, 65537]
  pending: 4
- {<<: *long, name: long calls of either length, profiles: [quick], spread: [op, datatype, sync, count]}
- <<: *requests
  name: on the origin's own rank, and with a derived layout
  count: 12
  pending: 0
  target: [peer, self]
  origin_layout: [plain, vector]
  spread: [op, datatype, sync, window]
- <<: *requests
  name: every pair with each way to complete
  profiles: [full]
  datatype: all
  count: [1, 8, 1025]
  pending: 0
  spread: [window, sync, count]
- <<: *requests
  name: more pending than a library's pools hold at first
  call: [raccumulate, rget_accumulate, rput, rget]
  completion: [waitall, flush]
  count: 1
  pending: [700, 2500]
  spread: [op, datatype, sync, completion]
