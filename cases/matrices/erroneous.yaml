# In no profile: these run only when the suite is named, each in a launch of its own.
- &erroneous
  suite: erroneous
  profiles: []
  call: [accumulate, fetch_and_op]
  op: SUM
  datatype: INT
  window: [create, allocate]
  sync: lock_all
  count: 1
  misuse: [user_op, mismatched_types, out_of_range]
- <<: *erroneous
  call: [accumulate, compare_and_swap]
  op: all
  datatype: [DOUBLE, BYTE]
  where: {op: [BAND, SUM, "-"]}
  misuse: illegal_pair
- <<: *erroneous
  call: accumulate
  op: NO_OP
  misuse: no_op
