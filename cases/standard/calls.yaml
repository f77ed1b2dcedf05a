# The RMA calls.
#   buffers  its local buffers, in the order of its parameters. A call with a result fetches.
#   atomic   it is one of the accumulates           single   it takes one element of a predefined type
#   op       what it does to the target, if it takes no operator: REPLACE, NO_OP, or `swap`
#   groups   the types that it takes, if it takes no operator
#   request  it returns one
# A matrix names the accumulates as `all`, and the others as `transfers`.
accumulate: {buffers: [origin], atomic: true, clauses: []}
get_accumulate: {buffers: [origin, result], atomic: true, clauses: [GACC-FETCH]}
fetch_and_op: {buffers: [origin, result], atomic: true, single: true, clauses: [FOP-FETCH]}
compare_and_swap:
  buffers: [origin, compare, result]
  atomic: true
  single: true
  op: swap
  clauses: [CAS-SWAP]
  groups: [c_integer, fortran_integer, logical, multi_language, byte]
raccumulate: {buffers: [origin], atomic: true, request: true, clauses: [REQ-LOCAL]}
rget_accumulate: {buffers: [origin, result], atomic: true, request: true, clauses: [GACC-FETCH, REQ-LOCAL]}
put:
  buffers: [origin]
  op: REPLACE
  clauses: [PUT-DATA]
  groups: &any [c_integer, fortran_integer, floating_point, logical, complex, byte, multi_language, pair, character, struct]
get: {buffers: [result], op: NO_OP, clauses: [GET-DATA], groups: *any}
rput: {buffers: [origin], op: REPLACE, request: true, clauses: [PUT-DATA, REQ-LOCAL], groups: *any}
rget: {buffers: [result], op: NO_OP, request: true, clauses: [GET-DATA, REQ-LOCAL], groups: *any}
