# The axes of a case, in the order of its id. An axis at its default is left out of the id.
# A value's `only` lists what it needs of the case's features (see rmacheck/cases/features.py); `says` describes it.
window:
  values:
    create: {says: Win_create, synonyms: [win_create]}
    allocate: {says: Win_allocate, synonyms: [win_allocate]}
    shared: {says: Win_allocate_shared, synonyms: [allocate_shared, win_allocate_shared]}
    dynamic: {says: Win_create_dynamic, synonyms: [create_dynamic, win_create_dynamic], clauses: [WIN-DYNAMIC]}
sync: {type: sync}
count: {type: number}
layout: {type: layout, default: plain}
origin_layout: {type: layout, default: plain}
result_layout: {type: layout, default: plain}
target:
  default: peer
  values:
    peer: {says: "another rank, on the same host if there is one"}
    remote: {says: a rank on another host, only: {window: [create, allocate, dynamic]}}
    self: {says: the origin's own rank, clauses: [ACC-SELF]}
    proc_null:
      says: MPI_PROC_NULL
      synonyms: ["null"]
      clauses: [ACC-PROC-NULL]
      only: {epoch: [fence, pscw, lock_all], suite: [values, layouts, sync, requests]}
target_rank:  # of the two ranks that a case takes
  default: lower
  values:
    lower: {says: the lower rank is the target}
    higher: {says: the higher rank is the target, only: {target: [peer], racing: [false]}}
entry:
  default: binding
  values:
    binding: {says: "mpi4py's choice: the _c form where the library has one"}
    int: {says: the form with int counts}
    large: {says: the _c form, clauses: [ACC-LARGE-COUNT], only: {single: [false]}}
    pmpi: {says: the PMPI_ name, clauses: [PROF-PMPI]}
arguments:
  default: plain
  values:
    plain: {says: ordinary arguments}
    null_origin:
      says: "NULL, 0 and MPI_DATATYPE_NULL as the origin"
      clauses: [GACC-NO-OP]
      only: &ignored {op: [NO_OP], single: [false], origin_layout: [plain]}
    zero_origin: {says: "NULL, 0 and the real datatype as the origin", clauses: [GACC-NO-OP], only: *ignored}
    bottom_origin:
      says: MPI_BOTTOM as the origin
      clauses: [ACC-DERIVED]
      only: {call: [accumulate, get_accumulate, raccumulate, rget_accumulate, put, rput]}
    bottom_result: {says: MPI_BOTTOM as the result, clauses: [ACC-DERIVED], only: {single: [false], fetches: [true]}}
    large_result:
      says: a result buffer with room for twice the data
      clauses: [ACC-FOOTPRINT]
      only: {single: [false], fetches: [true]}
    freed_types:
      says: datatypes freed while their calls are pending
      clauses: [ACC-FREE-TYPE]
      only: {derived: [true]}
    pair_as_parts:
      says: twice as many INT in the local buffer as 2INT in the target
      clauses: [PUT-GET-SIGNATURE]
      only: {atomic: [false], datatype: [2INT], origin_layout: [plain], result_layout: [plain]}
address:
  default: inner
  values:
    inner: {says: well inside the window}
    first: {says: the window's first element, clauses: [ACC-ADDRESS, WIN-ALIGN, WIN-MODEL]}
    last: {says: the window's last element, clauses: [ACC-ADDRESS]}
    small: {says: a window no larger than its data, clauses: [ACC-ADDRESS, WIN-ALIGN, WIN-MODEL]}
    unit:
      says: "a displacement unit of one element, and another at the origin"
      clauses: [ACC-ADDRESS]
      only: &based {window: [create, allocate, shared]}
    odd_unit: {says: "a displacement unit of three elements, and another at the origin", clauses: [ACC-ADDRESS], only: *based}
    odd_size: {says: odd window sizes that differ by rank, clauses: [ACC-ADDRESS]}
    odd_base: {says: a window that starts one element into its allocation, clauses: [ACC-ADDRESS], only: {window: [create, dynamic]}}
    empty_origin: {says: a window of size zero at the origin, clauses: [WIN-FLAVORS]}
    regions: {says: several attached regions, clauses: [WIN-DYNAMIC], only: {window: [dynamic]}}
memory:
  default: alloc_mem
  values:
    alloc_mem: {says: memory from MPI}
    heap: {says: heap memory, only: {window: [create, dynamic]}}
info:
  default: default
  values:
    default: {says: no info keys, keys: {}}
    no_locks: {keys: {no_locks: "true"}, only: {epoch: [fence, pscw]}}
    same_op: {keys: {accumulate_ops: same_op}, only: {concurrent_reads: [false]}}
    same_op_no_op: {keys: {accumulate_ops: same_op_no_op}}
    same_size: {keys: {same_size: "true", same_disp_unit: "true"}, only: {address: [inner, first, last], window: [create, allocate, shared]}}
    noncontig: {keys: {alloc_shared_noncontig: "true"}, only: {window: [shared]}}
    granularity: {keys: {mpi_accumulate_granularity: "64"}}
    alignment: {keys: {mpi_minimum_memory_alignment: "256"}, only: {window: [allocate, shared]}}
    order_none: {keys: {accumulate_ordering: none}, synonyms: [none]}
    order_rar: {keys: {accumulate_ordering: "rar"}}
    order_raw: {keys: {accumulate_ordering: "raw"}}
    order_war: {keys: {accumulate_ordering: "war"}}
    order_waw: {keys: {accumulate_ordering: "waw"}}
    order_rar_raw: {keys: {accumulate_ordering: "rar,raw"}}
    order_rar_war: {keys: {accumulate_ordering: "rar,war"}}
    order_rar_waw: {keys: {accumulate_ordering: "rar,waw"}}
    order_raw_war: {keys: {accumulate_ordering: "raw,war"}}
    order_raw_waw: {keys: {accumulate_ordering: "raw,waw"}}
    order_war_waw: {keys: {accumulate_ordering: "war,waw"}}
    order_rar_raw_war: {keys: {accumulate_ordering: "rar,raw,war"}}
    order_rar_raw_waw: {keys: {accumulate_ordering: "rar,raw,waw"}}
    order_rar_war_waw: {keys: {accumulate_ordering: "rar,war,waw"}}
    order_raw_war_waw: {keys: {accumulate_ordering: "raw,war,waw"}}
    order_rar_raw_war_waw: {keys: {accumulate_ordering: "rar,raw,war,waw"}}
    # The window is made with the keys of `after`, and Win_set_info then gives it `keys`. `all` leaves these out.
    locks_again:
      says: no_locks taken back by Win_set_info
      after: {no_locks: "true"}
      keys: {no_locks: "false"}
      clauses: [WIN-INFO]
    order_again:
      says: accumulate_ordering restored by Win_set_info
      after: {accumulate_ordering: none}
      keys: {accumulate_ordering: "rar,raw,war,waw"}
      clauses: [WIN-INFO]
    any_op_again:
      says: accumulate_ops widened by Win_set_info
      after: {accumulate_ops: same_op}
      keys: {accumulate_ops: same_op_no_op}
      clauses: [WIN-INFO]
inquiry:  # what the program asks its window before the first step
  default: none
  values:
    none: {says: no question to the window}
    attributes: {says: "the window's predefined attributes", clauses: [WIN-ATTRIBUTES]}
    shared_query:
      says: stores and loads through the address from Win_shared_query
      clauses: [WIN-QUERY]
      only: {window: [create, allocate, shared], sync: [fence], target: [peer], address: [inner, last, unit, odd_unit]}
completion:
  default: waitall
  values:
    waitall: {says: Waitall}
    wait: &requests {only: {request: [true]}}
    waitany: *requests
    waitsome: *requests
    test: *requests
    testall: *requests
    testany: *requests
    testsome: *requests
    flush: {says: a flush before the wait, clauses: [REQ-FLUSH], <<: *requests}
    flush_local: {says: a local flush before the wait, clauses: [REQ-FLUSH], <<: *requests}
    mixed: {says: one Waitall with point-to-point and generalized requests, clauses: [REQ-MIX], <<: *requests}
pending: {type: number, default: 0}  # at least this many calls in the epoch
operands: {type: operands, default: telling}
order:
  default: none
  values:
    none: {}
    rar: {says: read after read, only: {op: [SUM], fetches: [true], keeps_rar: [true], overlap: [same], target: [peer, remote]}}
    raw: {says: read after write, only: {updates: [true], fetches: [true], keeps_raw: [true]}}
    war: {says: write after read, only: {updates: [true], fetches: [true], keeps_war: [true]}}
    waw: {says: write after write, only: {op: [REPLACE], fetches: [false], keeps_waw: [true]}}
    chain: {says: fetching updates in a row, only: {updates: [true], fetches: [true], keeps_all: [true]}}
overlap:
  default: same
  values:
    same: {says: calls of one size}
    large_small: {says: "a long call, then one element", only: {one: [false]}}
    derived_plain: {says: "a derived layout, then a contiguous one", only: {one: [false]}}
race:
  default: none
  values:
    none: {}
    wide: {says: every contender updates the same locations, only: {fetches: [false], updates: [true]}}
    serial: {says: every update fetches, only: {fetches: [true], updates: [true]}}
    whole: {says: writers against a NO_OP reader, only: {op: [REPLACE, MAXLOC, MINLOC], fetches: [true]}}
    ties: {says: equal values with different indexes, only: {op: [MAXLOC, MINLOC]}}
    mixed_calls:
      says: different calls with one operator
      clauses: [OPEN-CALL-MIX]
      only: {call: [get_accumulate, fetch_and_op, raccumulate, rget_accumulate], updates: [true]}
    short_long:
      says: one element against a long call
      only: {call: [accumulate, get_accumulate, fetch_and_op], updates: [true], one: [false]}
    neighbours: {says: each contender on an element of its own, only: {one: [true], updates: [true]}}
    assembly: {says: overlapping index lists, only: {fetches: [false], updates: [true], one: [false]}}
    threads: {says: two threads of one rank, only: {call: [accumulate, get_accumulate], updates: [true]}}
    one_winner: {says: one swap wins each location, only: {call: [compare_and_swap]}}
    cas_counter:
      says: a counter raised and read by Compare_and_swap
      algorithm: true
      only: {call: [compare_and_swap], <<: &counter {group: [c_integer, fortran_integer, multi_language, byte], epoch: [lock_all]}}
    ticket_lock:
      says: a ticket lock
      algorithm: true
      only: {call: &fetching [fetch_and_op, get_accumulate, rget_accumulate], op: [SUM], <<: *counter}
    queue_lock: {says: a queue lock, algorithm: true, only: {call: *fetching, op: [REPLACE], <<: *counter}}
    exclusive:
      says: a counter under an exclusive lock
      algorithm: true
      clauses: [SYNC-EXCLUSIVE]
      only: {call: *fetching, op: [REPLACE], sync: [lock_exclusive], epoch: [lock], <<: *counter}
point:
  default: none
  values:
    none: {}
    overflow: {says: wraps around on overflow, clauses: [OPEN-OVERFLOW], only: {op: [SUM, PROD], kind: [signed, unsigned]}}
    nan: {says: propagates NaN, clauses: [OPEN-FLOAT], only: &real {op: [SUM, PROD, MAX, MIN], kind: [real]}}
    infinity: {says: follows IEEE 754 for infinities, clauses: [OPEN-FLOAT], only: *real}
    signed_zero: {says: follows IEEE 754 for the sign of zero, clauses: [OPEN-FLOAT], only: *real}
    subnormal: {says: keeps subnormal numbers, clauses: [OPEN-FLOAT], only: *real}
    rounding: {says: rounds to nearest, clauses: [OPEN-FLOAT], only: {op: [SUM, PROD], kind: [real]}}
    true_value: {says: stores 1 for true, clauses: [OPEN-TRUE], only: {family: [logical], group: [c_integer]}}
    padding: {says: leaves padding alone, clauses: [OPEN-PADDING], only: {padded: [true]}}
    unaligned: {says: accepts a misaligned target, clauses: [OPEN-ALIGN]}
    characters: {says: moves characters, clauses: [OPEN-REPLACE-CHAR], only: {group: [character], op: [REPLACE, NO_OP]}}
    fop_null: {says: accepts a null origin, clauses: [OPEN-FOP-NULL], only: {call: [fetch_and_op], op: [NO_OP]}}
    short_origin: {says: accepts a short origin, clauses: [OPEN-SHORT-ORIGIN], only: {call: [accumulate], one: [false]}}
    pair_view:
      says: matches 2INT with two INTs
      clauses: [OPEN-PAIR-VIEW]
      only: {call: [accumulate], op: [REPLACE], datatype: [2INT]}
    order_ops: {says: orders calls with different operators, clauses: [OPEN-ORDER-OPS], only: {call: [accumulate], updates: [true]}}
    order_rmw: {says: orders fetching updates under a subset, clauses: [OPEN-ORDER-RMW], only: {call: [get_accumulate], updates: [true]}}
    shifted:
      says: keeps shifted overlaps atomic
      race: shifted
      clauses: [OPEN-SHIFTED]
      only: {call: [accumulate], updates: [true], one: [false]}
    cas_mix:
      says: keeps Compare_and_swap atomic against SUM
      race: cas_mix
      algorithm: true
      clauses: [OPEN-CAS-MIX]
      only: {call: [compare_and_swap], group: [c_integer], epoch: [lock_all]}
    pair_fetch:
      says: fetches whole pairs
      race: whole
      clauses: [OPEN-PAIR-FETCH]
      only: {call: [get_accumulate], op: [REPLACE], group: [pair]}
fortran:  # the binding through which the window is made and all calls on it go
  default: none
  values:
    none: {says: the C interface}
    mpi_f08: {says: the Fortran module mpi_f08}
    mpi: {says: the Fortran module mpi, synonyms: [use_mpi]}
    mpif_h: {says: "Fortran's mpif.h", synonyms: [mpif.h]}
# For each dimension of an array section: the elements that it takes, its step, and the elements that it leaves at each
# end. The last dimension takes as many as the call needs, or a few more.
section:
  default: none
  values:
    none: {says: no array section}
    contiguous:
      <<: &section
        clauses: [FORTRAN-SECTION]
        only: {datatype: [INTEGER, DOUBLE_PRECISION, DOUBLE_COMPLEX], arguments: [plain]}
      says: an array section of whole columns
      dimensions: [[4, 1, 0], [0, 1, 1]]
    strided: {<<: *section, says: a strided array section, dimensions: [[0, 3, 1]]}
    reversed: {<<: *section, says: a reversed array section, dimensions: [[0, -1, 0]]}
    block: {<<: *section, says: an array section of parts of columns, dimensions: [[4, 1, 1], [0, 1, 0]]}
    row: {<<: *section, says: an array section of one row, dimensions: [[1, 1, 2], [0, 1, 0]]}
    strided_rows: {<<: *section, says: an array section of every other row, dimensions: [[4, 2, 0], [0, 1, 0]]}
    strided_columns: {<<: *section, says: an array section of every other column, dimensions: [[4, 1, 0], [0, 2, 0]]}
    reversed_rows: {<<: *section, says: an array section with its rows reversed, dimensions: [[3, -1, 0], [0, 1, 0]]}
    reversed_columns: {<<: *section, says: an array section with its columns reversed, dimensions: [[3, 1, 0], [0, -2, 0]]}
    inner_cube: {<<: *section, says: an array section inside three dimensions, dimensions: [[2, 1, 1], [3, 1, 1], [0, 1, 1]]}
    strided_cube: {<<: *section, says: an array section strided in three dimensions, dimensions: [[2, 2, 0], [3, 3, 1], [0, 2, 0]]}
section_of:  # the buffer that is a section
  default: origin
  values:
    origin: {says: the origin buffer as the section}
    result: {says: the result buffer as the section, only: {fetches: [true]}}
    compare: {says: the compare buffer as the section, only: {call: [compare_and_swap]}}
thread_level:  # what the ranks ask for, unless MPI4PY_RC_THREAD_LEVEL is set
  default: funneled
  values:
    funneled: {says: "MPI_THREAD_FUNNELED, under which libraries drop their own locks"}
    multiple: {says: MPI_THREAD_MULTIPLE}
misuse:
  default: none
  values:
    none: {}
    user_op: {says: an operator from Op_create, clauses: [QOI-ERRORS, USE-OP], only: {op: [SUM], datatype: [INT]}}
    illegal_pair: {says: an operator that the type does not admit, clauses: [QOI-ERRORS, USE-OP-TYPE], only: {legal: [false]}}
    mismatched_types:
      says: an origin of another predefined type
      clauses: [QOI-ERRORS, USE-ONE-TYPE]
      only: {datatype: [INT], single: [false]}
    no_op: {says: NO_OP in a call that does not fetch, clauses: [QOI-ERRORS, USE-OP], only: {op: [NO_OP], fetches: [false]}}
    out_of_range: {says: a range past the window's end, clauses: [QOI-BOUNDS, USE-FIT], only: {count_class: [one, few]}}
