- &open
  name: special operands, one element at a time and in a vector loop
  suite: open
  profiles: [quick, full]
  call: accumulate
  datatype: [INT8_T, UINT8_T, SHORT, UNSIGNED_SHORT, INT, UNSIGNED, INT64_T, UINT64_T, FLOAT, DOUBLE, LONG_DOUBLE]
  window: [create, allocate]
  sync: fence
  count: [1, 64]
  point: [overflow, nan, infinity, signed_zero, subnormal, rounding, true_value]
- <<: *open
  op: [REPLACE, MAXLOC]
  datatype: [SHORT_INT, DOUBLE_INT, LONG_DOUBLE_INT, LONG_DOUBLE]
  window: allocate
  count: [1, 8]
  point: padding
- <<: *open
  call: [accumulate, get_accumulate]
  op: [REPLACE, NO_OP]
  datatype: character
  point: characters
- <<: *open
  call: [accumulate, get_accumulate, fetch_and_op, compare_and_swap]
  op: all
  datatype: [INT, DOUBLE]
  sync: lock_all
  count: [1, 8]
  point: [unaligned, fop_null, order_ops, cas_mix]
  spread: [op, call]
- <<: *open
  op: SUM
  datatype: INT
  count: 8
  point: short_origin
- <<: *open
  op: REPLACE
  datatype: 2INT
  point: pair_view
- <<: *open
  call: get_accumulate
  op: SUM
  datatype: INT
  info: [order_raw, order_waw]
  point: order_rmw
- <<: *open
  call: [accumulate, get_accumulate]
  op: [SUM, REPLACE]
  datatype: [INT, 2INT]
  sync: lock_all
  count: 256
  point: [shifted, pair_fetch]
