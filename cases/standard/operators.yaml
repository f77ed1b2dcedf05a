# Operators and the groups of datatypes that each admits.
# `family` keeps kindred operators together in findings; `c` is the result for scalars a (target) and b (origin).
MAX: &ordered
  family: extremum
  groups: [c_integer, fortran_integer, floating_point, multi_language]
  clauses: [ACC-PREDEFINED-OP]
  c: "a > b ? a : b"
MIN: {<<: *ordered, c: "a < b ? a : b"}
SUM: &arithmetic
  family: arithmetic
  groups: [c_integer, fortran_integer, floating_point, complex, multi_language]
  clauses: [ACC-PREDEFINED-OP]
  c: "a + b"
PROD: {<<: *arithmetic, c: "a * b"}
LAND: &logical
  family: logical
  groups: [c_integer, logical]
  clauses: [ACC-PREDEFINED-OP]
  c: "a && b"
LOR: {<<: *logical, c: "a || b"}
LXOR: {<<: *logical, c: "!a != !b"}
BAND: &bitwise
  family: bitwise
  groups: [c_integer, fortran_integer, byte, multi_language]
  clauses: [ACC-PREDEFINED-OP]
  c: "a & b"
BOR: {<<: *bitwise, c: "a | b"}
BXOR: {<<: *bitwise, c: "a ^ b"}
MAXLOC: &located
  family: location
  groups: [pair]
  clauses: [ACC-PREDEFINED-OP, LOC-TIE]
  c: "b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a"
MINLOC: {<<: *located, c: "b.value < a.value || (b.value == a.value && b.index < a.index) ? b : a"}
REPLACE:
  family: replace
  groups: &every [c_integer, fortran_integer, floating_point, logical, complex, byte, multi_language, pair]
  clauses: [ACC-REPLACE]
  c: "b"
NO_OP:
  family: no_op
  groups: *every
  clauses: [GACC-NO-OP]
  c: "a"
