- &ordering
  name: each ordering by default
  suite: ordering
  profiles: [quick, full]
  op: [SUM, BXOR, REPLACE]
  datatype: common
  window: all
  sync: [fence, pscw, lock_shared, lock_all]
  count: [1, 8, 5003]
  order: [raw, war, waw, chain]
  target: [peer, self]
  spread: [op, datatype, sync]
- <<: *ordering
  name: large then small, and derived then contiguous
  count: [8, 6000]
  overlap: [large_small, derived_plain]
- <<: *ordering
  name: each ordering on each common type and synchronisation
  target: peer
  count: [1, 8]
  spread: [op, call, count]
- <<: *ordering
  name: each subset of accumulate_ordering
  sync: [fence, lock_all]
  order: [raw, war, waw]
  target: peer
  info: &subsets [order_rar, order_raw, order_war, order_waw, order_rar_raw, order_rar_war, order_rar_waw, order_raw_war,
                  order_raw_waw, order_war_waw, order_rar_raw_war, order_rar_raw_waw, order_rar_war_waw, order_raw_war_waw,
                  order_rar_raw_war_waw]
  spread: [op, datatype, sync, call, count]
# Two reads can be told apart only while someone else writes, so this ordering is a race.
- &reads
  <<: *ordering
  name: read after read
  op: SUM
  datatype: [INT, UINT64_T, DOUBLE]
  sync: [fence, lock_all]
  count: [1, 256]
  order: rar
  target: peer
- <<: *reads
  name: read after read under each subset
  info: *subsets
  spread: [datatype, sync, call, count, window]
- <<: *ordering
  name: every pair
  profiles: [full]
  op: all
  datatype: all
  spread: [call, sync, count, target]
- name: an order that Win_set_info restores
  suite: ordering
  profiles: [quick, full]
  op: REPLACE
  datatype: INT
  window: all
  sync: [fence, lock_all]
  count: [1, 8]
  order: [raw, war, waw]
  info: order_again
  spread: [call, sync, count]
