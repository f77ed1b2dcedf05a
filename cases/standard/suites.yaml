# The suites, in the order in which they run.
# `clauses`: what its tests cite first. `about`: the axes that the suite exists to vary. `needs`: an axis that its cases must name. `also`: further axes.
values:
  says: Each operator gives the right value on each type, through each call.
  clauses: [ACC-PREDEFINED-OP, ACC-FOOTPRINT]
  about: [target, target_rank, entry, operands]
  also: &general [layout, origin_layout, result_layout, target, target_rank, entry, arguments, address, memory, info,
                  completion, pending, operands, thread_level]
layouts:
  says: Derived datatypes reach the right elements and leave the gaps alone.
  clauses: [ACC-DERIVED, ACC-FOOTPRINT]
  about: [layout, origin_layout, result_layout, arguments]
  also: *general
sync:
  says: Every synchronisation mode, address and info key delivers the data when it should.
  clauses: [MEM-PUBLISH, MEM-OBSERVE, ACC-ADDRESS]
  about: [address, memory, info, inquiry, thread_level]
  also: *general
requests:
  says: A completed request frees the origin and delivers the result.
  clauses: [REQ-LOCAL, REQ-FLUSH, REQ-MIX]
  about: [completion, pending]
  also: *general
  only: {request: [true]}
ordering:
  says: One origin's calls on a location take effect in the order of issue.
  clauses: [ORD-DEFAULT, ORD-SUBSET]
  needs: order
  about: [order, overlap]
  also: [target, target_rank, info, entry, thread_level]
  only: {call: [accumulate, get_accumulate, fetch_and_op, raccumulate, rget_accumulate], count_class: [one, few, thousands]}
atomicity:
  says: Concurrent calls on a location behave as if they ran one after another.
  clauses: [ATOM-ELEMENT]
  needs: race
  about: [race]
  also: [layout, info, entry, thread_level]
  only: {atomic: [true], count_class: [one, few, thousands]}
fortran:
  says: The calls do the same through each Fortran binding, and on array sections.
  clauses: [FORTRAN-SECTION]
  needs: fortran
  about: [fortran, section, section_of]
  also: [layout, origin_layout, result_layout, arguments, address, info, inquiry, completion, pending]
  only:
    datatype: [INTEGER, INTEGER8, REAL, DOUBLE_PRECISION, COMPLEX, DOUBLE_COMPLEX, LOGICAL, 2INTEGER, 2REAL, 2DOUBLE_PRECISION]
    count_class: [one, few, thousands]
    layout: &simple [plain, contiguous, vector, strided]
    origin_layout: *simple
    result_layout: *simple
    arguments: [plain, bottom_origin, bottom_result]
    address: [inner, unit, odd_unit]
    info: [default, no_locks, same_size, noncontig, order_again]
    inquiry: [none, attributes]
    completion: [waitall, test, waitany, waitsome]
programs:
  says: "Whole programs: what happens between calls, across epochs, targets and windows."
  clauses: []
  about: []
  also: []
open:
  says: What this library does where the standard is silent. Never a failure.
  clauses: [OPEN-OVERFLOW, OPEN-FLOAT]
  binding: false
  needs: point
  about: [point]
  also: [info]
  only: {atomic: [true], count_class: [one, few, thousands]}
erroneous:
  says: How this library answers invalid programs. Never a failure.
  clauses: [QOI-ERRORS]
  binding: false
  isolated: true
  needs: misuse
  about: [misuse]
  also: []
  only: {atomic: [true]}
