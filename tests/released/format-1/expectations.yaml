format: 1
library: Open MPI
expected:
  - reason: BAND leaves the target unchanged, on Win_create or Win_create_dynamic windows; it is right on Win_allocate or Win_allocate_shared windows.
    match: {op: BAND, window: [create, dynamic]}
