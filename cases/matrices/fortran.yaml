- &calls
  name: each call on each window kind, through each binding
  suite: fortran
  profiles: [quick, full, site]
  fortran: all
  call: [all, transfers]
  datatype: fortran_basic
  window: all
  sync: [fence, pscw, lock_exclusive, lock_all]
  count: [1, 8, 5003]
  spread: [op, datatype, sync, count]
- {<<: *calls, name: each pair through each binding, spread: [call, window, sync, count]}
- {<<: *calls, name: each pair with each call, profiles: [full], spread: [sync, count]}
- <<: *calls
  name: long calls that are still pending when they return
  datatype: [INTEGER, DOUBLE_PRECISION]
  op: all
  where: {op: [SUM, "-"]}
  window: [create, dynamic]
  count: 40000
  spread: [op, datatype, sync, window]
- &plain
  <<: *calls
  name: each synchronisation mode
  datatype: INTEGER
  where: {op: [SUM, "-"]}
  sync: all
  count: 8
  spread: [op, call, window]
- <<: *plain
  name: MPI_BOTTOM and derived datatypes, in each call
  sync: [fence, lock_all]
  arguments: [plain, bottom_origin, bottom_result]
  layout: [plain, vector]
  origin_layout: [plain, strided]
  result_layout: [plain, contiguous]
  spread: [op, window, sync, layout, origin_layout, result_layout]
- {<<: *plain, name: each way to complete a request, sync: lock_all, completion: [waitall, test, waitany, waitsome], pending: 5}
- <<: *plain
  name: attributes and displacement units
  sync: fence
  inquiry: attributes
  address: [inner, odd_unit]
  spread: [op, call]
- {<<: *plain, name: info keys, sync: fence, info: [no_locks, same_size, noncontig, order_again]}

- &sections
  <<: *plain
  name: each array section in each buffer of each call
  fortran: mpi_f08
  datatype: [INTEGER, DOUBLE_PRECISION, DOUBLE_COMPLEX]
  sync: [fence, lock_all]
  count: [1, 12, 13, 600]
  section: all
  section_of: all
  spread: [op, datatype, window, sync, count]
- <<: *sections
  name: each section with each count, since one may take only a part of it
  spread: [op, call, datatype, window, sync]
- <<: *sections
  name: derived datatypes over sections
  count: 12
  origin_layout: [plain, contiguous, vector]
  result_layout: [plain, contiguous, vector]
  where: {op: [SUM, "-"], derived: true}
  spread: [op, call, datatype, window, sync, origin_layout, result_layout]
- {<<: *sections, name: sections through the other bindings, fortran: [mpi, mpif_h], spread: [op, call, datatype, window, sync, count, section_of]}
