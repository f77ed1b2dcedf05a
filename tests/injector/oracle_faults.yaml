# More faults that RMACHECK_FAULT can name; oracle_faults.c defines them, in the same order.
# Each comes with a user's program of a few lines that catches it, and with the examples that it breaks.
- name: stale_fetch
  summary: In a passive epoch, Fetch_and_op updates atomically but gives a value that it read a little earlier.
  examples: [ticket_lock, work_stealing, mcs_lock]
  caught_by:
    program: two-numbers
    trials: 5
    variables: {x: INT}
    steps:
      - all: lock 0; fetch_and_op x@0 SUM 1; unlock 0
- name: swaps_all_win
  summary: In a passive epoch, Compare_and_swap compares at the origin, so that swaps which meet all win.
  examples: [retry_loop]
  caught_by:
    program: two-swaps
    trials: 5
    variables: {x: INT}
    steps:
      - 0: lock 0; compare_and_swap x@0 1 compare=0; unlock 0
      - 1: lock 0; compare_and_swap x@0 2 compare=0; unlock 0
- name: no_lock_excludes
  summary: On every kind of window, an exclusive lock is granted as a shared one.
  examples: []
  caught_by:
    program: second-holder
    variables: {x: INT = 10}
    steps:
      - 1: lock 0 exclusive; accumulate x@0 SUM 1; flush 0; send 0; pause 50; accumulate x@0 SUM 2; unlock 0
      - 0: receive 1; lock 0 exclusive; get_accumulate x@0 SUM 4; unlock 0
- name: query_gives_own_memory
  summary: Win_shared_query gives the caller's own address, whichever rank it is asked about.
  examples: []
  caught_by:
    program: next-door
    window: shared
    variables: {x: INT = 10}
    steps:
      - 0: lock 1 exclusive; store x@1 5; unlock 1
