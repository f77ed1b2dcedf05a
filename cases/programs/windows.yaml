# Several windows, other communicators, and memory that comes and goes. docs/programs.md explains the form.
- program: windows-of-every-kind
  says: Four windows of unlike kinds are open at once, each in another synchronisation mode.
  rule: SYNC-WINDOWS
  call: [accumulate, get_accumulate]
  windows:
    a: {kind: create, variables: {p: INT = 10}}
    b: {kind: allocate, variables: {q: INT = 20}}
    c: {kind: shared, variables: {r: INT = 30}}
    d: {kind: dynamic, variables: {s: INT = 40}}
  steps:
    - all: late; fence on=a; lock_all on=b; post next on=c; start next on=c; lock next exclusive on=d
    - all: $call p@next SUM 1; $call q@next SUM 2; $call r@next SUM 3; $call s@next SUM 4
    - all: unlock next on=d; fence on=a; load p; complete on=c; wait on=c; unlock_all on=b

- program: two-windows-flushed-apart
  says: Two windows are locked at once. A flush of each completes the calls on that window.
  rule: SYNC-WINDOWS
  windows:
    a: {variables: {data: 4 DOUBLE = 1}}
    b: {kind: allocate, variables: {total: INT = 5}}
  steps:
    - all: lock_all on=a; lock_all on=b
    - 0: accumulate data@1 SUM 2; accumulate total@1 SUM 1; flush 1 on=b; flush 1 on=a; send 1
    - 1: receive 0; sync on=a; sync on=b; load data; load total
    - all: unlock_all on=b; unlock_all on=a

- program: reordered-ranks
  says: The window's communicator holds the ranks in another order.
  rule: ACC-ADDRESS
  windows:
    win: {ranks: 2 0 1, variables: {x: INT = 10}}
  steps:
    - all: fence
    - 0: accumulate x@1 SUM 1
    - 1: accumulate x@2 SUM 2
    - all: fence NOSUCCEED
    - 2: start 0; accumulate x@0 SUM 4; complete
    - 0: post 2; wait
    - all: barrier
    - 1: lock 0; fetch_and_op x@0 SUM 8; unlock 0

- program: split-communicators
  says: Two halves of the ranks each have a window, and a third window spans one rank of each.
  rule: SYNC-WINDOWS
  windows:
    low: {ranks: 0 1, variables: {x: INT = 10}}
    high: {ranks: 3 2, variables: {y: INT = 20}}
    across: {ranks: 1 3, variables: {z: INT = 30}}
  steps:
    - all: fence on=low; post next on=high; start next on=high; lock_all on=across
    - all: accumulate x@next SUM 1; accumulate y@next SUM 2; fetch_and_op z@next SUM 3
    - all: unlock_all on=across; fence on=low; complete on=high; wait on=high

- program: one-rank-communicator
  says: A window spans one rank, which is its own target in each mode.
  rule: ACC-SELF
  call: [accumulate, fetch_and_op]
  windows:
    win: {ranks: 1, variables: {x: INT = 1}}
  steps:
    - 1: fence; $call x@1 SUM 1; fence NOSUCCEED; post 1; start 1; $call x@1 PROD 3; complete; wait
    - 1: lock 1 exclusive; $call x@1 SUM 4; unlock 1; lock_all; $call x@1 PROD 2; unlock_all

- program: attach-again
  says: Memory is detached and attached again, while other memory of the window stays in use.
  rule: WIN-DYNAMIC
  call: [accumulate, get_accumulate]
  datatype: [INT, DOUBLE]
  windows:
    win: {kind: dynamic, variables: {x: 2 = 10, y: 2 = 20}}
  steps:
    - all: lock_all
    - 0: $call x@1 SUM 1; flush 1; send 1; receive 1; $call y@1 SUM 2; flush 1; send 1
    - 1: receive 0; sync; detach x; send 0; receive 0; sync; attach x; detach y; store x 50; sync; send 0
    - 0: receive 1; $call x@1 SUM 4; flush 1; send 1; receive 1; $call y@1 SUM 8
    - 1: receive 0; attach y; sync; send 0
    - all: unlock_all

- program: stores-and-calls-in-shared-memory
  says: Each rank stores in its neighbour's memory, where a call then finds the value. Loads see what the call leaves.
  rule: WIN-QUERY
  call: [accumulate, get_accumulate]
  datatype: [INT, DOUBLE]
  variables: {x: 3 = 10}
  steps:
    - all: lock_all; late
    - 0: store x[1]@1 20
    - 1: store x[2]@0 30
    - all: sync; barrier; sync; load x
    - all: sync; barrier; $call x@next SUM 1; flush next; barrier
    - all: sync; load x@next; load x@self; unlock_all

- program: store-under-a-lock
  says: An exclusive lock keeps loads and stores in shared memory apart from another rank's calls.
  rule: WIN-QUERY
  variables: {x: 2 INT = 10}
  steps:
    - 0: late; lock 1 exclusive; store x[0]@1 20; pause 5; store x[1]@1 20; load x@1; unlock 1
    - 1: late; lock 1; get_accumulate x@1 SUM 1; unlock 1

- program: free-waits-for-locks
  says: A target frees its window while an origin is yet to lock it, and finds the update in its memory afterwards.
  rule: WIN-FREE
  window: [create, dynamic]
  variables: {x: INT = 10}
  steps:
    - 0: late; lock 1; accumulate x@1 SUM 1; unlock 1; free
    - 1: late; free; load x

- program: free-after-a-late-fetch
  says: A target frees its window while an origin is yet to fetch from it.
  rule: WIN-FREE
  variables: {x: INT = 10}
  steps:
    - 1: late; lock 0; fetch_and_op x@0 SUM 1; unlock 0; free
    - 0: late; free
