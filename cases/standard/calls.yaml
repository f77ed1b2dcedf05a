# The six calls. `single`: one element of a predefined type. `groups`: it has no operator and takes these types.
accumulate: {clauses: []}
get_accumulate: {fetches: true, clauses: [GACC-FETCH]}
fetch_and_op: {fetches: true, single: true, clauses: [FOP-FETCH]}
compare_and_swap:
  fetches: true
  single: true
  clauses: [CAS-SWAP]
  groups: [c_integer, fortran_integer, logical, multi_language, byte]
raccumulate: {request: true, clauses: [REQ-LOCAL]}
rget_accumulate: {fetches: true, request: true, clauses: [GACC-FETCH, REQ-LOCAL]}
