suite: values
profiles: [quick, full]
op: [MAXLOC, MINLOC]
datatype: [SHORT_INT, 2INT, FLOAT_INT, DOUBLE_INT, LONG_INT, LONG_DOUBLE_INT]
call: [accumulate, get_accumulate]
window: [create, allocate, shared, dynamic]
sync: [fence, pscw, lock_exclusive, lock_all]
count: [1, 8, 5003]
