# Put, Get, loads and stores beside accumulates. docs/programs.md explains the form.
- program: flag-after-data
  says: Data is put and flushed, and then a flag is raised. Whoever sees the flag sees the data.
  rule: SYNC-FLUSH
  call: [accumulate, fetch_and_op]
  datatype: [INT, DOUBLE]
  variables: {data: 500, flag: INT}
  steps:
    - all: lock_all
    - 0: put data@1 7; flush 1; $call flag@1 REPLACE 1; flush 1
    - 1: poll flag@1 until=1; sync; load data
    - all: unlock_all

- program: flag-at-a-third-rank
  says: Data is accumulated at one rank and a flag raised at another. A third reads the flag and then gets the data.
  rule: SYNC-FLUSH
  variables: {data: 8 DOUBLE = 1, flag: INT}
  steps:
    - all: lock_all
    - 0: accumulate data@1 SUM 2; flush 1; accumulate flag@2 SUM 1; flush 2
    - 2: poll flag@2 until=1; get data@1; flush_local 1
    - all: barrier; unlock_all

- program: put-accumulate-get
  says: Put, an accumulate and Get take turns on one location, with a flush after each.
  rule: SYNC-FLUSH
  call: [accumulate, get_accumulate]
  datatype: [INT, DOUBLE]
  variables: {x: 3 = 1 2 3}
  steps:
    - 1: lock 0; get x@0; flush_local 0; put x@0 10 20 30; flush 0; $call x@0 SUM 1 2 3; flush 0; get x@0; flush 0
    - 1: $call x@0 PROD 2; flush 0; put x[1]@0 5; unlock 0

- program: neighbours-in-one-epoch
  says: Put, Get and an accumulate reach neighbouring narrow elements in one fence epoch.
  rule: ACC-FOOTPRINT
  datatype: [UINT8_T, SHORT, INT]
  variables: {x: 4 = 1 2 3 4}
  steps:
    - all: fence; put x[0]@next 10; accumulate x[1]@next SUM 20; get x[2]@next; fetch_and_op x[3]@self SUM 30; fence

- program: stores-between-updates
  says: The owner loads and stores under its own lock, between another rank's updates.
  rule: MEM-PUBLISH
  call: [accumulate, fetch_and_op]
  variables: {x: INT = 1}
  steps:
    - 0: lock 1; $call x@1 SUM 1; unlock 1; send 1; receive 1; lock_all; $call x@1 SUM 2; flush 1; send 1
    - 1: receive 0; lock 1 exclusive; load x; store x 50; unlock 1; lock_all; send 0
    - 1: receive 0; sync; load x; store x 90; sync; send 0
    - 0: receive 1; $call x@1 SUM 4
    - all: unlock_all

- program: swaps-in-order
  says: Compare_and_swap calls of one origin take effect in their order, with no flush between them.
  rule: ORD-DEFAULT
  datatype: [INT, UINT64_T, UINT8_T]
  variables: {x: = 1}
  steps:
    - 0: lock 1; compare_and_swap x@1 2 compare=1; compare_and_swap x@1 9 compare=1
    - 0: compare_and_swap x@1 3 compare=2; compare_and_swap x@1 4 compare=3; flush 1
    - 0: accumulate x@1 SUM 10; flush 1; compare_and_swap x@1 5 compare=14; unlock 1
